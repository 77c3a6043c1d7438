//! Where a thread is in the nest of parallel regions.
//!
//! Only the outermost region of a nest may have more than one thread. The team's variables describe
//! that region, and each thread counts the one-thread regions that it opens below it.

use super::environment::Mode;
use crate::arch::{self, Axis};
use crate::barrier::{Extent, Members};
use crate::mapping::{generic, lane_of};

/// The size of a region that has every thread of the team. Unlike the number, it is a constant.
pub(super) const WHOLE_TEAM: u32 = 0;

team_state! {
    pub(super) mode: Mode;
    /// 1 in the team's region, and otherwise 0. Workers are always in that region, so the main
    /// thread sets this only for one that it keeps to itself.
    pub(super) team_level: u32;
    /// The number of threads in that region. In an SPMD kernel it is 1 at level 0, and otherwise
    /// `WHOLE_TEAM` or the request, which is often a constant and may be above the team's size.
    /// In a generic kernel it holds only for workers.
    pub(super) team_region_size: u32;
    /// The regions that a thread has opened inside the team's.
    pub(super) depth: [u16];
}

/// The hardware's number for this thread. OpenMP's teams are one-dimensional.
#[inline(always)]
pub fn thread() -> u32 {
    arch::thread_id(Axis::X)
}

/// The number of threads that the team was launched with.
#[inline(always)]
pub fn launched_threads() -> u32 {
    arch::team_size(Axis::X)
}

#[inline(always)]
pub fn team_number() -> u32 {
    arch::team_id(Axis::X)
}

#[inline(always)]
pub fn team_count() -> u32 {
    arch::grid_size(Axis::X)
}

#[inline(always)]
pub fn is_spmd() -> bool {
    mode().get().contains(Mode::SPMD)
}

/// Whether this is the main thread of a generic kernel.
#[inline(always)]
pub(super) fn is_main_thread() -> bool {
    !is_spmd() && generic::is_main_thread()
}

/// Whether this thread is in the team's region.
#[inline(always)]
fn is_in_team_region() -> bool {
    !is_spmd() && !generic::is_main_thread() || team_level().get() != 0
}

#[inline(always)]
pub(super) fn is_replicated() -> bool {
    mode().get().is_replicated()
}

/// The most threads that a region can have.
#[inline(always)]
pub fn thread_limit() -> u32 {
    thread_limit_in(mode().get())
}

#[inline(always)]
pub(super) fn thread_limit_in(mode: Mode) -> u32 {
    if mode.contains(Mode::SPMD) {
        launched_threads()
    } else {
        generic::worker_count().max(1)
    }
}

/// The threads of the team's region, unless it was opened with only one.
#[inline(always)]
fn team_region() -> Option<Members> {
    if is_main_thread() {
        return None;
    }
    let (extent, size) = match team_region_size().get() {
        1 => return None,
        WHOLE_TEAM => (Extent::AlignedTeam, launched_threads()),
        size if is_spmd() => {
            // For most constants the first test is all that is left, and barriers need none.
            let extent = match (lane_of(size) == 0, size >= launched_threads()) {
                (true, _) | (_, true) if arch::WARPS_CAN_MEET => Extent::Warps,
                (_, true) => Extent::AlignedTeam,
                _ => Extent::First,
            };
            (extent, size.min(launched_threads()))
        }
        size => (Extent::First, size),
    };
    // SAFETY: these threads are in the region, and OpenMP has them meet the same barriers.
    Some(unsafe { Members::new(extent, size, thread()) })
}

/// The threads of this thread's innermost region, unless it was opened with only one.
#[inline(always)]
pub fn members() -> Option<Members> {
    team_region().filter(|_| depth().mine().get() == 0)
}

/// Whether this thread's innermost region has all threads of an SPMD kernel.
#[inline(always)]
pub(super) fn is_whole_team() -> bool {
    members().is_some_and(|members| members.size() == launched_threads())
}

#[inline(always)]
pub fn thread_number() -> u32 {
    members().map_or(0, Members::rank)
}

#[inline(always)]
pub fn thread_count() -> u32 {
    members().map_or(1, Members::size)
}

#[inline(always)]
pub fn level() -> u32 {
    u32::from(is_in_team_region()) + u32::from(depth().mine().get())
}

/// Whether some enclosing region has more than one thread.
#[inline(always)]
pub fn is_active() -> bool {
    team_region().is_some_and(|members| members.size() > 1)
}

/// This thread's ancestor at a level, as its thread number and the size of its region.
#[inline(always)]
pub fn ancestor(at: i32) -> Option<(u32, u32)> {
    let at = u32::try_from(at).ok().filter(|&at| at <= level())?;
    let members = team_region().filter(|_| at == is_in_team_region().into());
    Some(members.map_or((0, 1), |members| (members.rank(), members.size())))
}
