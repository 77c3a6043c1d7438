//! Team-shared memory and the heap.

#[cfg_attr(not(feature = "openmp"), allow(dead_code))]
pub mod heap;
mod shared;
