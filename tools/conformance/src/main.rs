//! Builds the OpenMP test programs for a real GPU.

use anyhow::Result;
use clap::Parser;
use gridrt_conformance::{LEVELS, Program, Runtime, run};
use gridrt_gpu::{Gpu, Vendor};
use libtest_mimic::{Arguments, Trial};
use std::{fs, path::PathBuf, process::ExitCode};

/// Builds each OpenMP test program at each level, for `cargo gridrt pack --prebuilt`.
///
/// The programs have names such as `heap-O2-lto` and `heap-O2-nolto`, which a filter selects from.
#[derive(Parser)]
struct Cli {
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The GPU to build for
    #[arg(long, value_name = "ARCH", default_value = "sm_90")]
    gpu: Gpu,
    #[command(flatten)]
    selection: Arguments,
}

fn main() -> Result<ExitCode> {
    let cli = Cli::parse();
    let scratch = tempfile::tempdir()?;
    let runtime = Runtime::build(scratch.path().into())?;
    fs::create_dir_all(&cli.out)?;
    let mut builds = Vec::new();
    for program in Program::all()? {
        // The configuration files select LTO. Only clang can do without, and only for NVIDIA.
        let mut links = vec![("lto", None)];
        if cli.gpu.vendor() == Vendor::Nvidia && !program.is_fortran() {
            links.push(("nolto", Some("-fno-offload-lto")));
        }
        for level in LEVELS {
            for (link, flag) in &links {
                let name = format!("{}{level}-{link}", program.name);
                let mut compiler = runtime.compiler(&program, cli.gpu);
                compiler.arg(level).args(flag).args(&program.sources);
                compiler.args(flag.map(|_| "-DWITHOUT_LTO"));
                compiler.arg("-o").arg(cli.out.join(&name));
                builds.push(Trial::test(name, move || Ok(run(&mut compiler).map(drop)?)));
            }
        }
    }
    Ok(libtest_mimic::run(&cli.selection, builds).exit_code())
}
