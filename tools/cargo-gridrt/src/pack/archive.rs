//! Writes a `.tar.xz` in parts. Streams of xz can be joined, and so can tar files without their
//! end marker, so a part that is slow to compress can be kept and used again.

use anyhow::{Context, Result, ensure};
use gridrt_launch::interrupt::tie;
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
    /// The file to copy, or what a link points to.
    pub source: PathBuf,
    is_link: bool,
}

impl Member {
    pub fn new(name: PathBuf, source: PathBuf) -> Self {
        Self {
            name,
            source,
            is_link: false,
        }
    }

    pub fn link(name: PathBuf, source: PathBuf) -> Self {
        Self {
            name,
            source,
            is_link: true,
        }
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
    for member in members {
        let (name, source) = (Path::new(ROOT).join(&member.name), &member.source);
        let appended = if member.is_link {
            let mut header = tar::Header::new_gnu();
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_size(0);
            header.set_mode(0o777);
            header.set_uid(0);
            header.set_gid(0);
            builder.append_link(&mut header, name, source)
        } else {
            builder.append_path_with_name(source, name)
        };
        appended.with_context(|| format!("cannot pack {}", source.display()))?;
    }
    Ok(builder.into_inner()?)
}

fn compress(file: &File, bytes: &[u8], level: &str) -> Result<()> {
    let mut xz = tie(&mut Command::new("xz"))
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
