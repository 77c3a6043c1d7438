//! A GPU simulator that finds hangs and races.
//!
//! A [`Device`] interprets a [`Program`], which `gridrt-decode` makes from linked LLVM IR.
//! `docs/simulator.md` describes what it models and what it cannot find.

mod arithmetic;
mod device;
mod fault;
mod launch;
mod memory;
mod options;
pub mod program;
mod race;
mod run;

pub use device::Device;
pub use fault::{Fault, FaultKind};
pub use launch::{Counts, Launch};
pub use options::{BadVariable, Options};
pub use program::Program;
