//! `cargo gridrt bench`: gridrt's own benchmarks, beside their peers.

mod peers;

use crate::{GpuChoice, files, openmp::Compiler, pack, process, sources};
use anyhow::{Context, Result, ensure};
use gridrt_gpu::{Gpu, Vendor};
use gridrt_host::Placement;
use gridrt_launch::{
    bench::{OURS, Options},
    layout,
};
use pack::Member;
use peers::Peers;
use rayon::prelude::*;
use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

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

/// A command, and the program that it writes.
struct Build {
    contender: &'static str,
    command: Command,
    program: Member,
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
        let checkout = sources::checkout()?;
        let checkout = checkout.context("the benchmarks are in a checkout: set GRIDRT_SOURCE")?;
        process::run(Command::new(checkout.join("scripts/setup")).arg("--peers"))?;

        let staging = tempfile::tempdir()?;
        let peers = Peers::open(gpu, &self.gcc, staging.path())?;
        let builds = self.builds(gpu, &peers, &checkout.join("benches"), staging.path())?;
        ensure!(!builds.is_empty(), "no benchmark has such a name");
        let built = builds.into_par_iter().map(Build::run);
        let mut programs: Vec<_> = built.filter_map(Result::transpose).collect::<Result<_>>()?;
        let Some(archive) = &self.pack else {
            return self.options.run(staging.path());
        };
        if self.options.has_contender("gcc") {
            programs.push(peers.gcc_plugin()?);
        }
        pack::write(archive, gpu, programs, Vec::new())
    }

    fn builds(&self, gpu: Gpu, peers: &Peers, benches: &Path, pack: &Path) -> Result<Vec<Build>> {
        let ours = Compiler::with_runtime(gpu)?;
        let mut builds = Vec::new();
        for (folder, contenders) in [
            ("openmp", &[OURS, "llvm", "llvm-lto", "gcc"][..]),
            ("cuda", &["cuda"]),
        ] {
            for file in fs::read_dir(benches.join(folder))? {
                let source = file?.path();
                let stem = source.file_stem().unwrap_or_default().to_string_lossy();
                if source.extension() == Some("h".as_ref()) || !self.options.has_program(&stem) {
                    continue;
                }
                for &contender in contenders.iter().filter(|c| self.options.has_contender(c)) {
                    let folder = Path::new(layout::CONTENDERS).join(contender);
                    fs::create_dir_all(pack.join(&folder))?;
                    let name = folder.join(&*stem);
                    let output = pack.join(&name);
                    let command = if contender == OURS {
                        Some(ours.command(
                            std::slice::from_ref(&source),
                            &["-O3".into()],
                            &output,
                        )?)
                    } else {
                        peers.command(contender, &source, &output)?
                    };
                    builds.extend(command.map(|command| Build {
                        contender,
                        command,
                        program: Member::new(name, output),
                    }));
                }
            }
        }
        Ok(builds)
    }
}

impl Build {
    /// Gives the program, unless a peer cannot build it.
    fn run(mut self) -> Result<Option<Member>> {
        let name = self.program.name.display();
        eprintln!("building {name}");
        match process::run(&mut self.command) {
            Err(error) if self.contender != OURS => {
                eprintln!("{name} is left out: {error:#}");
                Ok(None)
            }
            outcome => outcome.map(|()| Some(self.program)),
        }
    }
}

/// Where `scripts/setup --peers` installs.
fn installed(peer: &str) -> Result<PathBuf> {
    Ok(files::cache()?.join("peers").join(peer))
}
