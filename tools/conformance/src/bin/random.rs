//! Runs random OpenMP programs on the simulator, or builds them for a GPU.

use anyhow::{Result, ensure};
use clap::Parser;
use gridrt_conformance::{GPUS, LEVELS, Program, Runtime, random, run, simulate};
use gridrt_gpu::Gpu;
use libtest_mimic::{Arguments, Trial};
use std::{fs, path::PathBuf, process::ExitCode};

/// Makes random programs that check themselves. The seed also picks the GPU and the level.
#[derive(Parser)]
struct Cli {
    /// The first seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: usize,
    /// The number of programs
    #[arg(long, value_name = "N", default_value_t = 9)]
    count: usize,
    /// Keep the sources here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run nothing, and build the programs there for this GPU
    #[arg(long, value_name = "ARCH", requires = "out")]
    build: Option<Gpu>,
    #[command(flatten)]
    selection: Arguments,
}

fn main() -> Result<ExitCode> {
    let (cli, scratch) = (Cli::parse(), tempfile::tempdir()?);
    ensure!(cli.count > 0, "--count must be at least 1");
    let folder = std::path::absolute(cli.out.as_deref().unwrap_or(scratch.path()))?;
    fs::create_dir_all(&folder)?;
    let runtime = cli
        .build
        .map(|_| Runtime::build(scratch.path().into()))
        .transpose()?;
    let mut trials = Vec::new();
    for seed in (cli.seed..).take(cli.count) {
        let (gpu, level) = (GPUS[seed % 3], LEVELS[seed / 3 % 3]);
        let path = folder.join(format!("random{seed}.c"));
        fs::write(&path, random::program(seed as u64))?;
        let program = Program::read(&path)?;
        trials.push(
            if let Some((runtime, gpu)) = runtime.as_ref().zip(cli.build) {
                let mut compiler = runtime.compiler(&program, gpu);
                compiler
                    .arg(level)
                    .arg(&path)
                    .arg("-o")
                    .arg(path.with_extension(""));
                Trial::test(format!("{seed}{level}"), move || {
                    Ok(run(&mut compiler).map(drop)?)
                })
            } else {
                Trial::test(format!("{seed}/{gpu}{level}"), move || {
                    Ok(simulate(&program, gpu, level, seed)?)
                })
            },
        );
    }
    Ok(libtest_mimic::run(&cli.selection, trials).exit_code())
}
