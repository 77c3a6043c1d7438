//! GCC's programs, with gridrt's barriers and with its own.

use super::{
    Peers,
    plan::{Needs, Plan},
};
use crate::gcc;
use anyhow::Result;
use gridrt_launch::bench::{GOMP, OURS};
use std::{fs, path::Path};

pub fn plan(plan: &mut Plan, peers: &Peers, sources: &Path) -> Result<()> {
    let runtime = plan.folder.join(GOMP);
    for file in fs::read_dir(sources)? {
        let source = file?.path();
        let stem = source.file_stem().unwrap_or_default();
        let name = format!("{GOMP}-{}", stem.display());
        for contender in [OURS, "gcc"] {
            plan.add(contender, &name, |output| {
                let mut command = peers.gcc("-O2", &source, output);
                if contender == OURS {
                    command.arg(gcc::build(peers.gcc.clone(), &runtime)?);
                }
                Ok((vec![command], Needs::Libgomp))
            })?;
        }
    }
    Ok(())
}
