//! A barrier in one word of shared memory, at which each warp arrives once.
//!
//! The last warp to arrive opens it by flipping the phase. That same store publishes the votes and
//! clears the counts, so the word is ready for any number of warps next time.

use crate::sync::{Atomic, Ordering, fence, scope};
use crate::{arch, shared, warp::Group};

const ARRIVALS: u32 = 0x3f;
const VOTES_SHIFT: u32 = 6;
const RESULT_SHIFT: u32 = 17;
const VOTES: u32 = 0x7ff;
const PHASE: u32 = 1 << 31;

#[inline(always)]
fn word() -> *mut u32 {
    shared!(u32)
}

/// # Safety
/// Nobody else is using the barrier.
#[inline(always)]
pub unsafe fn reset() {
    // SAFETY: the caller vouches that nothing races.
    unsafe { word().write(0) }
}

/// Counts `warp` and its `votes` in. If `wait` is set, waits for all `warps` and returns the sum
/// of their votes.
///
/// # Safety
/// The barrier has been reset, and exactly `warps` warps make this call for each phase.
#[inline]
pub unsafe fn meet(warp: Group, warps: u32, votes: u32, wait: bool) -> u32 {
    // SAFETY: after the reset, all access is atomic.
    let word = unsafe { Atomic::<u32, scope::Team>::from_ptr(word()) };
    let mut state = 0;
    warp.sync();
    if warp.is_leader() {
        let arrival = 1 + (votes << VOTES_SHIFT);
        state = word.fetch_add(arrival, Ordering::Release) + arrival;
        let opened = !state & PHASE;
        if state & ARRIVALS == warps {
            fence::<scope::Team>(Ordering::AcqRel);
            state = opened | (state >> VOTES_SHIFT & VOTES) << RESULT_SHIFT;
            word.store(state, Ordering::Relaxed);
        }
        while wait && state & PHASE != opened {
            arch::pause();
            state = word.load(Ordering::Acquire);
        }
    }
    warp.sync();
    warp.broadcast(state) >> RESULT_SHIFT & VOTES
}
