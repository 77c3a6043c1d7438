//! Each mistake gets one message that says what to do.

use crate::support::{cargo, exits, gridrt, in_fixture};

#[test]
fn an_unknown_gpu() {
    exits(2, &mut gridrt("build --gpu sm_9")).has("unknown GPU `sm_9`; choose one of sm_70, ");
}

#[test]
fn no_driver_where_hardware_is_demanded() {
    exits(1, &mut gridrt("run --example arguments --hardware"))
        .has("NVIDIA")
        .has("without --hardware the simulator runs the code");
}

#[test]
fn a_launch_that_does_not_fit() {
    exits(1, &mut gridrt("run --example arguments -- 65"))
        .has("the launch of `arguments::scale` does not fit")
        .has("a team of 65 threads exceeds the kernel's limit of 64; use smaller teams");
}

#[test]
fn no_clang() {
    let mut run = gridrt("openmp run sum.c");
    exits(1, run.env("GRIDRT_CLANG", "no-such-clang")).has("need clang 22: install it");
}

#[test]
fn a_cuda_folder_without_the_tools() {
    let mut run = gridrt("openmp run sum.c");
    exits(1, run.env("GRIDRT_CUDA", "examples")).has("GRIDRT_CUDA must name a CUDA toolkit");
}

#[test]
fn a_build_without_the_flags_that_keep_barriers_single() {
    let mut cargo = in_fixture(env!("CARGO"));
    cargo.args(["check", "--package=gridrt", "--target=nvptx64-nvidia-cuda"]);
    // Dependencies fail too, for want of `core`, and may do so before the build script has run.
    cargo.arg("--keep-going");
    exits(101, cargo.env("RUSTFLAGS", "-Cpanic=abort"))
        .has("-Zmir-enable-passes=-JumpThreading and -Cllvm-args=-force-attribute=convergent")
        .has("cargo gridrt");
}

#[test]
fn a_program_whose_kernels_cannot_be_built() {
    let mut run = cargo("run --example arguments");
    exits(1, run.env("GRIDRT_TOOL", "no-such-tool")).has("install the package cargo-gridrt");
}

#[test]
fn no_program_named() {
    exits(1, &mut gridrt("run")).has("name one program, with --example");
}
