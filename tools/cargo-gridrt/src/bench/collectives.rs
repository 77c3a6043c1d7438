//! The collectives in Rust, in C through gridrt's header and through clang's, and in CCCL.

use super::{
    peers::{Peers, cuda_tool},
    plan::{Needs, Plan, Recipe},
};
use crate::{
    images,
    openmp::{Compiler, Driver},
    project::{Kind, Project, Target},
};
use anyhow::Result;
use gridrt_gpu::Gpu;
use gridrt_launch::{bench::OURS, layout};
use std::{fs, path::Path, process::Command};

const NAME: &str = "collectives";

pub fn plan(plan: &mut Plan, ours: &Compiler, peers: &Peers, sources: &Path) -> Result<()> {
    plan.add(OURS, NAME, |output| rust(peers.gpu, output))?;
    plan.add(&format!("{OURS}-c"), NAME, |output| {
        c(Some(ours.runtime()), peers, sources, output)
    })?;
    plan.add("gpuintrin", NAME, |output| c(None, peers, sources, output))?;
    plan.add("cccl", NAME, |output| {
        let command = peers.nvcc(&sources.join("peers.cu"), output)?;
        Ok((vec![command], Needs::Nothing))
    })
}

fn rust(gpu: Gpu, output: &Path) -> Result<Recipe> {
    let project = Project::of_gridrt("gridrt")?.release();
    let (kind, name) = (Kind::Bench, NAME.to_owned());
    let target = [Target { kind, name }];
    let kernels = &project.build(Some(gpu.vendor()), &target)?[0].path;
    let image = images::specialise(kernels, gpu)?;
    fs::copy(image, output.with_extension(layout::IMAGE))?;
    let host = &project.build(None, &target)?[0].path;
    let mut strip = Command::new("strip");
    strip.arg("-o").arg(output).arg(host);
    Ok((vec![strip], Needs::Kernels(layout::IMAGE)))
}

/// Without gridrt's `runtime`, clang finds its own `gpuintrin.h`.
fn c(runtime: Option<&Path>, peers: &Peers, sources: &Path, output: &Path) -> Result<Recipe> {
    let (gpu, triple) = (peers.gpu, peers.gpu.vendor().triple());
    let [ptx, cubin] = ["ptx", "cubin"].map(|extension| output.with_extension(extension));
    let mut clang = Driver::Clang.command();
    clang.args([format!("--target={triple}"), format!("-march={gpu}")]);
    clang.args(["--cuda-feature=+ptx80", "-O3", "-ffreestanding", "-S"]);
    if let Some(runtime) = runtime {
        clang.arg("-I").arg(runtime.join("include"));
        clang.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]);
        clang.arg(runtime.join(triple).join("libomptarget-nvptx.bc"));
    }
    clang.arg(sources.join("warp.c")).arg("-o").arg(&ptx);
    let mut ptxas = cuda_tool("ptxas", gpu)?;
    ptxas.arg(ptx).arg("-o").arg(cubin);
    let host = peers.nvcc(&sources.join("warp_host.cu"), output)?;
    Ok((vec![clang, ptxas, host], Needs::Kernels("cubin")))
}
