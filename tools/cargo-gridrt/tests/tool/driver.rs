//! The host's use of NVIDIA's driver, against the stand-in in `fixture/driver.c`.

use crate::support::{exits, gridrt, in_fixture};
use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

fn with_driver(arguments: &str) -> Command {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        // Renamed into place, since a test in another process may have it loaded.
        let library = tempfile::NamedTempFile::new_in(folder).unwrap();
        let mut cc = in_fixture("cc");
        cc.args(["-shared", "-fPIC", "driver.c", "-o"]);
        exits(0, cc.arg(library.path()));
        library.persist(folder.join("libcuda.so")).unwrap();
        folder.to_owned()
    });
    let mut command = gridrt(arguments);
    command.env("LD_LIBRARY_PATH", &*FOLDER);
    command
}

#[test]
fn a_lost_context_or_a_hang_costs_one_case() {
    exits(
        101,
        &mut with_driver("test -- --skip panic --skip overflows"),
    )
    .has("running on Stand-in GPU")
    .has("bad::assertion/64/teams=3 ----\na thread panicked:\nits message\n")
    .has("bad::hang/1 ----\ndid not finish")
    .has("CUDA_ERROR_ILLEGAL_ADDRESS")
    .has("6 passed; 3 failed");
}

#[test]
fn the_default_gpu_is_the_one_found() {
    exits(0, &mut with_driver("build --test outcomes")).has("sm_86/tests/outcomes.image");
}

#[test]
fn a_program_copies_and_launches() {
    exits(0, &mut with_driver("run --example arguments --gpu sm_70"))
        .has("running on Stand-in GPU")
        .has("[0.0, 0.0, 0.0] [0]");
}

#[test]
fn code_for_a_newer_gpu_is_refused() {
    exits(
        1,
        &mut with_driver("run --example arguments --gpu sm_90 --hardware"),
    )
    .has("the Stand-in GPU is sm_86 and cannot run code for sm_90: change --gpu");
}

#[test]
fn a_driver_without_a_gpu_leaves_the_simulator() {
    exits(
        0,
        with_driver("test passes").env("STAND_IN_HAS_NO_GPU", "1"),
    )
    .has("running on a simulated sm_90, seed 0 (no usable NVIDIA GPU");
}
