//! Team-shared memory and the heap.

#[cfg(feature = "openmp")]
pub mod heap;
mod shared;
