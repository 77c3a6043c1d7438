//! Finds clang and what it needs, and builds programs with it.

use super::runtime;
use crate::{files, process, project::Project};
use anyhow::{Context, Result, ensure};
use gridrt_gpu::{Gpu, Vendor};
use std::{
    env,
    ffi::OsString,
    path::{self, Path, PathBuf},
    process::Command,
};

/// clang, set up to build OpenMP programs for one GPU against gridrt.
pub struct Clang {
    gpu: Gpu,
    config: PathBuf,
}

fn program() -> OsString {
    env::var_os("GRIDRT_CLANG").unwrap_or("clang-22".into())
}

impl Clang {
    /// Checks that clang is there, and brings the runtime up to date.
    pub fn with_runtime(gpu: Gpu) -> Result<Self> {
        let version = Command::new(program()).arg("--version").output();
        version.with_context(|| {
            format!(
                "OpenMP programs need clang 22: install it (scripts/setup does), or set \
                 GRIDRT_CLANG to its path; cannot run {}",
                program().display()
            )
        })?;
        let folder = Project::of_gridrt("gridrt")?.scratch().join("openmp");
        let config = runtime::install(&folder, &[gpu.vendor()])?;
        Ok(Self { gpu, config })
    }

    /// A command that builds `sources`, in C++ if any of them is.
    pub fn command(&self, sources: &[PathBuf], flags: &[OsString]) -> Result<Command> {
        let mut command = Command::new(program());
        let is_cpp = |source: &PathBuf| {
            let extension = source.extension().and_then(|extension| extension.to_str());
            matches!(extension, Some("cpp" | "cc" | "cxx" | "C"))
        };
        command.args(sources.iter().any(is_cpp).then_some("--driver-mode=g++"));
        command.arg("--config").arg(&self.config);
        command.args(["-O2", "-fopenmp", &format!("--offload-arch={}", self.gpu)]);
        for source in sources {
            ensure!(source.is_file(), "there is no file {}", source.display());
            // So that no name is taken for a flag.
            command.arg(Path::new(".").join(source));
        }
        command.args(flags);
        Ok(command)
    }

    /// Builds a program that runs on hardware.
    pub fn build(&self, sources: &[PathBuf], flags: &[OsString], output: &Path) -> Result<()> {
        let mut command = self.command(sources, flags)?;
        ensure!(
            self.gpu.vendor() == Vendor::Amd || accepts(self.command(sources, flags)?, "CUDA"),
            "clang finds no CUDA tools: run scripts/setup, or set GRIDRT_CUDA to a CUDA toolkit"
        );
        process::run(command.arg("-o").arg(output))
    }
}

/// Whether clang's driver would run `command` without complaining that it lacks `toolkit`.
fn accepts(mut command: Command, toolkit: &str) -> bool {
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
    let mut command = Command::new(program());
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
