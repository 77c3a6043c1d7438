//! Writes a `.tar.xz` in parts. Streams of xz can be joined, and so can tar files without their
//! end marker, so a part that is slow to compress can be kept and used again.

use anyhow::{Context, Result, ensure};
use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// The folder that the archive unpacks to.
const ROOT: &str = "gridrt-pack";

/// The two empty blocks that end a tar file.
const END_MARKER: usize = 1024;

/// A file to pack.
pub struct Member {
    /// Its path within the pack.
    pub name: PathBuf,
    pub source: PathBuf,
}

impl Member {
    pub fn new(name: PathBuf, source: PathBuf) -> Self {
        Self { name, source }
    }
}

/// Appends a part that another will follow, compressed well.
pub fn append_open(file: &File, members: &[Member]) -> Result<()> {
    let tar = tar(members)?;
    compress(file, &tar[..tar.len() - END_MARKER], "-6")
}

/// Appends the last part, compressed quickly.
pub fn append_last(file: &File, members: &[Member]) -> Result<()> {
    compress(file, &tar(members)?, "-2")
}

fn tar(members: &[Member]) -> Result<Vec<u8>> {
    let mut builder = tar::Builder::new(Vec::new());
    builder.mode(tar::HeaderMode::Deterministic);
    builder.sparse(false);
    for Member { name, source } in members {
        builder
            .append_path_with_name(source, Path::new(ROOT).join(name))
            .with_context(|| format!("cannot pack {}", source.display()))?;
    }
    Ok(builder.into_inner()?)
}

fn compress(file: &File, bytes: &[u8], level: &str) -> Result<()> {
    let mut xz = Command::new("xz")
        .args(["--threads=0", level])
        .stdin(Stdio::piped())
        .stdout(file.try_clone()?)
        .spawn()
        .context("cannot run xz: install xz-utils")?;
    let written = xz.stdin.as_mut().expect("it is piped").write_all(bytes);
    let status = xz.wait()?;
    ensure!(status.success(), "xz failed ({status})");
    Ok(written?)
}
