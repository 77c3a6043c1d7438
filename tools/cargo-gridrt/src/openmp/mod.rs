//! `cargo gridrt openmp`: gridrt as the device runtime of clang and flang.

mod cmake;
mod compiler;
mod config;
mod driver;
mod runtime;
mod sim_config;
mod stack;
mod toolkits;

pub use compiler::Compiler;
pub use driver::Driver;
pub use toolkits::cuda_tools;

use crate::{GpuChoice, process, progress};
use anyhow::Result;
use gridrt_gpu::Vendor;
use gridrt_host::Placement;
use gridrt_launch::{Settings, interrupt::Scratch};
use std::{
    ffi::OsString,
    path::PathBuf,
    process::{Command as Process, ExitCode},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the runtime for both vendors, and the files that make clang, flang and CMake select it
    Build(Build),
    /// Build a program against the runtime, run it, and return its exit status
    Run(Run),
}

#[derive(clap::Args)]
pub struct Build {
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Also write DIR/sim, whose files build programs that run on the simulator
    #[arg(long)]
    sim: bool,
}

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    gpu: GpuChoice,
    #[command(flatten)]
    pub settings: Settings,
    /// The program's C, C++ or Fortran sources
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Flags for clang or flang, after the default -O2
    #[arg(last = true, value_name = "COMPILER FLAGS")]
    flags: Vec<OsString>,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Build(build) => build.run().map(|()| ExitCode::SUCCESS),
            Self::Run(run) => run.run(),
        }
    }
}

impl Build {
    fn run(self) -> Result<()> {
        let mut paths = runtime::install(&self.out, &Vendor::ALL)?;
        paths.push(cmake::install(&self.out)?);
        if self.sim {
            paths.extend(sim_config::install(&self.out)?);
            paths.push(cmake::install(&self.out.join(sim_config::FOLDER))?);
        }
        paths.iter().for_each(|path| println!("{}", path.display()));
        Ok(())
    }
}

impl Run {
    fn run(self) -> Result<ExitCode> {
        let gpu = self.gpu.get();
        let compiler = Compiler::with_runtime(gpu)?;
        let folder = Scratch::new()?;
        let placement = Placement::choose_for_openmp(gpu)?;
        let program = folder.path().join("program");
        let is_simulated = matches!(placement, Placement::Simulator { .. });
        let compiler = if is_simulated {
            compiler.for_simulator()?
        } else {
            compiler
        };
        progress::say("Compiling", format_args!("the program for {gpu}"));
        if is_simulated {
            process::compile(&mut compiler.command(&self.files, &self.flags, &program)?)?;
        } else {
            compiler.build(&self.files, &self.flags, &program)?;
        }
        eprintln!("{placement}");
        // Otherwise a program that finds no GPU runs on the host, and passes.
        process::exit_code(Process::new(program).env("OMP_TARGET_OFFLOAD", "mandatory"))
    }
}
