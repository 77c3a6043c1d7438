//! Writes files and folders that appear whole or not at all.

use crate::interrupt::Scratch;
use anyhow::{Context, Result, ensure};
use std::{
    fs::{self, File},
    io::Write,
    path::{self, Path, PathBuf},
};

const PARTIAL: &str = "partial";

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// The place that `path` stands for, and a scratch folder from which a rename reaches it.
fn prepare(path: &Path) -> Result<(PathBuf, Scratch)> {
    let place = if path.exists() {
        // A rename would replace a link or a device.
        ensure!(path.is_file(), "it exists, and is not a plain file");
        path.canonicalize()?
    } else {
        path::absolute(path)?
    };
    let folder = place.parent().context("it is not a file's name")?;
    fs::create_dir_all(folder)?;
    let scratch = Scratch::within(folder)?;
    Ok((place, scratch))
}

/// Fails if `path` cannot be written, so that a caller need not find out after long work.
pub fn check(path: &Path) -> Result<()> {
    (prepare(path).map(drop)).with_context(|| cannot_write(path))
}

/// Has `make` make a file or folder at another path, and then moves it to `path`.
pub fn stage(path: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let attempt = || {
        let (place, scratch) = prepare(path)?;
        make(&scratch.path().join(PARTIAL))?;
        anyhow::Ok(scratch.move_out(PARTIAL, &place)?)
    };
    attempt().with_context(|| cannot_write(path))
}

/// Makes a file, and its folder. Nobody sees the file before `fill` has finished it.
pub fn create(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    stage(path, |partial| fill(&mut File::create(partial)?))
}

/// The same, for contents that are at hand.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    create(path, |file| Ok(file.write_all(bytes)?))
}
