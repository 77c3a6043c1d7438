//! Keeps together the lanes of a warp that run tasks.
//!
//! A warp runs one branch at a time, and lanes that can diverge for good drift apart over tasks that
//! wait. So a lane that wants a task first waits for those that are busy with one, which costs the
//! warp nothing. Then all take their next together.

use crate::arch::{self, INDEPENDENT_LANES};
use crate::mapping::{MAX_WARPS, lane_id, warp_id, warp_size};
use crate::shared;
use crate::sync::{Atomic, Ordering::Relaxed, scope::Team};
use crate::warp::{Group, LaneMask};

/// A busy lane may be waiting for a task that only these can run, so they look only so many times.
const PATIENCE: u32 = 32;
const PAUSE: u32 = 16;

#[repr(C)]
struct Roll {
    /// The low half has the lanes that have signed in, and the high half those that are leaving.
    lanes: Atomic<u64, Team>,
    /// The lanes that are in a wait, or in a task that they took there.
    expected: Atomic<u32, Team>,
}

#[inline(always)]
fn roll() -> &'static Roll {
    let rolls = shared!([Roll; MAX_WARPS as usize]).cast::<Roll>();
    // SAFETY: each warp has one, and after `prepare` all access is atomic.
    unsafe { &*rolls.add(warp_id() as usize) }
}

/// # Safety
/// As for [`super::prepare`].
#[inline(always)]
pub(super) unsafe fn prepare() {
    if INDEPENDENT_LANES && lane_id() == 0 {
        // SAFETY: the caller vouches that nothing races.
        unsafe {
            roll().lanes.as_ptr().write(0);
            roll().expected.as_ptr().write(0);
        }
    }
}

/// Runs `wait`. If `takes_tasks`, the other lanes expect this one in [`together`] meanwhile.
#[inline(always)]
pub fn expected_during<T>(takes_tasks: bool, wait: impl FnOnce() -> T) -> T {
    let own = || 1 << lane_id();
    let is_outermost =
        INDEPENDENT_LANES && takes_tasks && roll().expected.fetch_or(own(), Relaxed) & own() == 0;
    let result = wait();
    if is_outermost {
        roll().expected.fetch_and(!own(), Relaxed);
    }
    result
}

/// Calls `choose` together with the other lanes that want a task, and returns with them.
#[inline(always)]
pub fn together<T>(choose: impl FnOnce() -> T) -> T {
    let mut lanes = Group::here();
    if INDEPENDENT_LANES && lanes.size() != warp_size() {
        lanes = muster(lanes);
    }
    let choice = choose();
    // UNTESTED(Barrier): it joins the lanes again, as the simulator does anyway.
    lanes.sync();
    choice
}

#[inline(always)]
fn muster(here: Group) -> Group {
    let (roll, mut leaving) = (roll(), 0);
    if here.is_leader() {
        roll.lanes.fetch_or(here.mask().bits(), Relaxed);
        let mut looks = 0;
        while leaving >> lane_id() & 1 == 0 {
            let lanes = roll.lanes.load(Relaxed);
            leaving = (lanes >> 32) as u32;
            let is_full = roll.expected.load(Relaxed) & !(lanes as u32) == 0;
            if leaving == 0 && (is_full || looks >= PATIENCE) {
                _ = roll.lanes.compare_exchange(lanes, lanes << 32, Relaxed);
            } else if leaving >> lane_id() & 1 == 0 {
                arch::pause_for(PAUSE);
                looks += 1;
            }
        }
    }
    // SAFETY: the high half stays as it is until all of its lanes have read it.
    let lanes = unsafe { Group::new(LaneMask::from_bits(here.broadcast(leaving).into())) };
    lanes.sync();
    if lanes.is_leader() {
        roll.lanes.fetch_and(u32::MAX.into(), Relaxed);
    }
    // UNTESTED(Barrier): it joins the lanes again, as the simulator does anyway.
    lanes.sync();
    lanes
}
