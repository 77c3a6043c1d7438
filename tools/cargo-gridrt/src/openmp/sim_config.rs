//! The configuration files that make a program's target regions run on the simulator.
//!
//! The device link stops at optimised bitcode, so it needs none of the vendor's tools or
//! libraries. A stand-in for libomptarget then interprets that bitcode.

use super::driver::Driver;
use crate::{files, project::Project};
use anyhow::Result;
use gridrt_gpu::Vendor;
use std::path::{Path, PathBuf};

/// Their place in the runtime's folder. They have the names of the files that they extend.
pub const FOLDER: &str = "sim";

const FOR_BOTH_DRIVERS: &str = "\
-gline-tables-only
-L<CFGDIR> -Xlinker -rpath -Xlinker <CFGDIR>
# The simulator has its own maths functions. `-nogpulib` also drops the runtime.
-nogpulib
# As in a real link, the runtime comes after all that the command line names.
$-Wl,--device-linker=-lompdevice
-Xoffload-linker --lto-emit-llvm
# Keeps its name and parameters, by which the simulator knows it.
-Xoffload-linker-amdgcn-amd-amdhsa --undefined=vprintf
# Otherwise LLVM merges the shared variables, which hides their names and bounds.
-Xoffload-linker-amdgcn-amd-amdhsa --plugin-opt=-amdgpu-enable-lower-module-lds=false
# With no CUDA tools, clang assumes a PTX too old for any of our GPUs.
-Wl,--device-compiler=nvptx64-nvidia-cuda=--cuda-feature=+ptx90
";
/// flang rejects this, and its steps already have the effect.
const FOR_CLANG: &str = "--cuda-feature=+ptx90\n";

/// Writes them and the stand-in below the folder of the `runtime`, and gives their paths.
pub fn install(runtime: &Path) -> Result<Vec<PathBuf>> {
    let (folder, project) = (
        runtime.join(FOLDER),
        Project::of_gridrt("gridrt-sim-openmp")?,
    );
    let stand_in = project.cdylib(&mut project.cargo("build"))?;
    files::update(&folder.join("libomptarget.so"), &files::read(&stand_in)?)?;
    let write = |(driver, vendor, own_lines): (Driver, _, _)| {
        let name = driver.config(vendor);
        let text = format!(
            "# Makes target regions run on gridrt's simulator.\n\
             @../{name}\n{FOR_BOTH_DRIVERS}{own_lines}"
        );
        let path = folder.join(name);
        files::update(&path, text.as_bytes())?;
        Ok(path)
    };
    [
        (Driver::Clang, Vendor::Nvidia, FOR_CLANG),
        (Driver::Flang, Vendor::Nvidia, ""),
        (Driver::Flang, Vendor::Amd, ""),
    ]
    .into_iter()
    .map(write)
    .collect()
}
