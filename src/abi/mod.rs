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

mod kmpc;
mod libc;
mod omp;
mod ompx;

/// The compiler's description of a source location.
type Location = *const crate::openmp::environment::Source;

#[cfg(gpu)]
#[panic_handler]
fn stop(_: &core::panic::PanicInfo<'_>) -> ! {
    crate::arch::trap()
}
