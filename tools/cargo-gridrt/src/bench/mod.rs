//! `cargo gridrt bench`: gridrt's own benchmarks, beside their peers.

mod collectives;
mod gomp;
mod peers;
mod plan;
mod workloads;

use crate::{GpuChoice, files, openmp::Compiler, pack, process, sources};
use anyhow::{Context, Result, ensure};
use gridrt_gpu::Vendor;
use gridrt_host::Placement;
use gridrt_launch::{bench::Options, interrupt::Scratch};
use peers::Peers;
use plan::Plan;
use std::{ffi::OsString, path::PathBuf, process::Command};

#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    gpu: GpuChoice,
    /// Run nothing, and write a .tar.xz for a compute node, where `gridrt-pack/launch bench` runs it
    #[arg(long, value_name = "FILE")]
    pack: Option<PathBuf>,
    /// The GCC to compare with
    #[arg(long, value_name = "PROGRAM", default_value = "gcc-12")]
    gcc: OsString,
    #[command(flatten)]
    options: Options,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let gpu = self.gpu.get();
        ensure!(
            gpu.vendor() == Vendor::Nvidia,
            "the peers are built for NVIDIA only, and {gpu} is AMD's"
        );
        ensure!(
            self.pack.is_some()
                || !matches!(
                    Placement::choose_for_openmp(gpu)?,
                    Placement::Simulator { .. }
                ),
            "this machine has no {gpu}: --pack FILE makes an archive for one that has"
        );
        self.pack.as_deref().map_or(Ok(()), files::check)?;
        let checkout = sources::checkout()?;
        let checkout = checkout.context("the benchmarks are in a checkout: set GRIDRT_SOURCE")?;
        process::run(Command::new(checkout.join("scripts/setup")).arg("--peers"))?;

        let staging = Scratch::new()?;
        let peers = Peers::open(gpu, &self.gcc, staging.path())?;
        let (ours, benches) = (Compiler::with_runtime(gpu)?, checkout.join("benches"));
        let mut plan = Plan::new(&self.options, staging.path());
        workloads::plan(&mut plan, &ours, &peers, &benches)?;
        collectives::plan(&mut plan, &ours, &peers, &benches.join("collectives"))?;
        gomp::plan(&mut plan, &peers, &benches.join("gcc"))?;
        let (programs, others) = plan.build(&peers)?;
        match &self.pack {
            Some(archive) => pack::write(archive, gpu, programs, others),
            None => self.options.run(staging.path()),
        }
    }
}
