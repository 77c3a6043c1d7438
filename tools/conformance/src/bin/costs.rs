//! Prints what the key kernels cost.

use anyhow::Result;
use clap::Parser;
use gridrt_conformance::{Runtime, costs};
use gridrt_gpu::Gpu;
use std::path::PathBuf;

/// Prints the registers, bytes and simulated counts of the kernels in `costs.c`.
///
/// With no options, that is the text of `costs.txt`.
#[derive(Parser)]
struct Cli {
    /// The GPUs to build for
    #[arg(long, value_name = "ARCH", value_delimiter = ',')]
    #[arg(default_value = "sm_90,gfx90a,gfx1100")]
    gpu: Vec<Gpu>,
    /// Link this device runtime instead, such as LLVM's libomptarget-amdgpu.bc
    #[arg(long, value_name = "FILE")]
    runtime: Option<PathBuf>,
    /// Add kernels with nested regions, the heap and tasks to the image
    #[arg(long)]
    crowded: bool,
}

fn main() -> Result<()> {
    let (cli, scratch) = (Cli::parse(), tempfile::tempdir()?);
    let runtime = Runtime::build(scratch.path().into())?;
    let flags = cli.crowded.then_some("-DCROWDED");
    for gpu in cli.gpu {
        let table = costs::table(&runtime, gpu, cli.runtime.as_deref(), flags.as_slice())?;
        println!("{table}");
    }
    Ok(())
}
