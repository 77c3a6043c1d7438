//! Finds the vendors' tools and libraries.

use super::driver::Driver;
use crate::files;
use anyhow::{Result, ensure};
use std::{
    env,
    path::{self, PathBuf},
    process::Command,
};

/// Whether the driver would run `command` without complaining that it lacks `toolkit`.
pub fn accepts(mut command: Command, toolkit: &str) -> bool {
    command.arg("-###").output().is_ok_and(|plan| {
        let plan = String::from_utf8_lossy(&plan.stderr);
        let mut errors = plan
            .lines()
            .filter(|line| line.contains(": error: cannot find"));
        !errors.any(|line| line.contains(toolkit))
    })
}

/// Whether clang finds ROCm's device libraries, without which it refuses to build for AMD.
pub fn finds_rocm() -> bool {
    let mut command = Driver::Clang.command();
    command.args([
        "-fopenmp",
        "--offload-arch=gfx90a",
        "-c",
        "-xc",
        "/dev/null",
    ]);
    accepts(command, "ROCm")
}

/// The folder in `GRIDRT_CUDA`, or else what `scripts/setup` installed. Without one, clang looks.
pub fn cuda_tools() -> Result<Option<PathBuf>> {
    let Some(chosen) = env::var_os("GRIDRT_CUDA") else {
        let installed = files::cache()?.join("cuda");
        return Ok(installed.join("bin/ptxas").is_file().then_some(installed));
    };
    let chosen = path::absolute(chosen)?;
    ensure!(
        chosen.join("bin/ptxas").is_file(),
        "GRIDRT_CUDA must name a CUDA toolkit, but {} has no bin/ptxas",
        chosen.display()
    );
    Ok(Some(chosen))
}
