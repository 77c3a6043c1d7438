//! The sets of threads that an atomic or a fence synchronises with.

use crate::arch;
use core::ffi::CStr;

/// A set of threads. A narrower one is faster.
pub trait Scope {
    #[doc(hidden)]
    const NAME: &'static CStr;
}

/// A scope within one GPU, as atomics need.
pub trait OnDevice: Scope {}

/// The threads of one team.
#[derive(Debug)]
pub enum Team {}
/// All threads of one GPU.
#[derive(Debug)]
pub enum Device {}
/// All GPUs and the host.
#[derive(Debug)]
pub enum System {}

impl Scope for Team {
    const NAME: &'static CStr = arch::TEAM_SCOPE;
}

impl Scope for Device {
    const NAME: &'static CStr = arch::DEVICE_SCOPE;
}

impl Scope for System {
    const NAME: &'static CStr = c"system";
}

impl OnDevice for Team {}
impl OnDevice for Device {}
