//! Compiles linked artifacts for one GPU, and keeps the result beside them.

use crate::{files, progress, project::Artifact};
use anyhow::{Context, Result};
use gridrt_gpu::{Gpu, Vendor};
use gridrt_launch::layout;
use rayon::prelude::*;
use std::{
    env,
    path::{Path, PathBuf},
};

/// The environment variable that stands for `--gpu`. It is how the runner hears of it.
pub const GPU_VARIABLE: &str = "GRIDRT_GPU";

/// The GPU that the variable names, if it is set.
pub fn chosen_gpu() -> Result<Option<Gpu>> {
    let name = env::var(GPU_VARIABLE).ok();
    (name.map(|name| name.parse().context(GPU_VARIABLE))).transpose()
}

/// This machine's GPU, or else the one that the simulator stands in for.
pub fn default_gpu() -> Gpu {
    gridrt_host::installed_gpu().unwrap_or_else(|| simulated_gpu(Vendor::Nvidia))
}

/// The same, among one vendor's.
pub fn default_gpu_of(vendor: Vendor) -> Gpu {
    let installed = gridrt_host::installed_gpu().filter(|gpu| gpu.vendor() == vendor);
    installed.unwrap_or_else(|| simulated_gpu(vendor))
}

fn simulated_gpu(vendor: Vendor) -> Gpu {
    let name = match vendor {
        Vendor::Nvidia => "sm_90",
        Vendor::Amd => "gfx90a",
    };
    name.parse().expect("it is a supported GPU")
}

/// The vendor that a file of bitcode is for.
pub fn vendor_of(bitcode: &Path) -> Result<Vendor> {
    gridrt_link::vendor(&files::read(bitcode)?)
        .with_context(|| format!("cannot use {}", bitcode.display()))
}

/// The path of an up-to-date image of `artifact`.
pub fn specialise(artifact: &Path, gpu: Gpu) -> Result<PathBuf> {
    let path = artifact.with_extension(format!("{gpu}.{}", layout::IMAGE));
    files::derive(&[&path], artifact, || {
        let name = artifact.file_stem().unwrap_or_default().display();
        progress::say("Compiling", format_args!("{name} for {gpu}"));
        let image = gridrt_link::specialise(&files::read(artifact)?, gpu)
            .with_context(|| format!("cannot compile {} for {gpu}", artifact.display()))?;
        files::write(&path, &image.to_bytes())
    })?;
    Ok(path)
}

/// The same for several artifacts, on all cores.
pub fn specialise_all(artifacts: &[Artifact], gpu: Gpu) -> Result<Vec<PathBuf>> {
    let artifacts = artifacts.par_iter().with_max_len(1);
    artifacts
        .map(|built| specialise(&built.path, gpu))
        .collect()
}
