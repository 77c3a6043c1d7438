//! What kernels and their host agree on. `gridrt` and `gridrt-host` both build on it, so that
//! neither depends on the other.

#![no_std]

pub mod grid;
pub mod mailbox;
pub mod parameter;
#[cfg(unix)]
pub mod tool;
