//! Programs whose kernels and host code share a file.

use crate::support::{awkward_folder, cargo, exits, gridrt, target_folder};
use std::{fs, process::Command};

pub const SCALED: &str = "[-1.5, -1.0, -0.5] [6]";

#[test]
fn each_kind_of_argument_arrives() {
    for gpu in ["sm_90", "gfx90a"] {
        exits(
            0,
            &mut gridrt(&format!("run --example arguments --sim --gpu {gpu}")),
        )
        .has(&format!("running on a simulated {gpu}, seed 0\n"))
        .has(SCALED);
    }
}

#[test]
fn a_panic_reaches_the_program() {
    exits(1, &mut gridrt("run --example arguments -- 4"))
        .has("team 0, thread 3 (warp 0, lane 3) panicked at examples/arguments.rs:")
        .has("the len is 3 but the index is 3");
}

#[test]
fn build_writes_each_gpus_code() {
    let out = awkward_folder();
    let mut build = gridrt("build --gpu sm_90,gfx90a --example arguments --out");
    exits(0, build.arg(out.path())).has("gfx90a/examples/arguments.image");
    let read = |name| fs::read(out.path().join(name)).unwrap();
    let ptx = String::from_utf8(read("sm_90/examples/arguments.ptx")).unwrap();
    assert!(ptx.contains(".target sm_90") && ptx.contains(".maxntid 64"));
    assert!(read("gfx90a/examples/arguments.co").starts_with(b"\x7fELF"));
}

#[test]
fn plain_cargo_builds_the_kernels_with_the_programs_features() {
    for (flags, build) in [
        ("", "[true, false, true]"),
        (
            " --no-default-features --features=extra",
            "[false, true, true]",
        ),
    ] {
        exits(
            0,
            &mut cargo(&format!("run --example with-features{flags}")),
        )
        .has(&format!("host {build}\nkernel {build}\n"));
    }
}

#[test]
fn without_cargo_a_program_takes_the_image_beside_it() {
    let folder = awkward_folder();
    exits(0, &mut cargo("build --example arguments"));
    let mut build = gridrt("build --gpu sm_90 --example arguments --example launches --out");
    exits(0, build.arg(folder.path()));
    let program = folder.path().join("copy");
    // Through `cp`, since a file that this process had open for writing could still be busy.
    let built = target_folder().join("debug/examples/arguments");
    exits(0, Command::new("cp").arg(built).arg(&program));
    let run = |code| {
        exits(
            code,
            Command::new(&program).env_clear().env("GRIDRT_SIM", "1"),
        )
    };
    let give = |name: &str| {
        let image = folder.path().join("sm_90/examples").join(name);
        fs::copy(image, program.with_extension("image")).unwrap()
    };
    run(1).has("this program has no kernels").has("copy.image");
    give("launches.image");
    run(1).has("the image has no kernel `arguments::scale(");
    give("arguments.image");
    run(0).has(SCALED);
}
