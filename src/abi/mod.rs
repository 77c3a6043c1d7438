//! The exported symbols, each a few lines over the layers above.
//!
//! Their safety conditions are the compilers' calling protocols and the OpenMP standard.

#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

/// Exports functions under their own names, with a prefix.
macro_rules! export {
    ($prefix:literal; $($(#[$attribute:meta])* fn $name:ident($($arguments:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$attribute])*
        #[unsafe(export_name = concat!($prefix, stringify!($name)))]
        unsafe extern "C" fn $name($($arguments)*) $(-> $result)? $body
    )*};
}

mod c;
#[cfg(all(gpu, feature = "gcc"))]
mod gomp;
mod gpu;
#[cfg(feature = "openmp")]
mod kmpc;
#[cfg(feature = "openmp")]
mod libc;
#[cfg(feature = "openmp")]
mod omp;
#[cfg(feature = "openmp")]
mod ompx;

use crate::arch::Axis;
use crate::warp::{Group, LaneMask};

#[inline(always)]
fn axis(dimension: i32) -> Axis {
    match dimension {
        0 => Axis::X,
        1 => Axis::Y,
        _ => Axis::Z,
    }
}

#[inline(always)]
unsafe fn group(mask: u64) -> Group {
    Group::new(LaneMask::from_bits(mask))
}

/// A C array, whose address may be null if it has no items.
#[cfg(feature = "openmp")]
#[inline(always)]
unsafe fn list<'a, T>(count: impl TryInto<usize>, items: *const T) -> &'a [T] {
    match count.try_into() {
        Ok(count @ 1..) => core::slice::from_raw_parts(items, count),
        _ => &[],
    }
}

/// The compiler's description of a source location.
#[cfg(feature = "openmp")]
type Location = *const crate::openmp::environment::Source;

#[cfg(all(gpu, feature = "openmp"))]
#[panic_handler]
fn stop(_: &core::panic::PanicInfo<'_>) -> ! {
    crate::arch::trap()
}
