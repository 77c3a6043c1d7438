//! The programs of `tests/openmp`, and the commands that build them.

// Cargo also builds this library for the GPU, beside the example's kernels.
#![cfg_attr(not(unix), no_std)]
#![cfg(unix)]

mod commands;
pub mod costs;
mod program;

pub use commands::{Runtime, checkout, gridrt, run};
pub use program::{LEVELS, Program};
