//! What the compiler and the host library tell a kernel.

use crate::sync::{Atomic, scope::Device};
use bitflags::bitflags;
use core::{
    cell::UnsafeCell,
    ffi::{c_char, c_void},
    mem::offset_of,
};
use static_assertions::const_assert_eq;

bitflags! {
    /// How a kernel's threads share its serial code.
    #[derive(Clone, Copy, Eq, PartialEq)]
    #[repr(transparent)]
    pub struct Mode: u8 {
        /// It was compiled for one main thread.
        const GENERIC = 1;
        /// All threads run it. With `GENERIC`, LLVM has guarded its stores so that they can.
        const SPMD = 2;
    }
}

impl Mode {
    /// Whether every thread runs the serial code with its own copy of that code's variables.
    #[inline(always)]
    pub fn is_replicated(self) -> bool {
        self & (Self::SPMD | Self::GENERIC) == Self::SPMD
    }
}

bitflags! {
    /// The debug switches. One is on if both the compiler's flag and the host's variable have it.
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub struct Debug: u32 {
        const ASSERTIONS = 1;
        const TRACING = 2;
        const COMMON_ISSUES = 4;
    }
}

/// A place in the source.
#[repr(C)]
pub struct Source {
    _flags: [i32; 4],
    /// `;file;function;line;column;;`
    pub text: *const c_char,
}

/// The constant that the compiler emits for each kernel.
#[repr(C)]
pub struct Kernel {
    /// False once LLVM has built a worker loop into the kernel.
    pub needs_worker_loop: u8,
    /// False once LLVM has seen that no region is inside another.
    pub may_nest: u8,
    pub mode: Mode,
    _limits: [i32; 4],
    /// The size of a record of its reduction across teams, or 0.
    pub record_size: u32,
    pub record_count: u32,
    _source: [*const c_void; 2],
}

/// What the host makes for each launch of a kernel with a reduction across teams.
#[repr(C)]
pub struct Launch {
    pub teams_filed: Atomic<u32, Device>,
    /// 0 until team 0 has looked for more records.
    pub spare_area: Atomic<u32, Device>,
    pub records: *mut c_void,
}

/// What the host writes when it loads the image.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Image {
    pub debug: Debug,
    pub device_count: u32,
    pub device_number: u32,
    pub dynamic_shared_bytes: u32,
    pub clock_hz: u64,
    /// Pairs of a function's host and device address.
    pub indirect_functions: *const [*mut c_void; 2],
    pub indirect_function_count: u64,
    pub resident_warps: u64,
}

const_assert_eq!(size_of::<Source>(), 24);
const_assert_eq!(size_of::<Kernel>(), 48);
const_assert_eq!(offset_of!(Kernel, mode), 2);
const_assert_eq!(offset_of!(Kernel, record_size), 20);
const_assert_eq!(size_of::<Launch>(), 16);
const_assert_eq!(offset_of!(Launch, records), 8);
const_assert_eq!(size_of::<Image>(), 48);
const_assert_eq!(offset_of!(Image, clock_hz), 16);

#[repr(transparent)]
struct HostWritten(UnsafeCell<Image>);

// SAFETY: the host writes it before any kernel runs, and kernels only read.
unsafe impl Sync for HostWritten {}

#[unsafe(export_name = "__omp_rtl_device_environment")]
// SAFETY: all zeroes is a valid `Image`.
static IMAGE: HostWritten = HostWritten(UnsafeCell::new(unsafe { core::mem::zeroed() }));

#[inline(always)]
pub fn image() -> &'static Image {
    // SAFETY: it does not change while a kernel runs.
    unsafe { &*IMAGE.0.get() }
}

#[inline(always)]
pub fn is_only_this_device(devices: &[i32]) -> bool {
    devices
        .iter()
        .all(|&device| device as u32 == image().device_number)
}

/// The device's version of a function whose host address is given, or else that address.
#[inline]
pub fn device_function(function: *mut c_void) -> *mut c_void {
    let Image {
        indirect_functions,
        indirect_function_count,
        ..
    } = *image();
    if indirect_functions.is_null() {
        return function;
    }
    // SAFETY: the host wrote that many pairs, sorted by host address.
    let pairs = unsafe {
        core::slice::from_raw_parts(indirect_functions, indirect_function_count as usize)
    };
    let found = pairs.binary_search_by_key(&function, |&[host, _]| host);
    found
        .ok()
        .and_then(|index| pairs.get(index))
        .map_or(function, |&[_, device]| device)
}

/// What `-fopenmp-target-debug` set. The compiler's own definition replaces this one.
#[unsafe(export_name = "__omp_rtl_debug_kind")]
static COMPILED_DEBUG: u32 = 0;

/// Whether a debug switch is on. Without the compiler's flag this folds to false.
#[inline(always)]
pub fn is_debugging(switch: Debug) -> bool {
    // SAFETY: the link step makes this a plain load, once rustc can no longer fold it.
    let compiled = unsafe { crate::arch::markers::overridable(&raw const COMPILED_DEBUG) };
    Debug::from_bits_retain(compiled).contains(switch) && image().debug.contains(switch)
}
