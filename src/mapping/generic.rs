//! The roles in OpenMP's generic mode, whose teams are one-dimensional: the main thread runs the
//! serial code in a warp of its own, and hands parallel regions to the workers.

use super::{Axis, lane_of, warp_size};
use crate::arch;

/// The rank of the main thread: lane 0 of the last warp.
#[inline(always)]
pub fn main_thread() -> u32 {
    let last = arch::team_size(Axis::X) - 1;
    last - lane_of(last)
}

/// The number of workers, which are the threads of the lowest ranks. It may be 0.
#[inline(always)]
pub fn worker_count() -> u32 {
    arch::team_size(Axis::X).saturating_sub(warp_size())
}

/// Whether this is the main thread.
#[inline(always)]
pub fn is_main_thread() -> bool {
    arch::thread_id(Axis::X) == main_thread()
}

/// Whether this thread is a worker.
#[inline(always)]
pub fn is_worker() -> bool {
    arch::thread_id(Axis::X) < worker_count()
}
