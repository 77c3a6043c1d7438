//! `cargo gridrt pack`: one archive that runs on a machine with only a GPU driver.

mod archive;
mod libraries;

pub use archive::Member;

use crate::{
    GpuChoice, files, images,
    kernels::Selection,
    openmp::Compiler,
    process,
    project::{CargoOptions, Kind, Project, Target},
};
use anyhow::{Context, Result, ensure};
use gridrt_gpu::Gpu;
use gridrt_launch::{interrupt::Scratch, layout};
use rayon::prelude::*;
use std::{
    collections::HashSet,
    ffi::{OsStr, OsString},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Command,
};

#[derive(clap::Args)]
pub struct Pack {
    #[command(flatten)]
    gpu: GpuChoice,
    /// The .tar.xz to write. It unpacks to gridrt-pack/, where `launch` runs its contents
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Pack no Rust tests or programs
    #[arg(long)]
    no_rust: bool,
    /// C, C++ or Fortran files, each an OpenMP program to build against gridrt
    #[arg(long, value_name = "FILE", num_args = 1..)]
    openmp: Vec<PathBuf>,
    /// OpenMP programs that are built already
    #[arg(long, value_name = "FILE", num_args = 1..)]
    prebuilt: Vec<PathBuf>,
    /// Flags for clang or flang, after the default -O2
    #[arg(last = true, value_name = "COMPILER FLAGS")]
    flags: Vec<OsString>,
    #[command(flatten)]
    cargo: CargoOptions,
}

impl Pack {
    pub fn run(self) -> Result<()> {
        files::check(&self.out)?;
        let (gpu, staging) = (self.gpu.get(), Scratch::new()?);
        let programs = self.openmp_programs(gpu, staging.path())?;
        let rust = (!self.no_rust).then(|| self.rust_targets(gpu, staging.path()));
        write(
            &self.out,
            gpu,
            programs,
            rust.transpose()?.unwrap_or_default(),
        )
    }

    fn openmp_programs(&self, gpu: Gpu, staging: &Path) -> Result<Vec<Member>> {
        let name = |file: Option<&OsStr>| {
            let name = file.map(|file| Path::new(layout::OPENMP).join(file));
            name.context("a program must be a file")
        };
        let mut members = Vec::new();
        if !self.openmp.is_empty() {
            let compiler = Compiler::with_runtime(gpu)?;
            let build = |(index, source): (usize, &PathBuf)| {
                let path = staging.join(index.to_string());
                compiler.build(std::slice::from_ref(source), &self.flags, &path)?;
                Ok(Member::new(name(source.file_stem())?, path))
            };
            members = (self.openmp.par_iter().enumerate().map(build)).collect::<Result<_>>()?;
        }
        for path in &self.prebuilt {
            members.push(Member::new(name(path.file_name())?, path.clone()));
        }
        Ok(members)
    }

    /// Tests keep their debug assertions. The kernels of programs, which may be timed, do not.
    fn rust_targets(&self, gpu: Gpu, staging: &Path) -> Result<Vec<Member>> {
        let project = Project::open(&self.cargo)?;
        let targets = self.selection.targets(&project)?.into_iter();
        let (tests, programs): (Vec<_>, Vec<_>) = targets.partition(|t| t.kind == Kind::Test);
        let mut artifacts = project.build(Some(gpu.vendor()), &tests)?;
        artifacts.extend(project.release().build(Some(gpu.vendor()), &programs)?);
        let mut members = Vec::new();
        for (image, artifact) in
            (images::specialise_all(&artifacts, gpu)?.into_iter()).zip(&artifacts)
        {
            let name = artifact.target.entry().with_added_extension(layout::IMAGE);
            members.push(Member::new(name, image));
        }
        for host in project.build(None, &programs)? {
            members.push(stripped(host.target.entry(), &host.path, staging)?);
        }
        Ok(members)
    }
}

/// Writes a pack of the launcher, `programs` with their libraries, and `others`.
pub fn write(out: &Path, gpu: Gpu, programs: Vec<Member>, others: Vec<Member>) -> Result<()> {
    let (staging, mut members) = (Scratch::new()?, programs);
    let libraries = libraries::compressed(&members)?;
    members.extend(libraries.is_some().then(libraries::openmp_alias));
    members.extend(others);
    // Last, so that an archive that is cut short cannot run some of its tests and pass.
    members.push(launcher(staging.path())?);
    let mut names = HashSet::new();
    for Member { name, .. } in &members {
        ensure!(
            names.insert(name),
            "two programs would be {}",
            name.display()
        );
    }
    files::create(out, |file| {
        if let Some(libraries) = libraries {
            io::copy(&mut File::open(libraries)?, file)?;
        }
        archive::append_last(file, &members)
    })?;
    let mebibytes = fs::metadata(out)?.len() as f64 / f64::from(1 << 20);
    println!("{} ({mebibytes:.1} MiB, for {gpu})", out.display());
    Ok(())
}

fn launcher(staging: &Path) -> Result<Member> {
    let (kind, name) = (Kind::Bin, "gridrt-launch".to_owned());
    let built = Project::of_gridrt(&name)?.build(None, &[Target { kind, name }])?;
    stripped("launch".into(), &built[0].path, staging)
}

/// A copy of a program without its debug information, which is most of it.
fn stripped(name: PathBuf, program: &Path, staging: &Path) -> Result<Member> {
    let copy = staging.join(&name);
    fs::create_dir_all(copy.parent().unwrap_or(staging))?;
    process::run(Command::new("strip").arg("-o").args([&copy, program]))?;
    Ok(Member::new(name, copy))
}
