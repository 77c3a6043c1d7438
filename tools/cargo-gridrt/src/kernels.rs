//! The commands for Rust kernels: `build`, `test`, `run` and `clippy`.

use crate::{
    GpuChoice, files, images, process,
    project::{CargoOptions, Kind, Project, Target},
};
use anyhow::{Result, bail, ensure};
use gridrt_gpu::{Gpu, Vendor};
use gridrt_host::{IMAGE_VARIABLE, Placement};
use gridrt_image::Image;
use gridrt_launch::{Settings, layout};
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

/// Programs chosen by name.
#[derive(clap::Args)]
pub struct Programs {
    /// This example
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// This benchmark
    #[arg(long, value_name = "NAME")]
    bench: Vec<String>,
    /// This binary
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
}

fn named(kind: Kind, names: &[String]) -> Vec<Target> {
    let names = names.iter().cloned();
    names.map(|name| Target { kind, name }).collect()
}

impl Programs {
    fn targets(&self) -> Vec<Target> {
        let examples = named(Kind::Example, &self.example);
        let benches = named(Kind::Bench, &self.bench);
        [examples, benches, named(Kind::Bin, &self.bin)].concat()
    }
}

/// Test files and programs chosen by name. Without a name, all are meant.
#[derive(clap::Args)]
pub struct Selection {
    /// This file of device tests
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    #[command(flatten)]
    programs: Programs,
}

const EVERY_KIND: &[Kind] = &[Kind::Test, Kind::Example, Kind::Bench, Kind::Bin];

impl Selection {
    pub fn targets(&self, project: &Project) -> Result<Vec<Target>> {
        let targets = [named(Kind::Test, &self.test), self.programs.targets()].concat();
        named_or_all(targets, project, EVERY_KIND)
    }
}

fn named_or_all(named: Vec<Target>, project: &Project, kinds: &[Kind]) -> Result<Vec<Target>> {
    if named.is_empty() {
        return project.targets(kinds);
    }
    Ok(named)
}

#[derive(clap::Args)]
pub struct Build {
    /// Such as sm_90, or a list such as sm_90,gfx90a [default: this machine's GPU, or else sm_90]
    #[arg(long, value_name = "ARCH", value_delimiter = ',', env = images::GPU_VARIABLE)]
    gpu: Vec<Gpu>,
    /// Where to write ARCH/KIND/NAME.image, with the .ptx or .co and the portable .bc beside it
    /// [default: target/gridrt/images]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    cargo: CargoOptions,
}

impl Build {
    pub fn run(mut self) -> Result<()> {
        let project = Project::open(&self.cargo)?;
        let targets = self.selection.targets(&project)?;
        ensure!(
            !targets.is_empty(),
            "the package has no device test or program"
        );
        let out = (self.out).unwrap_or_else(|| project.scratch().join("images"));
        if self.gpu.is_empty() {
            self.gpu.push(images::default_gpu());
        }
        for gpu in self.gpu {
            let artifacts = project.build(Some(gpu.vendor()), &targets)?;
            let native = match gpu.vendor() {
                Vendor::Nvidia => "ptx",
                Vendor::Amd => "co",
            };
            for (image, artifact) in
                (images::specialise_all(&artifacts, gpu)?.iter()).zip(&artifacts)
            {
                let stem = out.join(gpu.name()).join(artifact.target.entry());
                let path = |extension| stem.with_added_extension(extension);
                files::update(&path("bc"), &files::read(&artifact.path)?)?;
                files::update(&path(native), &Image::read(image)?.native)?;
                files::update(&path(layout::IMAGE), &files::read(image)?)?;
                println!("{}", path(layout::IMAGE).display());
            }
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Test {
    /// Run only the cases whose names contain this
    filter: Option<String>,
    /// Run only this file of device tests
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    #[command(flatten)]
    gpu: GpuChoice,
    #[command(flatten)]
    pub settings: Settings,
    /// Arguments as for libtest, such as --list, --ignored or --exact
    #[arg(last = true)]
    arguments: Vec<OsString>,
    #[command(flatten)]
    cargo: CargoOptions,
}

impl Test {
    pub fn run(self) -> Result<ExitCode> {
        let (project, gpu) = (Project::open(&self.cargo)?, self.gpu.get());
        let targets = named_or_all(named(Kind::Test, &self.test), &project, &[Kind::Test])?;
        ensure!(
            !targets.is_empty(),
            "the package has no device tests: list each file under [[test]] with `harness = false`"
        );
        // The runner would do this too, but for one file after another.
        images::specialise_all(&project.build(Some(gpu.vendor()), &targets)?, gpu)?;
        process::exit_code(
            (project.gpu_cargo("test", gpu.vendor())?)
                .args(targets.iter().map(Target::flag))
                .args(["--no-fail-fast", "--"])
                .args(self.filter)
                .args(self.arguments)
                .env(images::GPU_VARIABLE, gpu.name()),
        )
    }
}

/// Is cargo's runner: compiles a linked file of tests for the GPU, and runs them.
pub fn runner(artifact: &Path, arguments: &[OsString]) -> Result<ExitCode> {
    let gpu = match images::chosen_gpu()? {
        Some(gpu) => gpu,
        None => images::default_gpu_of(images::vendor_of(artifact)?),
    };
    run_tests(artifact, gpu, arguments)
}

/// Compiles a linked file of tests for `gpu`, and runs them with libtest's `arguments`.
pub fn run_tests(artifact: &Path, gpu: Gpu, arguments: &[OsString]) -> Result<ExitCode> {
    let passed = gridrt_launch::run_tests(&images::specialise(artifact, gpu)?, arguments)?;
    // libtest's status for a failure.
    Ok(ExitCode::from(if passed { 0 } else { 101 }))
}

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    program: Programs,
    #[command(flatten)]
    gpu: GpuChoice,
    #[command(flatten)]
    pub settings: Settings,
    /// Arguments for the program
    #[arg(last = true)]
    arguments: Vec<OsString>,
    #[command(flatten)]
    cargo: CargoOptions,
}

impl Run {
    pub fn run(self) -> Result<ExitCode> {
        let (project, gpu) = (Project::open(&self.cargo)?, self.gpu.get());
        let targets = named_or_all(self.program.targets(), &project, &[Kind::Bin])?;
        if targets.len() != 1 {
            bail!("name one program, with --example, --bench or --bin");
        }
        // Missing hardware is reported before the wait for a build.
        Placement::choose(gpu)?;
        let kernels = project.build(Some(gpu.vendor()), &targets)?;
        let image = images::specialise(&kernels[0].path, gpu)?;
        let host = project.build(None, &targets)?;
        let mut program = Command::new(&host[0].path);
        process::replace(program.args(self.arguments).env(IMAGE_VARIABLE, image))
    }
}

#[derive(clap::Args)]
pub struct Clippy {
    /// Check only the library
    #[arg(long)]
    lib: bool,
    /// Arguments for clippy, such as -D warnings
    #[arg(last = true)]
    arguments: Vec<OsString>,
    #[command(flatten)]
    cargo: CargoOptions,
}

impl Clippy {
    pub fn run(self) -> Result<()> {
        let project = Project::open(&self.cargo)?;
        let targets = project.targets(if self.lib { &[] } else { EVERY_KIND })?;
        Vendor::ALL.into_iter().try_for_each(|vendor| {
            process::run(
                (project.gpu_cargo("clippy", vendor)?)
                    .args(project.has_library().then_some("--lib"))
                    .args(targets.iter().map(Target::flag))
                    .arg("--")
                    .args(&self.arguments),
            )
        })
    }
}
