//! The sets of threads that an atomic or a fence synchronises with.

use crate::arch;
use core::ffi::CStr;

/// A set of threads. A narrower one is faster.
pub trait Scope {
    #[doc(hidden)]
    const NAME: &'static CStr;
    #[doc(hidden)]
    const IS_ONE_TEAM: bool = false;
    /// Whether its atomics are known to be off the stack, and within the scope's reach. OpenMP's
    /// runtime places all of its own, and would pay for a look at each address.
    #[doc(hidden)]
    const IS_PLACED: bool = cfg!(feature = "openmp");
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
    const IS_ONE_TEAM: bool = true;
}

impl Scope for Device {
    const NAME: &'static CStr = arch::DEVICE_SCOPE;
}

impl Scope for System {
    const NAME: &'static CStr = c"system";
}

impl OnDevice for Team {}
impl OnDevice for Device {}

/// [`Device`], for an atomic that is on no stack.
#[cfg(all(gpu, feature = "gcc"))]
pub(crate) enum PlacedOnDevice {}

#[cfg(all(gpu, feature = "gcc"))]
impl Scope for PlacedOnDevice {
    const NAME: &'static CStr = Device::NAME;
    const IS_PLACED: bool = true;
}

#[cfg(all(gpu, feature = "gcc"))]
impl OnDevice for PlacedOnDevice {}
