//! A command that fails or is interrupted leaves no partial output, and no process.

use crate::support::{awkward_folder, exits, gridrt, image};
use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    net::Shutdown,
    os::{
        fd::OwnedFd,
        unix::{fs::symlink, net::UnixStream, process::ExitStatusExt},
    },
    path::Path,
    process::Command,
    time::Duration,
};

const SIGTERM: i32 = 15;
const PATIENCE: Duration = Duration::from_secs(50);

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).unwrap().next().is_none()
}

// Permissions do not stop root, so a file stands where the folder should be.
#[test]
fn an_output_that_cannot_be_written_is_named() {
    let folder = awkward_folder();
    let file = folder.path().join("file");
    fs::write(&file, "").unwrap();
    for command in [
        "new",
        "build --test outcomes --out",
        "openmp build --out",
        // These find out before they build anything.
        "pack --example missing --out",
        "bench --gpu sm_90 --gcc missing --pack",
    ] {
        let expected = format!("cannot write {}/out", file.display());
        exits(1, gridrt(command).arg(file.join("out"))).has(&expected);
    }
    exits(1, gridrt("pack --out").arg(folder.path())).has("it exists, and is not a plain file");
}

#[test]
fn an_output_that_is_a_link_stays_one() {
    let folder = awkward_folder();
    let (link, file) = (
        image("--test outcomes", folder.path()),
        folder.path().join("file"),
    );
    let good = fs::read(&link).unwrap();
    fs::remove_file(&link).unwrap();
    fs::write(&file, "").unwrap();
    symlink(&file, &link).unwrap();
    image("--test outcomes", folder.path());
    assert!(link.is_symlink() && fs::read(file).unwrap() == good);
}

#[test]
fn a_runtime_that_fails_to_build_leaves_no_configuration() {
    let folder = awkward_folder();
    let mut build = gridrt("openmp build --out");
    exits(1, build.arg(folder.path()).env("CARGO_BUILD_JOBS", "0"));
    assert!(is_empty(folder.path()));
}

/// Runs `command` with a stand-in for `program`, which does `work` and then signals the tool.
fn interrupt(mut command: Command, program: &str, work: &str) {
    let (tools, out) = (awkward_folder(), awkward_folder());
    let script = format!(
        "#!/bin/sh\n{work}; kill $PPID\nfor _ in $(seq 200); do sleep 0.1; done; echo outlived >&2\n"
    );
    // A file that this process has open could reach the child of another test, and stay busy.
    let mut write = Command::new("sh");
    write.args(["-c", r#"printf %s "$0" >"$1"; chmod +x "$1""#]);
    exits(0, write.args([&script, program]).current_dir(&tools));
    let path = format!("{}:{}", tools.path().display(), env::var("PATH").unwrap());
    command.env("PATH", path).env("TMPDIR", out.path());
    let output = command.arg(out.path().join("output")).output().unwrap();
    assert_eq!(output.status.signal(), Some(SIGTERM), "{output:?}");
    assert!(!String::from_utf8_lossy(&output.stderr).contains("outlived"));
    assert!(is_empty(out.path()));
}

#[test]
fn a_signal_in_the_middle_of_a_pack() {
    interrupt(gridrt("pack --no-rust --out"), "xz", "echo partial");
}

#[test]
fn a_signal_in_the_middle_of_a_compile() {
    let mut pack = gridrt("pack --no-rust --gpu gfx90a --openmp sum.c --out");
    pack.env("GRIDRT_CLANG", "clang");
    // Only the compile itself has a configuration file.
    interrupt(
        pack,
        "clang",
        r#"[ "$1" = --config ] || exec clang-22 "$@"; mktemp"#,
    );
}

#[test]
fn a_test_that_hangs_ends_with_its_harness() {
    let folder = awkward_folder();
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let mut worker = gridrt("worker")
        .arg(image("--test outcomes", folder.path()))
        .stdin(OwnedFd::from(theirs))
        .spawn()
        .unwrap();
    ours.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut answers = BufReader::new(ours.try_clone().unwrap()).lines();
    assert_eq!(answers.next().unwrap().unwrap(), r#""Finished""#);
    let case = r#"{"path":"outcomes::bad::hang","teams":[1,1,1],"team_size":[1,1,1]}"#;
    writeln!(ours, "{case}").unwrap();
    ours.shutdown(Shutdown::Write).unwrap();
    let answer = answers.next();
    worker.kill().unwrap();
    worker.wait().unwrap();
    assert!(answer.is_none(), "{answer:?}");
}
