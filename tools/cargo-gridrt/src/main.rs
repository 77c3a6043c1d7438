//! `cargo gridrt`, which is also the linker and the runner that it gives to cargo.

mod bench;
mod files;
mod gcc;
mod images;
mod kernels;
mod linker;
mod new;
mod openmp;
mod pack;
mod process;
mod progress;
mod project;
mod sources;
mod started;
mod toolchain;

use anyhow::Result;
use clap::Parser;
use gridrt_gpu::Gpu;
use gridrt_launch::Settings;
use std::{env, ffi::OsString, path::PathBuf, process::ExitCode};

/// Builds, tests, runs and packs gridrt kernels and OpenMP programs.
#[derive(Parser)]
#[command(bin_name = "cargo gridrt", version)]
enum Cli {
    /// Make a project with a kernel, a host program and a device test
    New(new::New),
    /// Build device tests, examples and benchmarks, and print the paths of their images
    Build(kernels::Build),
    /// Run device tests on a GPU or on the simulator
    Test(kernels::Test),
    /// Run a program together with its kernels
    Run(kernels::Run),
    /// Run clippy on the code for both GPU targets
    Clippy(kernels::Clippy),
    /// Make an archive that runs on a machine with only a GPU driver
    Pack(pack::Pack),
    /// Time gridrt's own benchmarks beside LLVM, GCC, CCCL and CUDA
    Bench(bench::Bench),
    /// Use gridrt as clang's OpenMP device runtime
    #[command(subcommand)]
    Openmp(openmp::Command),
    /// Use gridrt's barriers in GCC's offloaded kernels
    #[command(subcommand)]
    Gcc(gcc::Command),
    #[command(hide = true, disable_help_flag = true)]
    Runner {
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        artifact_and_arguments: Vec<OsString>,
    },
    #[command(hide = true)]
    Worker { image: PathBuf },
    #[command(hide = true)]
    ImageFor(started::Started),
    #[command(hide = true)]
    TestFor(started::Started),
}

/// The GPU to build for.
#[derive(clap::Args)]
struct GpuChoice {
    /// Such as sm_90 or gfx90a [default: this machine's GPU, or else sm_90]
    #[arg(long, value_name = "ARCH", env = images::GPU_VARIABLE)]
    gpu: Option<Gpu>,
}

impl GpuChoice {
    fn get(&self) -> Gpu {
        self.gpu.unwrap_or_else(images::default_gpu)
    }
}

fn main() -> ExitCode {
    gridrt_launch::finish(run())
}

fn run() -> Result<ExitCode> {
    let mut arguments: Vec<_> = env::args_os().collect();
    if let Some(invocation) = linker::Invocation::recognise(&arguments[1..])? {
        return invocation.link().map(|()| ExitCode::SUCCESS);
    }
    // Cargo passes an installed subcommand its own name.
    if arguments.get(1).is_some_and(|first| first == "gridrt") {
        arguments.remove(1);
    }
    let cli = Cli::parse_from(arguments);
    if let Some(settings) = cli.settings() {
        // SAFETY: no thread has been started.
        unsafe { settings.export() };
    }
    match cli {
        Cli::Test(test) => return test.run(),
        Cli::Run(run) => return run.run(),
        Cli::Openmp(command) => return command.run(),
        Cli::Runner {
            artifact_and_arguments: words,
        } => return kernels::runner(words[0].as_ref(), &words[1..]),
        Cli::TestFor(started) => return started.run_tests(),
        Cli::ImageFor(started) => started.print_image()?,
        Cli::New(new) => new.run()?,
        Cli::Build(build) => build.run()?,
        Cli::Clippy(clippy) => clippy.run()?,
        Cli::Gcc(command) => command.run()?,
        Cli::Bench(bench) => bench.run()?,
        Cli::Pack(pack) => pack.run()?,
        Cli::Worker { image } => gridrt_launch::serve(&image)?,
    }
    Ok(ExitCode::SUCCESS)
}

impl Cli {
    fn settings(&self) -> Option<&Settings> {
        match self {
            Self::Test(test) => Some(&test.settings),
            Self::Run(run) => Some(&run.settings),
            Self::Openmp(openmp::Command::Run(run)) => Some(&run.settings),
            _ => None,
        }
    }
}
