//! Checked builds verify that all members of a team are at the same call.

use crate::barrier::{Extent, Members};
use crate::shared;
use crate::sync::{Atomic, Ordering::Relaxed, scope::Team};
use crate::warp::{Group, fingerprint};
use core::panic::Location;

/// With debug assertions, panics unless all members are at the caller's call.
#[inline(always)]
#[track_caller]
pub fn check(members: Members) {
    if !cfg!(debug_assertions) {
        return;
    }
    // Each extent has its own copy, so that a kernel carries only the barriers that it uses.
    if members.extent() == Extent::First {
        roll_call::<true>(members.size(), members.rank());
    } else {
        roll_call::<false>(members.size(), members.rank());
    }
}

/// Threads that are at other collectives take part too, since all start like this. Those that are
/// here set the words themselves: any other may have exited.
#[cold]
#[inline(never)]
#[track_caller]
fn roll_call<const FIRST: bool>(size: u32, rank: u32) {
    let (extent, words) = if FIRST {
        (Extent::First, shared!([u32; 2]))
    } else {
        (Extent::Team, shared!([u32; 2]))
    };
    // SAFETY: these are the caller's members, and all access to the words is atomic.
    let (members, [chosen, present]) = unsafe {
        (
            Members::new(extent, size, rank),
            &*words.cast::<[Atomic<u32, Team>; 2]>(),
        )
    };
    let call = fingerprint(Location::caller());
    chosen.store(call, Relaxed);
    present.store(0, Relaxed);
    members.wait();
    let lanes = Group::here().unchecked();
    let agreeing = lanes.ballot(chosen.load(Relaxed) == call).len();
    if lanes.is_leader() {
        present.fetch_add(agreeing, Relaxed);
    }
    members.wait();
    assert!(
        present.load(Relaxed) == size,
        "not every member of the team has reached this call"
    );
    // UNTESTED(Barrier): it keeps the next check from those atomics, as most collectives would.
    members.wait();
}
