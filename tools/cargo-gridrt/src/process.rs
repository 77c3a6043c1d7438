//! Runs other programs.

use anyhow::{Context, Result, ensure};
use gridrt_launch::interrupt::{Scratch, tie};
use std::{
    os::unix::process::CommandExt,
    process::{Command, ExitCode, Stdio},
};

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}

/// Runs a program to its end and passes on its exit status.
pub fn exit_code(command: &mut Command) -> Result<ExitCode> {
    let status = tie(command).status().with_context(|| cannot_run(command))?;
    Ok(gridrt_launch::exit_code(status))
}

/// Becomes a program, which so gets the signals that are meant for it. Returns only on failure.
pub fn replace(command: &mut Command) -> Result<ExitCode> {
    Err(command.exec()).with_context(|| cannot_run(command))
}

/// Runs a program that must succeed.
pub fn run(command: &mut Command) -> Result<()> {
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// The same for a compiler, which would leave its temporary files behind on an interrupt.
pub fn compile(command: &mut Command) -> Result<()> {
    let scratch = Scratch::new()?;
    run(command.env("TMPDIR", scratch.path()))
}

/// Runs a program that must succeed, and gives its standard output.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = tie(command).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| cannot_run(command))?;
    let (program, status) = (command.get_program().display(), output.status);
    ensure!(status.success(), "{program} failed ({status})");
    Ok(output.stdout)
}
