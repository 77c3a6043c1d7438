//! The toolchain file for CMake.

use crate::files;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Writes it beside the configuration files in `folder`, and gives its path.
pub fn install(folder: &Path) -> Result<PathBuf> {
    let path = folder.join("toolchain.cmake");
    files::update(&path, include_bytes!("toolchain.cmake"))?;
    Ok(path)
}
