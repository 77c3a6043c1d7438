//! Finds the image of the running program.

use crate::{Error, Result};
use std::{
    env,
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::PathBuf,
    process::{Output, Stdio},
};

/// The environment variable through which a program is told the path of its image.
pub const IMAGE_VARIABLE: &str = "GRIDRT_IMAGE";

/// The image that the variable names, or that lies beside the program, or that cargo can build.
pub fn image() -> Result<PathBuf> {
    if let Some(path) = env::var_os(IMAGE_VARIABLE) {
        return Ok(path.into());
    }
    let program = env::current_exe().unwrap_or_default();
    let beside = program.with_added_extension("image");
    if beside.exists() {
        return Ok(beside);
    }
    let mut tool = gridrt_protocol::tool::command("image-for").ok_or(Error::NoImage(beside))?;
    match tool.stderr(Stdio::inherit()).output() {
        Ok(Output { status, stdout, .. }) if status.success() => {
            Ok(OsStr::from_bytes(stdout.trim_ascii_end()).into())
        }
        Ok(failed) => Err(Error::Build(failed.status.to_string())),
        Err(error) => Err(Error::Build(error.to_string())),
    }
}
