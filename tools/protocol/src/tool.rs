//! How a program that cargo started has `cargo gridrt` build its GPU half.

extern crate std;

use std::{env, path::Path, process::Command};

/// The command `cargo gridrt SUBCOMMAND` for the running program, unless cargo did not start it.
pub fn command(subcommand: &str) -> Option<Command> {
    let manifest = env::var_os("CARGO_MANIFEST_PATH")?;
    let mut command = Command::new(env::var_os("GRIDRT_TOOL").or_else(|| env::var_os("CARGO"))?);
    command.current_dir(Path::new(&manifest).parent()?);
    command.args(["gridrt", subcommand]);
    command.arg(env::current_exe().ok()?).arg(manifest);
    command.arg(env::var_os("CARGO_PKG_NAME")?);
    Some(command)
}
