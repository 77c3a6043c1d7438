//! Writes an image of random kernels that mix divergence, shuffles, votes and arithmetic.

mod kernel;

use anyhow::{Result, ensure};
use clap::Parser;
use gridrt_gpu::{Gpu, Vendor};
use gridrt_image::{Image, Kernel};
use gridrt_llvm::{Context, Target};
use std::{fs, path::PathBuf};

/// Generate kernels for sim-compare
#[derive(Parser)]
struct Arguments {
    /// The file to write
    image: PathBuf,
    /// An NVIDIA GPU, sm_80 or later
    #[arg(long, default_value = "sm_90")]
    gpu: Gpu,
    /// The seed of the first kernel. The others count up from it
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// How many kernels to generate
    #[arg(long, default_value_t = 200)]
    kernels: u32,
    /// LLVM's optimisation level
    #[arg(short = 'O', default_value_t = 3)]
    level: u8,
}

fn main() -> Result<()> {
    let Arguments {
        image,
        gpu,
        seed,
        kernels,
        level,
    } = Arguments::parse();
    let has_redux = gpu.vendor() == Vendor::Nvidia && !gpu.name().starts_with("sm_7");
    ensure!(has_redux, "the kernels need an NVIDIA GPU, sm_80 or later");
    let mut text = format!("target triple = \"{}\"\n", gpu.vendor().triple());
    let kernels = (seed..).take(kernels as usize).map(|seed| {
        let path = format!("seed_{seed}");
        text += &kernel::generate(&path, seed.into());
        Kernel {
            symbol: path.clone(),
            path,
            max_team_size: 1024,
            ..Kernel::default()
        }
    });
    let kernels = kernels.collect();
    let (context, target) = (Context::default(), Target::new(gpu)?);
    let mut module = context.parse(text.as_bytes())?;
    module.verify()?;
    module.run_passes(&format!("default<O{level}>"), Some(&target))?;
    let program = gridrt_decode::decode(module.clone(), gpu)?;
    let native = target.emit(module)?;
    Ok(fs::write(
        image,
        Image {
            gpu,
            calls_are_cold: false,
            native,
            program,
            kernels,
        }
        .to_bytes(),
    )?)
}
