//! Where this tool came from, and so where gridrt's other crates are.

use crate::{files, process};
use anyhow::{Context, Result};
use cargo_metadata::MetadataCommand;
use gridrt_launch::interrupt::Scratch;
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A place that has gridrt's crates.
pub enum Source {
    Checkout(PathBuf),
    Git { url: String, rev: Option<String> },
    Registry,
}

impl Source {
    /// The place that has the crates of this very tool.
    pub fn of_tool() -> Result<Self> {
        let installed = || installed_from_git().filter(|_| env::var_os(VARIABLE).is_none());
        installed().map_or_else(
            || Ok(checkout()?.map_or(Self::Registry, Self::Checkout)),
            Ok,
        )
    }
}

const VARIABLE: &str = "GRIDRT_SOURCE";

/// The checkout that the user names or that the tool was built in, unless it came as a package.
pub fn checkout() -> Result<Option<PathBuf>> {
    let built_in = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folder = env::var_os(VARIABLE).map(PathBuf::from);
    let Some(folder) = folder.or_else(|| (!cfg!(packaged)).then(built_in)) else {
        return Ok(None);
    };
    let found = folder.canonicalize().ok();
    let found = found.filter(|folder| folder.join("Cargo.toml").exists());
    found.map(Some).with_context(|| {
        let folder = folder.display();
        format!("gridrt's sources are not in {folder}: set {VARIABLE} to a checkout")
    })
}

/// What `cargo install --git` has noted beside the tool's folder: `NAME VERSION (git+URL#COMMIT)`.
fn installed_from_git() -> Option<Source> {
    let tool = env::current_exe().ok()?;
    let record = fs::read(tool.parent()?.with_file_name(".crates.toml")).ok()?;
    let record: toml::Table = toml::from_slice(&record).ok()?;
    let start = format!("{} {VERSION} (git+", env!("CARGO_PKG_NAME"));
    let mut packages = record.get("v1")?.as_table()?.keys();
    let source = packages.find_map(|package| package.strip_prefix(&start)?.strip_suffix(')'))?;
    let (url, commit) = source.rsplit_once('#')?;
    Some(Source::Git {
        url: url.split('?').next()?.to_owned(),
        rev: Some(commit.to_owned()),
    })
}

/// The folder of a copy of one of gridrt's packages from the registry, in which cargo can build.
pub fn fetch(package: &str) -> Result<PathBuf> {
    let copy = files::cache()?.join(format!("sources/{package}-{VERSION}"));
    if copy.exists() {
        return Ok(copy);
    }
    let parent = copy.parent().expect("it was joined");
    fs::create_dir_all(parent)?;
    // Cargo downloads a package for whatever depends on it.
    let stub = Scratch::within(parent)?;
    let manifest = stub.path().join("Cargo.toml");
    let text = format!(
        "workspace = {{}}\nlib.path = 'none.rs'\npackage = {{ name = 'stub', edition = '2024' }}\n\
         dependencies.{package} = '={VERSION}'\n"
    );
    files::write(&manifest, text.as_bytes())?;
    let metadata = MetadataCommand::new().manifest_path(manifest).exec()?;
    let found = metadata.packages.iter().find(|found| found.name == package);
    let folder = found.and_then(|found| found.manifest_path.parent());
    let folder = folder.with_context(|| format!("cargo has not fetched {package}"))?;
    let partial = stub.path().join("copy");
    process::run(Command::new("cp").arg("-R").arg(folder).arg(&partial))?;
    fs::rename(partial, &copy)?;
    Ok(copy)
}
