//! Runs device tests, and the contents of a pack, without cargo or LLVM.

pub mod bench;
mod harness;
pub mod interrupt;
pub mod output;
pub mod programs;
mod settings;
mod worker;

pub use harness::run_tests;
pub use settings::Settings;
pub use worker::serve;

use std::{
    os::unix::process::ExitStatusExt,
    process::{ExitCode, ExitStatus},
};

/// The folders of a pack, beside the launcher.
pub mod layout {
    /// An image for each file of device tests.
    pub const TESTS: &str = "tests";
    /// Host programs, each with its image beside it.
    pub const EXAMPLES: &str = "examples";
    /// The same, for benchmarks.
    pub const BENCHES: &str = "benches";
    /// The same, for a package's binaries.
    pub const PROGRAMS: &str = "bin";
    /// OpenMP programs.
    pub const OPENMP: &str = "openmp";
    /// A folder of benchmarks for gridrt, and one for each of its peers.
    pub const CONTENDERS: &str = "contenders";
    /// The shared libraries that those need.
    pub const LIBRARIES: &str = "lib";
    /// The extension of images.
    pub const IMAGE: &str = "image";
}

/// A child's status as our own. A signal becomes 128 and its number, as in a shell.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    ExitCode::from(code.unwrap_or(1) as u8)
}

/// Ends a program, with one line for an error and its causes.
pub fn finish(outcome: anyhow::Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
