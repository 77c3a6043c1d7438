//! Builds OpenMP programs whose target regions run on the simulator.

use super::{Compiler, driver::Driver};
use crate::{process, project::Project};
use anyhow::{Context, Result};
use cargo_metadata::CrateType;
use gridrt_gpu::{Gpu, Vendor};
use std::{
    ffi::OsString,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

/// Builds a program in `folder`, and gives the command that runs it.
///
/// The device link stops at optimised bitcode, so it needs none of the vendor's tools or
/// libraries. A stand-in for libomptarget then interprets that bitcode.
pub fn build(
    compiler: &Compiler,
    gpu: Gpu,
    sources: &[PathBuf],
    flags: &[OsString],
    folder: &Path,
) -> Result<Command> {
    symlink(stand_in()?, folder.join("libomptarget.so"))?;
    // These go first, so that the user's own `-g` wins.
    let mut ours: Vec<OsString> = vec!["-gline-tables-only".into(), "-L".into(), folder.into()];
    ours.extend(["-Xlinker", "-rpath", "-Xlinker"].map(OsString::from));
    ours.push(folder.into());
    let program = folder.join("program");
    let mut command = compiler.command(sources, &[&ours, flags].concat(), &program)?;
    // The simulator has its own maths functions. `-nogpulib` also drops the runtime.
    command.args(["-nogpulib", "-Xoffload-linker", "-lompdevice"]);
    command.args(["-Xoffload-linker", "--lto-emit-llvm"]);
    // flang rejects clang's flags below, and its configuration already has their effect.
    let is_clang = Driver::of(sources)? != Driver::Flang;
    command.args(is_clang.then_some("-foffload-lto"));
    if gpu.vendor() == Vendor::Amd {
        // Keeps its name and parameters, by which the simulator knows it.
        command.args(["-Xoffload-linker", "--undefined=vprintf"]);
        // Otherwise LLVM merges the shared variables, which hides their names and bounds.
        let option = "--plugin-opt=-amdgpu-enable-lower-module-lds=false";
        command.args(["-Xoffload-linker", option]);
    }
    if gpu.vendor() == Vendor::Nvidia {
        // With no CUDA tools, clang assumes a PTX too old for any of our GPUs.
        let feature = "--cuda-feature=+ptx90";
        command.args(is_clang.then_some(feature));
        command.arg(format!("-Wl,--device-compiler={feature}"));
    }
    process::compile(&mut command)?;
    let mut program = Command::new(program);
    program.env("GRIDRT_SIM_GPU", gpu.name());
    Ok(program)
}

/// The path of the up-to-date stand-in.
fn stand_in() -> Result<PathBuf> {
    let project = Project::of_gridrt("gridrt-sim-openmp")?;
    let outputs = project.outputs(project.cargo("build").arg("--quiet"))?;
    let library = (outputs.iter())
        .filter(|built| built.target.crate_types.contains(&CrateType::CDyLib))
        .find_map(|built| built.filenames.first());
    Ok(library.context("cargo built no library")?.into())
}
