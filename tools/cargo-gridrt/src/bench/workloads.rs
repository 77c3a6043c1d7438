//! The OpenMP workloads, and their floor in CUDA.

use super::{
    Peers,
    plan::{Needs, Plan},
};
use crate::openmp::Compiler;
use anyhow::Result;
use gridrt_launch::bench::OURS;
use std::{fs, path::Path, slice};

pub fn plan(plan: &mut Plan, ours: &Compiler, peers: &Peers, benches: &Path) -> Result<()> {
    for file in fs::read_dir(benches.join("openmp"))? {
        let source = file?.path();
        if source.extension() == Some("h".as_ref()) {
            continue;
        }
        let name = source.file_stem().unwrap_or_default().to_string_lossy();
        plan.add(OURS, &name, |output| {
            let command = ours.command(slice::from_ref(&source), &["-O3".into()], output)?;
            Ok((vec![command], Needs::Libraries))
        })?;
        for (peer, has_lto) in [("llvm", false), ("llvm-lto", true)] {
            plan.add(peer, &name, |output| {
                Ok((
                    vec![peers.llvm(has_lto, &source, output)?],
                    Needs::Libraries,
                ))
            })?;
        }
        if source.extension() == Some("c".as_ref()) {
            plan.add("gcc", &name, |output| {
                Ok((vec![peers.gcc("-O3", &source, output)], Needs::Libgomp))
            })?;
        }
    }
    plan.add("cuda", "floor", |output| {
        let command = peers.nvcc(&benches.join("cuda/floor.cu"), output)?;
        Ok((vec![command], Needs::Nothing))
    })
}
