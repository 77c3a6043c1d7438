//! A pack runs without the toolchain.

use crate::{
    programs::SCALED,
    support::{awkward_folder, exits, gridrt},
};
use std::{fs, process::Command};

#[test]
fn a_pack_runs_all_or_some_of_its_entries() {
    let folder = awkward_folder();
    let archive = folder.path().join("pack.tar.xz");
    let mut pack =
        gridrt("pack --gpu sm_90 --test outcomes --example arguments --prebuilt /bin/sleep --out");
    exits(0, pack.arg(&archive));
    exits(
        0,
        Command::new("tar")
            .arg("-xf")
            .arg(&archive)
            .current_dir(&folder),
    );
    let launcher = folder.path().join("gridrt-pack/launch");
    exits(0, Command::new("ldd").arg(&launcher)).lacks("LLVM");

    let launch = |code, arguments: &str| {
        let mut command = Command::new(&launcher);
        exits(code, command.env_clear().args(arguments.split(' ')))
    };
    launch(0, "--list").has("tests/outcomes\nexamples/arguments\nopenmp/sleep\n");
    launch(0, "--sim examples").has(SCALED).lacks("outcomes");
    launch(0, "--sim tests/outcomes -- passes").has("3 passed");
    launch(1, "--sim tests examples")
        .has("== examples/arguments: ok")
        .has("error: failed: tests/outcomes\n");
    launch(1, "--timeout 1 openmp -- 60").has("openmp/sleep: did not finish within 1 s");
    launch(1, "benches").has("the pack has no `benches`");

    // A damaged entry fails alone, and an archive that is cut short has no launcher.
    fs::write(launcher.with_file_name("tests/outcomes.image"), "").unwrap();
    launch(1, "--sim tests examples")
        .has("outcomes.image: it is not an image")
        .has("== examples/arguments: ok");
    exits(0, Command::new("tar").arg("-tf").arg(&archive)).ends_with("/launch\n");
}
