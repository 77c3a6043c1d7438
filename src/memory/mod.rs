//! Team-shared memory and the heap.

#[cfg(all(gpu, feature = "alloc", not(feature = "openmp")))]
mod allocator;
#[cfg_attr(not(feature = "openmp"), allow(dead_code))]
pub mod heap;
mod shared;
