//! Starts the programs of a pack.

use crate::{interrupt, layout};
use anyhow::{Context, Result};
use gridrt_host::IMAGE_VARIABLE;
use std::{
    env,
    path::Path,
    process::{Command, ExitStatus},
    time::Duration,
};
use wait_timeout::ChildExt;

/// The command for a program, with its image or else with the libraries of OpenMP.
pub fn command(pack: &Path, program: &Path) -> Result<Command> {
    let mut command = Command::new(program);
    let image = program.with_added_extension(layout::IMAGE);
    if image.exists() {
        command.env(IMAGE_VARIABLE, image);
    } else {
        let inherited = env::var_os("LD_LIBRARY_PATH");
        let inherited = inherited.iter().flat_map(env::split_paths);
        let folders = [pack.join(layout::LIBRARIES)].into_iter().chain(inherited);
        command.env("LD_LIBRARY_PATH", env::join_paths(folders)?);
        // Otherwise a program that finds no GPU runs on the host, and passes.
        command.env("OMP_TARGET_OFFLOAD", "mandatory");
    }
    Ok(command)
}

/// Runs a program to its end, or kills it after `limit` and gives no status.
pub fn run(command: &mut Command, limit: Option<Duration>) -> Result<Option<ExitStatus>> {
    let name = command.get_program().display().to_string();
    let mut program =
        (interrupt::tie(command).spawn()).with_context(|| format!("cannot run {name}"))?;
    if let Some(limit) = limit
        && program.wait_timeout(limit)?.is_none()
    {
        eprintln!("{name}: did not finish within {} s", limit.as_secs());
        program.kill()?;
        program.wait()?;
        return Ok(None);
    }
    let status = program.wait()?;
    if !status.success() {
        eprintln!("{name}: {status}");
    }
    Ok(Some(status))
}
