//! Runs an image from `sim-generate` on the GPU and on the simulator, and compares the results.

use anyhow::{Result, bail, ensure};
use clap::Parser;
use gridrt_host::Placement;
use gridrt_image::Image;
use gridrt_sim_check::{WORDS, results, simulator};
use std::path::PathBuf;

/// Compare the simulator with this machine's GPU
#[derive(Parser)]
struct Arguments {
    /// What sim-generate wrote
    image: PathBuf,
}

fn main() -> Result<()> {
    let image = Image::read(&Arguments::parse().image)?;
    let hardware @ Placement::Hardware { .. } = Placement::choose(image.gpu)? else {
        bail!("the comparison needs a GPU that runs {} code", image.gpu);
    };
    println!("{hardware}");
    let (real, simulated) = (
        results(&image, hardware)?,
        results(&image, simulator(&image, 0))?,
    );
    let mut differences = 0;
    for ((label, real), (_, simulated)) in real.iter().zip(&simulated) {
        if let Some(at) = real.iter().zip(simulated).position(|(a, b)| a != b) {
            let (thread, real, simulated) = (at / WORDS, real[at], simulated[at]);
            println!(
                "{label}: thread {thread} has {real:#x} on the GPU and {simulated:#x} simulated"
            );
            differences += 1;
        }
    }
    ensure!(
        differences == 0,
        "{differences} of {} launches differ",
        real.len()
    );
    println!("all {} launches agree", real.len());
    Ok(())
}
