//! The host's use of NVIDIA's driver, against the stand-in in `fixture/driver.c`.

use crate::support::{exits, gridrt, stand_in};
use std::{path::PathBuf, process::Command, sync::LazyLock};

fn with_driver(arguments: &str) -> Command {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| stand_in("driver.c", "libcuda.so"));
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
fn code_that_only_panics_or_prints_gets_few_registers() {
    let mut run = with_driver("run --example launches");
    exits(0, run.env("STAND_IN_LOGS", "1")).has("at most 32 registers");
}

#[test]
fn grids_and_large_shared_arrays_are_asked_for() {
    let run = "run --example launches -- rotate rotate=1 mirror=12000 mirror=13000";
    exits(0, &mut with_driver(run))
        .has("rotate: ok")
        .has("needs all its 7 teams to run at once, and this device runs 6")
        .has("mirror=12000: ok")
        .has("a team has 101376 left");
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
