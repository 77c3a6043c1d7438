//! Atomics and fences that name the threads they synchronise with, and a mutex.

/// Evaluates `$body` with `$name` bound to LLVM's name for an ordering, as a constant.
macro_rules! with_ordering {
    ($order:expr, $name:ident => $body:expr) => {
        with_ordering!($order, $name => $body; Relaxed c"monotonic", Acquire c"acquire", Release c"release", AcqRel c"acq_rel")
    };
    ($order:expr, $name:ident => $body:expr; $($variant:ident $text:literal),*) => {
        match $order {
            $(Ordering::$variant => {
                let $name = $text.as_ptr();
                $body
            })*
            // Any ordering that the instruction lacks is strengthened.
            _ => {
                let $name = c"seq_cst".as_ptr();
                $body
            }
        }
    };
}

mod aggregated;
#[cfg(feature = "openmp")]
mod agreed;
mod atomic;
#[cfg_attr(not(feature = "openmp"), allow(dead_code))]
mod lock;
mod mutex;
#[cfg(feature = "openmp")]
pub(crate) mod relay;
mod scalar;
pub mod scope;

pub use aggregated::Aggregated;
#[cfg(feature = "openmp")]
pub(crate) use agreed::Agreed;
pub use atomic::Atomic;
pub use core::sync::atomic::Ordering;
pub(crate) use lock::Lock;
pub use mutex::Mutex;
pub use scalar::{Integer, Scalar};

use crate::arch::{self, markers};
use scope::Scope;

/// Orders this thread's memory accesses, as the threads of scope `S` see them.
/// A relaxed fence does nothing.
#[inline(always)]
pub fn fence<S: Scope>(order: Ordering) {
    if !matches!(order, Ordering::Relaxed) {
        if cfg!(feature = "openmp") {
            arch::keep_synchronisation();
        }
        // SAFETY: the names are constants.
        unsafe {
            with_ordering!(order, order => markers::fence(order, S::NAME.as_ptr());
                Acquire c"acquire", Release c"release", AcqRel c"acq_rel");
        }
    }
}
