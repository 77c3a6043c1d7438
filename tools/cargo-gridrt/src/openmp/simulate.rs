//! Builds OpenMP programs whose target regions run on the simulator.

use super::Clang;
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
    clang: &Clang,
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
    let mut command = clang.command(sources, &[&ours, flags].concat())?;
    // The simulator has its own maths functions. `-nogpulib` also drops the runtime.
    command.args(["-nogpulib", "-Xoffload-linker", "-lompdevice"]);
    command.args(["-foffload-lto", "-Xoffload-linker", "--lto-emit-llvm"]);
    if gpu.vendor() == Vendor::Nvidia {
        // With no CUDA tools, clang assumes a PTX too old for any of our GPUs.
        let feature = "--cuda-feature=+ptx90";
        command.args([feature, &format!("-Wl,--device-compiler={feature}")]);
    }
    let program = folder.join("program");
    process::run(command.arg("-o").arg(&program))?;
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
