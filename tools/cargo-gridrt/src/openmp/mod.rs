//! `cargo gridrt openmp`: gridrt as clang's device runtime.

mod clang;
mod runtime;

pub use clang::Clang;

use crate::{GpuChoice, process};
use anyhow::{Context, Result};
use gridrt_gpu::Vendor;
use std::{
    ffi::OsString,
    path::PathBuf,
    process::{Command as Process, ExitCode},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the runtime for both vendors, and a clang.cfg that selects it
    Build {
        /// The folder to write to
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Build a program against the runtime, run it, and return its exit status
    Run(Run),
}

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    gpu: GpuChoice,
    /// The program's C or C++ sources
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Flags for clang, after the default -O2
    #[arg(last = true, value_name = "CLANG FLAGS")]
    flags: Vec<OsString>,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Build { out } => {
                let config = runtime::install(&out, &Vendor::ALL)?;
                println!("{}", config.display());
                Ok(ExitCode::SUCCESS)
            }
            Self::Run(run) => run.run(),
        }
    }
}

impl Run {
    fn run(self) -> Result<ExitCode> {
        let gpu = self.gpu.get();
        let clang = Clang::with_runtime(gpu)?;
        let folder = tempfile::tempdir()?;
        let program = folder.path().join("program");
        clang.build(&self.files, &self.flags, &program)?;
        // The host library finds AMD's GPUs by itself, and says so if there is none.
        if gpu.vendor() == Vendor::Nvidia {
            gridrt_host::hardware_for(gpu)
                .map_err(anyhow::Error::msg)
                .context("the program was built but cannot run here")?;
        }
        // Otherwise a program that finds no GPU runs on the host, and passes.
        process::exit_code(Process::new(program).env("OMP_TARGET_OFFLOAD", "mandatory"))
    }
}
