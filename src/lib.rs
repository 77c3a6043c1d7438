//! A GPU device runtime for NVIDIA and AMD.
//!
//! Rust kernels call it as a library, starting from [`Team`]. With the `openmp` feature it is the
//! device runtime that clang and flang link into offloaded kernels.
//!
//! The modules are layers, and each uses only those declared before it. On the host the crate
//! type-checks and cannot run.

#![no_std]
#![cfg_attr(gpu, feature(link_llvm_intrinsics, linkage), allow(internal_features))]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch))]
#![cfg_attr(target_arch = "amdgpu", feature(stdarch_amdgpu))]
#![cfg_attr(all(gpu, feature = "openmp"), feature(c_variadic))]
#![recursion_limit = "1024"]

pub mod arch;

pub mod mapping;

pub mod op;

pub mod warp;

pub mod sync;

mod memory;

#[cfg_attr(not(feature = "openmp"), allow(dead_code))]
mod barrier;

#[cfg_attr(not(feature = "openmp"), allow(dead_code))]
mod reduce;

#[cfg_attr(not(feature = "openmp"), allow(dead_code))]
mod task;

mod team;

mod grid;

mod shared;

mod output;

pub mod entry;

#[cfg(feature = "openmp")]
mod openmp;

#[cfg(all(gpu, feature = "gcc"))]
mod gcc;

#[cfg(all(feature = "c", any(gpu, feature = "openmp")))]
mod abi;

pub use grid::Grid;
pub use gridrt_macros::{device_test, kernel};
pub use output::{Output, PerTeam, PerThread, owner};
pub use reduce::records::{Scratch, scratch_len};
pub use reduce::slices::{teams_to_reduce, teams_to_scan};
pub use reduce::value::GridReduction;
pub use shared::Shared;
pub use task::scope::{Cancellable, Cancelled, Tasks};
pub use team::{Arrival, First, Team, Whole};
