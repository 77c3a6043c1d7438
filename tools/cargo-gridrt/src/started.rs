//! Serves a host program that plain cargo has built and started: builds the same target for a GPU.

use crate::{
    files, images, kernels,
    project::{CargoOptions, Kind, Project, Target},
};
use anyhow::{Context, Result};
use gridrt_gpu::Gpu;
use std::{
    ffi::{OsStr, OsString},
    fs,
    io::{self, Write},
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
    process::ExitCode,
};

/// What `gridrt_protocol::tool` passes.
#[derive(clap::Args)]
pub struct Started {
    program: PathBuf,
    manifest: PathBuf,
    package: String,
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

impl Started {
    /// Prints the path of the program's image.
    pub fn print_image(self) -> Result<()> {
        let (artifact, gpu) = self.build(&[Kind::Bin, Kind::Bench, Kind::Example])?;
        let image = images::specialise(&artifact, gpu)?;
        Ok(io::stdout().write_all(image.as_os_str().as_bytes())?)
    }

    /// Runs the device tests that the program stands for.
    pub fn run_tests(self) -> Result<ExitCode> {
        let (artifact, gpu) = self.build(&[Kind::Test])?;
        kernels::run_tests(&artifact, gpu, &self.arguments)
    }

    /// Builds the program's target for a GPU, and gives what the linker wrote and that GPU.
    fn build(&self, kinds: &[Kind]) -> Result<(PathBuf, Gpu)> {
        let (project, target) = self.find(kinds)?;
        let gpu = images::chosen_gpu()?.unwrap_or_else(images::default_gpu);
        let mut built = project.build(Some(gpu.vendor()), &[target])?;
        Ok((built.remove(0).path, gpu))
    }

    /// The program's target, in a project with the profile and features that it was built with.
    fn find(&self, kinds: &[Kind]) -> Result<(Project, Target)> {
        let unknown = || {
            let (program, package) = (self.program.display(), &self.package);
            format!("cannot tell how cargo built {program} from `{package}`: use `cargo gridrt`")
        };
        let place = Place::of(&self.program).with_context(unknown)?;
        let mut project = Project::open(&CargoOptions {
            package: Some(self.package.clone()),
            manifest_path: Some(self.manifest.clone()),
            release: !place.profile.ends_with("debug"),
            ..CargoOptions::default()
        })?;
        let is_this = |target: &Target| {
            (target.kind == Kind::Example) == place.is_example
                && target.name.replace('-', "_") == place.crate_name
        };
        let target = project.targets(kinds)?.into_iter().find(is_this);
        let target = target.with_context(unknown)?;
        if project.has_features() {
            project.set_features(place.features(&self.package).with_context(unknown)?);
        }
        Ok((project, target))
    }
}

/// Where cargo has put a program: `PROFILE/deps/CRATE-HASH` or `PROFILE/examples/CRATE-HASH`.
/// `cargo run` starts a hard link to that file, which has the target's name.
struct Place<'p> {
    program: &'p Path,
    profile: &'p Path,
    is_example: bool,
    crate_name: String,
}

/// Splits `CRATE-HASH`.
fn hashed(file_name: &OsStr) -> Option<(&str, &str)> {
    let parts = file_name.to_str()?.rsplit_once('-');
    parts.filter(|(_, hash)| hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok())
}

impl<'p> Place<'p> {
    fn of(program: &'p Path) -> Option<Self> {
        let (folder, file_name) = (program.parent()?, program.file_name()?);
        let is_example = folder.ends_with("examples");
        let is_nested = is_example || folder.ends_with("deps");
        let name = hashed(file_name).map_or(file_name.to_str()?, |(name, _)| name);
        Some(Self {
            program,
            profile: if is_nested { folder.parent()? } else { folder },
            is_example,
            crate_name: name.replace('-', "_"),
        })
    }

    fn hash(&self) -> Option<String> {
        let folder = if self.is_example { "examples" } else { "deps" };
        let inode = fs::metadata(self.program).ok()?.ino();
        let entries = fs::read_dir(self.profile.join(folder)).ok()?.flatten();
        entries
            .filter(|entry| entry.metadata().is_ok_and(|file| file.ino() == inode))
            .find_map(|entry| Some(hashed(&entry.file_name())?.1.to_owned()))
    }

    /// The package's features in that build. Cargo tells a program nothing of them, so this reads
    /// its record, whose layout holds for the one toolchain that gridrt supports.
    fn features(&self, package: &str) -> Result<Vec<String>> {
        #[derive(serde::Deserialize)]
        struct Fingerprint {
            features: String,
        }
        let hash = self.hash().context("it is no link to cargo's own copy")?;
        let folder = self.profile.join(format!(".fingerprint/{package}-{hash}"));
        let mut paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
        let record = paths.find(|path| path.extension() == Some("json".as_ref()));
        let record = files::read(&record.context("it has left no fingerprint")?)?;
        let fingerprint: Fingerprint = serde_json::from_slice(&record)?;
        Ok(serde_json::from_str(&fingerprint.features)?)
    }
}
