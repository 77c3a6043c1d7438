//! Brings the lanes of a warp that look for work back together.
//!
//! Lanes that can diverge for good drift apart over tasks that wait, and a warp runs one branch at
//! a time. So they sign in, let the others have a turn, and go on with all that have signed in.

use crate::arch::{self, INDEPENDENT_LANES};
use crate::mapping::{MAX_WARPS, lane_id, warp_id, warp_size};
use crate::shared;
use crate::sync::{Atomic, Ordering::Relaxed, scope::Team};
use crate::warp::{Group, LaneMask};

/// The low half of a roll has the lanes that have signed in, and the high half those that are off.
const LEAVING: u32 = 32;

#[inline(always)]
fn roll(warp: u32) -> &'static Atomic<u64, Team> {
    let rolls = shared!([u64; MAX_WARPS as usize]).cast::<u64>();
    // SAFETY: each warp has one, and after `prepare` all access is atomic.
    unsafe { Atomic::from_ptr(rolls.add(warp as usize)) }
}

/// # Safety
/// As for [`super::prepare`].
#[inline(always)]
pub(super) unsafe fn prepare() {
    if INDEPENDENT_LANES && lane_id() == 0 {
        // SAFETY: the caller vouches that nothing races.
        unsafe { roll(warp_id()).as_ptr().write(0) };
    }
}

/// Calls `choose` together with the other lanes that are about to, and returns with them.
#[inline(always)]
pub fn together<T>(choose: impl FnOnce() -> T) -> T {
    let mut lanes = Group::here();
    if INDEPENDENT_LANES && lanes.size() != warp_size() && option_env!("NO_MUSTER").is_none() {
        lanes = muster(lanes);
    }
    let choice = choose();
    lanes.sync();
    choice
}

#[inline(always)]
fn muster(here: Group) -> Group {
    let roll = roll(warp_id());
    if here.is_leader() {
        roll.fetch_or(here.mask().bits(), Relaxed);
    }
    here.sync();
    let leaving = loop {
        arch::pause();
        let mut word = roll.load(Relaxed);
        if word >> LEAVING == 0 && here.is_leader() {
            let closed = word << LEAVING;
            word = roll
                .compare_exchange(word, closed, Relaxed)
                .map_or_else(|found| found, |_| closed);
        }
        let leaving = LaneMask::from_bits(here.broadcast(word) >> LEAVING);
        if leaving.contains(lane_id()) {
            break leaving;
        }
    };
    // SAFETY: the high half stays as it is until all of its lanes have read it.
    let lanes = unsafe { Group::new(leaving) };
    lanes.sync();
    if lanes.is_leader() {
        roll.fetch_and(u32::MAX.into(), Relaxed);
    }
    lanes.sync();
    lanes
}
