//! Runs generated kernels, so that two devices' results can be compared.
//!
//! This library does not use LLVM, so `sim-compare` runs where there is only a GPU driver.

use anyhow::Result;
use gridrt_host::{Device, Placement, Shape};
use gridrt_image::Image;
use gridrt_sim::Options;

/// How many words each thread writes.
pub const WORDS: usize = 4;
/// The team sizes that each kernel runs with.
pub const TEAM_SIZES: [u32; 3] = [1, 45, 128];
const TEAMS: u32 = 2;

/// The simulator, with a scheduling seed.
pub fn simulator(image: &Image, seed: u64) -> Placement {
    let options = Options {
        seed,
        ..Options::default()
    };
    Placement::Simulator {
        gpu: image.gpu,
        options,
        reason: None,
    }
}

/// Each kernel's output at each team size, under a label that says which.
pub fn results(image: &Image, placement: Placement) -> Result<Vec<(String, Vec<u32>)>> {
    let device = Device::load(image.clone(), placement)?;
    let mut results = Vec::new();
    for kernel in &image.kernels {
        for size in TEAM_SIZES {
            let output = device.zeroed::<u32>(WORDS * (TEAMS * size) as usize)?;
            let address = output.address();
            // SAFETY: a generated kernel takes one pointer, and writes `WORDS` words per thread.
            unsafe { device.launch_raw(&kernel.path, Shape::new(TEAMS, size), &[address], 1)? };
            results.push((
                format!("{} with {size} threads", kernel.path),
                output.read()?,
            ));
        }
    }
    Ok(results)
}
