//! One thin function per instruction. Both vendors' modules offer the same functions.
//!
//! A function that returns `Option` or `bool` for "done" does so by what the GPU has: where it
//! lacks the instruction, the layer above builds a portable version from the others.
//!
//! On the host the NVIDIA module is compiled with its intrinsics unlinkable, so that kernels
//! type-check there and cannot run.

/// Declares LLVM intrinsics and markers by their link names.
macro_rules! intrinsics {
    ($($link:literal $vis:vis fn $name:ident($($arg:ident: $ty:ty),*) $(-> $ret:ty)?;)*) => {
        unsafe extern "C" {$(
            #[cfg_attr(gpu, link_name = $link)]
            #[cfg_attr(not(gpu), link_name = "gridrt_device_code_cannot_run_on_the_host")]
            #[allow(clashing_extern_declarations)]
            $vis fn $name($($arg: $ty),*) $(-> $ret)?;
        )*}
    };
}

#[doc(hidden)]
pub mod markers;

#[cfg(target_arch = "amdgpu")]
#[path = "amdgcn.rs"]
mod vendor;
#[cfg(not(target_arch = "amdgpu"))]
#[path = "nvptx.rs"]
mod vendor;

pub use vendor::*;

/// An axis of a team or grid.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Axis {
    /// The axis along which neighbouring threads lie.
    X,
    /// The second axis.
    Y,
    /// The third axis.
    Z,
}

/// A reduction of 32-bit words that a GPU may have as one instruction.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum WordReduction {
    /// Wrapping sum.
    Add,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Signed minimum.
    SignedMin,
    /// Signed maximum.
    SignedMax,
    /// Unsigned minimum.
    UnsignedMin,
    /// Unsigned maximum.
    UnsignedMax,
}

/// What a reducing barrier makes of its threads' predicates.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Vote {
    /// 1 if all are true.
    All,
    /// 1 if any is true.
    Any,
    /// How many are true.
    Count,
}

/// The threads that meet at a hardware barrier.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Attendance {
    /// Every thread of the team that has not exited.
    Team,
    /// This many threads, which make up whole warps.
    Warps(u32),
}

/// 0, since no clock runs that long. Compilers can neither see that, nor compute it ahead.
#[cfg(feature = "openmp")]
#[inline(always)]
pub(crate) fn opaque_zero() -> u32 {
    (cycles() == u64::MAX).into()
}
