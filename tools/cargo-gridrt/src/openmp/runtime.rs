//! Builds the runtime's libraries.

use super::{config, stack};
use crate::{files, project::Project};
use anyhow::Result;
use gridrt_gpu::Vendor;
use std::{
    env,
    path::{Path, PathBuf},
};

const HEADERS: [&str; 3] = [
    "include/assert.h",
    "include/gpuintrin.h",
    "include/gridrt.h",
];

/// Writes the headers, the libraries of `vendors` and the configuration files to `folder`, and gives
/// the paths of those files.
pub fn install(folder: &Path, vendors: &[Vendor]) -> Result<Vec<PathBuf>> {
    let cuda = config::cuda_tools()?;
    let project = Project::of_gridrt("gridrt")?.release();
    let built = vendors
        .iter()
        .map(|&vendor| Ok((vendor, build(&project, vendor)?)));
    let built: Vec<_> = built.collect::<Result<_>>()?;
    files::update(&folder.join(stack::ARCHIVE), &stack::archive()?)?;
    for name in HEADERS {
        files::update(&folder.join(name), &files::read(&project.file(name))?)?;
    }
    for (vendor, libraries) in built {
        let bitcode_name = match vendor {
            Vendor::Nvidia => "libomptarget-nvptx.bc",
            Vendor::Amd => "libomptarget-amdgpu.bc",
        };
        let folder = folder.join(vendor.triple());
        let names = [bitcode_name, "libompdevice.a", "gridrt-cancellation.bc"];
        for (name, built) in names.into_iter().zip(libraries) {
            files::update(&folder.join(name), &files::read(&built)?)?;
        }
    }
    // Last, so that a folder with configuration files has the libraries that they name.
    config::install(folder, cuda.as_deref())
}

/// The paths of an up-to-date bitcode library, archive and switch for cancellation.
fn build(project: &Project, vendor: Vendor) -> Result<[PathBuf; 3]> {
    let portable = &project.library(vendor, "openmp")?;
    let keeps_lines = env::var_os("GRIDRT_RUNTIME_LINES").is_some_and(|value| value == "1");
    let form = if keeps_lines { "lines" } else { "openmp" };
    let [bitcode, archive, cancellation] =
        ["bc", "a", "cancellation.bc"].map(|end| portable.with_extension(format!("{form}.{end}")));
    files::derive(&[&archive, &bitcode, &cancellation], portable, || {
        let library = gridrt_link::library(&files::read(portable)?, keeps_lines)?;
        files::write(&bitcode, &library.bitcode)?;
        files::write(&cancellation, &library.cancellation)?;
        files::write(&archive, &library.archive)
    })?;
    Ok([bitcode, archive, cancellation])
}
