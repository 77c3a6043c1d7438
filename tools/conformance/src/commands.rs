//! Calls `cargo gridrt` and the compilers as a user would.

use crate::Program;
use anyhow::{Context, Result, ensure};
use gridrt_gpu::{Gpu, Vendor};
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

/// The GPUs that programs are simulated on.
pub const GPUS: [&str; 3] = ["sm_90", "gfx90a", "gfx1100"];

/// Fails unless a program prints `ok` on the simulator, or stops as it says it will.
pub fn simulate(program: &Program, gpu: &str, level: &str, seed: usize) -> Result<()> {
    let mut command = gridrt();
    command.args(["openmp", "run", "--sim", "--gpu", gpu]);
    command.arg(format!("--seed={seed}")).args(&program.sources);
    command.args(["--", level]).args(&program.flags);
    command.envs(program.variables.clone());
    if let Some(message) = &program.lockstep_message
        && gpu.starts_with("gfx")
    {
        let output = command.output()?;
        let printed = String::from_utf8([output.stdout, output.stderr].concat())?;
        let has_stopped = !output.status.success() && printed.contains(message);
        ensure!(has_stopped, "{command:?} printed {printed:?}");
        return Ok(());
    }
    let printed = String::from_utf8(run(&mut command)?.stdout)?;
    ensure!(printed == "ok\n", "{command:?} printed {printed:?}");
    Ok(())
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

    /// The same, with its line tables, for programs that run on the simulator.
    pub fn build_for_simulator(folder: &Path) -> Result<Self> {
        let mut build = gridrt();
        build.env("GRIDRT_RUNTIME_LINES", "1");
        run(build
            .args(["openmp", "build", "--sim", "--out"])
            .arg(folder))?;
        let folder = folder.join("sim");
        Ok(Self { folder })
    }

    /// The archive that device links for `gpu` use.
    pub fn archive(&self, gpu: Gpu) -> PathBuf {
        let folder = self.folder.join(gpu.vendor().triple());
        folder.join("libompdevice.a")
    }

    /// A program of the CUDA toolkit that links use.
    pub fn cuda_tool(&self, name: &str) -> Result<Command> {
        let toolkit = std::fs::read_to_string(self.folder.join("link-steps/toolkit"))?;
        Ok(Command::new(Path::new(&toolkit).join("bin").join(name)))
    }

    /// clang or flang, set up for `program` but not given its sources.
    pub fn compiler(&self, program: &Program, gpu: Gpu) -> Command {
        let (variable, default, config) = match (program.is_fortran(), gpu.vendor()) {
            (false, _) => ("GRIDRT_CLANG", "clang-22", "clang.cfg"),
            (true, Vendor::Nvidia) => ("GRIDRT_FLANG", "flang-22", "flang-nvidia.cfg"),
            (true, Vendor::Amd) => ("GRIDRT_FLANG", "flang-22", "flang-amd.cfg"),
        };
        let mut command = Command::new(env::var_os(variable).unwrap_or(default.into()));
        command.args(program.is_cpp().then_some("--driver-mode=g++"));
        command.arg("--config").arg(self.folder.join(config));
        command.args(["-fopenmp", &format!("--offload-arch={gpu}")]);
        if program.is_fortran() {
            // Builds may share a folder for modules, since flang replaces each file in one step.
            command.arg("-J").arg(&self.folder);
        }
        command.args(&program.flags);
        command
    }
}
