//! Calls `cargo gridrt` and clang as a user would.

use crate::Program;
use anyhow::{Context, Result, ensure};
use gridrt_gpu::Gpu;
use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Output},
};

/// The root of the repository.
pub fn checkout() -> &'static Path {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.nth(2).expect("this crate is in tools/")
}

/// `cargo gridrt`, with every check of the simulator on.
pub fn gridrt() -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(checkout()).arg("gridrt");
    command.env_remove("GRIDRT_ALLOW_RACES");
    command.env_remove("GRIDRT_NO_CHECKS");
    command
}

/// Runs a command that must succeed. The error has the command and all that it printed.
pub fn run(command: &mut Command) -> Result<Output> {
    let output = (command.output()).with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?}\n{}{}{}",
        String::from_utf8_lossy(&output.stderr),
        String::from_utf8_lossy(&output.stdout),
        output.status
    );
    Ok(output)
}

/// A folder that `cargo gridrt openmp build` has filled.
#[derive(Clone)]
pub struct Runtime {
    folder: PathBuf,
}

impl Runtime {
    /// Builds the runtime for both vendors.
    pub fn build(folder: PathBuf) -> Result<Self> {
        run(gridrt().args(["openmp", "build", "--out"]).arg(&folder))?;
        Ok(Self { folder })
    }

    /// The archive that device links for `gpu` use.
    pub fn archive(&self, gpu: Gpu) -> PathBuf {
        let folder = self.folder.join(gpu.vendor().triple());
        folder.join("libompdevice.a")
    }

    /// clang, set up for `program` but not given its sources.
    pub fn clang(&self, program: &Program, gpu: Gpu) -> Command {
        let mut command = Command::new(env::var_os("GRIDRT_CLANG").unwrap_or("clang-22".into()));
        command.args(program.is_cpp().then_some("--driver-mode=g++"));
        command.arg("--config").arg(self.folder.join("clang.cfg"));
        command.args(["-fopenmp", &format!("--offload-arch={gpu}")]);
        command.args(&program.flags);
        command
    }
}
