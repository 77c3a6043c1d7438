//! Runs the OpenMP test programs on the simulator.
//!
//! Each program has a case for each GPU and level. One of them runs for every other program, chosen
//! by its place in the list and by `GRIDRT_SEED`. `--include-ignored` adds the others.

use anyhow::{Context, Result};
use gridrt_conformance::{GPUS, LEVELS, Program, simulate};
use libtest_mimic::{Arguments, Trial};
use std::{env, process::ExitCode};

fn main() -> Result<ExitCode> {
    let first_seed = env::var("GRIDRT_SEED").map_or(Ok(0), |seed| seed.parse());
    let first_seed = first_seed.context("GRIDRT_SEED must be a whole number")?;
    let settings = LEVELS.map(|level| GPUS.map(|gpu| (gpu, level)));
    let settings = settings.as_flattened();
    let mut cases = Vec::new();
    for (seed, program) in (first_seed..).zip(Program::all()?) {
        for (index, &(gpu, level)) in settings.iter().enumerate() {
            let (name, program) = (format!("{}/{gpu}{level}", program.name), program.clone());
            let case = Trial::test(name, move || Ok(simulate(&program, gpu, level, seed)?));
            let is_chosen = seed % 2 == 0 && index == seed % settings.len();
            cases.push(case.with_ignored_flag(!is_chosen));
        }
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), cases).exit_code())
}
