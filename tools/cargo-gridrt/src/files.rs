//! Files that the tool writes and keeps.

use anyhow::{Context, Result};
use std::{
    env,
    fmt::Debug,
    fs::{self, Permissions},
    io::Write,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

pub use gridrt_launch::output::{check, create, stage, write};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Writes a file only if that changes it, so that what depends on it stays fresh.
pub fn update(path: &Path, bytes: &[u8]) -> Result<()> {
    match fs::read(path) {
        Ok(old) if old == bytes => Ok(()),
        _ => write(path, bytes),
    }
}

/// Like [`update`], for a file that must be executable.
pub fn update_script(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    create(path, |file| {
        file.set_permissions(Permissions::from_mode(0o755))?;
        Ok(file.write_all(bytes)?)
    })
}

pub fn modified(path: &Path) -> Result<SystemTime> {
    let time = fs::metadata(path).and_then(|metadata| metadata.modified());
    time.with_context(|| format!("cannot read {}", path.display()))
}

/// Calls `make`, which writes `outputs` from `input`, unless this tool has done so for this input.
///
/// Being newer than the input is not enough: cargo may put an older build back under its name.
pub fn derive(outputs: &[&Path], input: &Path, make: impl FnOnce() -> Result<()>) -> Result<()> {
    let times = (modified(input)?, modified(&env::current_exe()?)?);
    keep(outputs, times, make)
}

/// Calls `make`, which writes `outputs`, unless they are as it left them for the same `key`.
pub fn keep(outputs: &[&Path], key: impl Debug, make: impl FnOnce() -> Result<()>) -> Result<()> {
    let state = |output| fs::metadata(output).and_then(|file| Ok((file.len(), file.modified()?)));
    let stamp = || format!("{key:?} {:?}", Vec::from_iter(outputs.iter().map(state)));
    let path = stamp_of(outputs[0]);
    if fs::read_to_string(&path).is_ok_and(|old| old == stamp()) {
        return Ok(());
    }
    make()?;
    write(&path, stamp().as_bytes())
}

/// Removes an output of [`keep`].
pub fn discard(output: &Path) -> Result<()> {
    // An interrupted run has left none.
    let _ = fs::remove_file(stamp_of(output));
    fs::remove_file(output).with_context(|| format!("cannot remove {}", output.display()))
}

fn stamp_of(output: &Path) -> PathBuf {
    output.with_added_extension("stamp")
}

/// The user's cache folder for gridrt, where `scripts/setup` also installs.
pub fn cache() -> Result<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty());
    let base = base.map(PathBuf::from);
    let base = base.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(base.context("set HOME or XDG_CACHE_HOME")?.join("gridrt"))
}
