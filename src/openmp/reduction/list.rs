//! The reduction of a list over a team. A list can only be combined in place, and in any order.

use super::exchange::{self, Request, SCRATCH_THREADS, SCRATCH_WORDS};
use crate::arch;
use crate::barrier::Members;
use crate::mapping::{MAX_WARPS, lane_of, lanes_among, warp_of, warp_size, warps_for};
use crate::openmp::{cancel, composite};
use core::ffi::c_void;

/// An array of pointers to a thread's private copies.
pub type Items = *mut c_void;
/// Passes each piece of the items through [`exchange`], with `request`. Then `action` says what
/// becomes of the pieces that it got back.
pub type ExchangeFn = unsafe extern "C" fn(Items, lane: i16, request: i16, action: i16);
/// Moves lane 0 of each warp to the first threads, with two barriers for every four bytes.
pub type GatherFn = unsafe extern "C" fn(Items, warps: u32);

/// Each step of a fold is a copy of the callback, which is worth it only for lists this short.
const UNROLLED_BYTES: usize = 64;

/// The same members, in a form from which LLVM computes nothing ahead of the loop over a team's
/// chunks. That loop reduces once, and the registers would be taken during the user's own.
#[inline(always)]
fn unhoistable(members: Members) -> Members {
    let zero = arch::opaque_zero();
    // SAFETY: these are the same threads.
    unsafe {
        Members::new(
            members.extent(),
            members.size() + zero,
            members.rank() + zero,
        )
    }
}

/// A thread's private copies, `size` bytes in all.
pub struct List {
    pub items: Items,
    pub size: usize,
    pub exchange: ExchangeFn,
    pub gather: GatherFn,
}

/// What the exchange callback does with what it gets back.
enum Then {
    CombineIf(bool),
    Replace,
}

impl List {
    /// Combines the lists of the innermost region's threads. Returns true where the result is.
    ///
    /// # Safety
    /// Those threads all make this call, with the compiler's callbacks for the items.
    #[inline(always)]
    pub unsafe fn reduce_region(mut self) -> bool {
        let members = match cancel::all_present() {
            Ok(Some(members)) => members,
            alone_or_cancelled => return alone_or_cancelled.is_ok(),
        };
        let folders = if composite::applies() {
            unhoistable(members)
        } else {
            members
        };
        self.fold(folders, folders.size());
        members.rank() == 0
    }

    /// Combines the lists of the first `holders` members in thread 0. All members make this call.
    #[inline(always)]
    pub(super) fn fold(&mut self, members: Members, holders: u32) {
        let rank = members.rank();
        if self.rake(members, holders) {
            if rank < warp_size() {
                self.fold_lanes(rank, warp_size());
            }
            return members.wait();
        }
        if rank < holders {
            self.fold_lanes(rank, lanes_among(holders, rank));
        }
        if holders > warp_size() {
            let warps = warps_for(holders);
            self.gather(members, warps);
            if rank < warps {
                self.fold_few_lanes(rank, warps);
            }
        }
        members.wait();
    }

    /// Has the whole first warp combine the other warps' lists with its own, which spares those all
    /// shuffles. Returns false if they do not fit in the scratch memory, or there is no whole warp.
    #[inline(always)]
    fn rake(&mut self, members: Members, holders: u32) -> bool {
        if self.size > UNROLLED_BYTES || members.size() > SCRATCH_THREADS || holders < warp_size() {
            return false;
        }
        self.exchange(Request::Count, Then::CombineIf(false));
        let (words, rank) = (exchange::counted(), members.rank());
        if holders * words > SCRATCH_WORDS + warp_size() * words {
            return false;
        }
        let place = |rank| (rank - warp_size()) * words;
        if (warp_size()..holders).contains(&rank) {
            self.exchange(Request::Write(place(rank)), Then::CombineIf(false));
        }
        members.wait();
        if rank < warp_size() {
            for warp in 1..SCRATCH_THREADS / warp_size() {
                let other = rank + warp * warp_size();
                if other < holders {
                    self.exchange(Request::Read(place(other)), Then::CombineIf(true));
                }
            }
        }
        true
    }

    /// Leaves in lane 0 the combination of the warp's first `lanes` lanes, which all make this call.
    #[inline(always)]
    fn fold_lanes(&mut self, rank: u32, lanes: u32) {
        if lanes != warp_size() || self.size > UNROLLED_BYTES {
            return self.fold_few_lanes(rank, lanes);
        }
        for step in (0..6).rev().filter(|step| 1 << step < warp_size()) {
            self.exchange(Request::Halve(1 << step), Then::CombineIf(true));
        }
    }

    /// The same, as a loop.
    #[inline(always)]
    fn fold_few_lanes(&mut self, rank: u32, lanes: u32) {
        let mut holders = lanes;
        while holders > 1 {
            let delta = holders.div_ceil(2);
            let request = Request::Shuffle {
                delta,
                absent_lanes: warp_size() - lanes,
            };
            self.exchange(request, Then::CombineIf(lane_of(rank) + delta < holders));
            holders = delta;
        }
    }

    /// How many lists fit in the scratch memory. A piece may be one byte, and takes a whole word.
    #[inline(always)]
    pub(super) fn slots(&self) -> u32 {
        (SCRATCH_WORDS as usize / self.size.max(1)).min(MAX_WARPS as usize) as u32
    }

    /// Gives the thread of rank `w` the list of lane 0 of warp `w`, for each `w` below `warps`.
    #[inline(always)]
    fn gather(&mut self, members: Members, warps: u32) {
        let (slots, words, rank) = (self.slots(), self.size as u32, members.rank());
        if slots == 0 {
            // SAFETY: the callback belongs to these items, and its barriers are the region's.
            return unsafe { (self.gather)(self.items, warps) };
        }
        // Thread 0 already holds the first warp's list.
        let mut first = 1;
        loop {
            let slot = warp_of(rank).wrapping_sub(first);
            if lane_of(rank) == 0 && warp_of(rank) < warps && slot < slots {
                self.exchange(Request::Write(slot * words), Then::CombineIf(false));
            }
            members.wait();
            let slot = rank.wrapping_sub(first);
            if rank < warps && slot < slots {
                self.exchange(Request::Read(slot * words), Then::Replace);
            }
            first += slots;
            if first >= MAX_WARPS || first >= warps {
                return;
            }
            members.wait();
        }
    }

    #[inline(always)]
    fn exchange(&self, request: Request, then: Then) {
        // Action 2 combines in even lanes, and action 1 replaces in lanes at or above the request.
        let (lane, action) = match then {
            Then::CombineIf(condition) => ((!condition).into(), 2),
            Then::Replace => (i16::MAX, 1),
        };
        // SAFETY: the callback belongs to these items.
        unsafe { (self.exchange)(self.items, lane, request.begin(), action) }
    }
}
