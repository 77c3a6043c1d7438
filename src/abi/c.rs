//! The symbols of `include/gridrt.h`, for other compilers to target.

use crate::arch::Vote;
use crate::barrier::{self, Extent, Members};
use crate::sync::{Atomic, Ordering::Relaxed, scope::Team};
use crate::{arch, mapping, task};
use core::ffi::c_void;

#[inline(always)]
unsafe fn team() -> Members {
    Members::new(Extent::Team, mapping::team_size(), mapping::thread_rank())
}

#[inline(always)]
unsafe fn first(threads: u32) -> Members {
    Members::new(Extent::First, threads, mapping::thread_rank())
}

export! { "gridrt_";
    fn thread_id(dimension: i32) -> u32 { arch::thread_id(super::axis(dimension)) }
    fn team_shape(dimension: i32) -> u32 { arch::team_size(super::axis(dimension)) }
    fn team_id(dimension: i32) -> u32 { arch::team_id(super::axis(dimension)) }
    fn grid_shape(dimension: i32) -> u32 { arch::grid_size(super::axis(dimension)) }
    fn thread_rank() -> u32 { mapping::thread_rank() }
    fn team_size() -> u32 { mapping::team_size() }
    fn team_rank() -> u32 { mapping::team_rank() }
    fn team_count() -> u32 { mapping::team_count() }
    fn lane_id() -> u32 { mapping::lane_id() }
    fn warp_size() -> u32 { mapping::warp_size() }
    fn warp_id() -> u32 { mapping::warp_id() }
    fn warp_count() -> u32 { mapping::warp_count() }

    fn barrier() { team().wait() }
    fn barrier_and(predicate: i32) -> u32 { team().vote(Vote::All, predicate != 0) }
    fn barrier_or(predicate: i32) -> u32 { team().vote(Vote::Any, predicate != 0) }
    fn barrier_count(predicate: i32) -> u32 { team().vote(Vote::Count, predicate != 0) }

    fn barrier_prepare() { barrier::prepare_together(team()) }
    fn barrier_first(threads: u32) { first(threads).wait() }
    fn barrier_arrive(threads: u32) { first(threads).arrive() }

    fn task_barrier(count: &Atomic<u32, Team>, drain: unsafe extern "C" fn(*mut c_void), context: *mut c_void) {
        task::drain_at_barrier(team(), || count.load(Relaxed) != 0, || drain(context));
    }
}
