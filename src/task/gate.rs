//! A place where threads count in and then poll, so that they can do other things meanwhile, and
//! can give up. A thread in a hardware barrier can do neither.

use crate::arch::INDEPENDENT_LANES;
use crate::barrier::Members;
use crate::sync::{Atomic, Ordering::*, scope::Team};
use crate::warp::Group;

/// The bit of the word that flips each time the gate opens. The rest counts arrivals.
const PHASE: u32 = 1 << 31;

/// A word in shared memory.
#[derive(Clone, Copy)]
pub struct Gate(&'static Atomic<u32, Team>);

/// The phase in which a thread counted in.
#[derive(Clone, Copy)]
pub struct Ticket(u32);

impl Gate {
    /// # Safety
    /// The word is this gate's alone, and is [`reset`](Self::reset) before it is used.
    #[inline(always)]
    pub unsafe fn at(word: *mut u32) -> Self {
        // SAFETY: the caller vouches for the word.
        Self(unsafe { Atomic::from_ptr(word) })
    }

    /// # Safety
    /// Nobody is at the gate, and this is ordered before the next arrival.
    #[inline(always)]
    pub unsafe fn reset(self) {
        // SAFETY: the caller vouches that nothing races.
        unsafe { self.0.as_ptr().write(0) }
    }

    /// Counts this thread in.
    #[inline(always)]
    pub fn arrive(self, members: Members) -> Ticket {
        let lanes = Group::here();
        // A lockstep wave counts whole, as at a hardware barrier. Its other lanes may be about to
        // trap, and cannot until these have passed.
        let count = if INDEPENDENT_LANES {
            lanes
        } else {
            members.warp()
        }
        .size();
        lanes.sync();
        let word = if lanes.is_leader() {
            self.0.fetch_add(count, Release)
        } else {
            0
        };
        Ticket(lanes.broadcast(word) & PHASE)
    }

    /// Whether the gate has opened for `ticket`. If all members have come and `may_open`, this
    /// opens it, and one thread calls `on_opening` first. Those who pass see each other's writes.
    #[inline(always)]
    pub fn has_opened(
        self,
        ticket: Ticket,
        members: Members,
        may_open: impl FnOnce() -> bool,
        on_opening: impl FnOnce(),
    ) -> bool {
        let word = self.0.load(Acquire);
        if word == ticket.0 | members.size()
            && may_open()
            && Group::here().is_leader()
            && self.0.compare_exchange(word, ticket.0, Relaxed).is_ok()
        {
            on_opening();
            self.0.store(ticket.0 ^ PHASE, Release);
        }
        // The opener too sees it only on its next look, which keeps lockstep lanes together.
        word & PHASE != ticket.0
    }

    /// Waits until all members have come and `may_open`, unless `is_cancelled` first. Returns
    /// whether it opened. After a wait that did not, the gate must be reset.
    #[inline(always)]
    pub fn pass(
        self,
        members: Members,
        is_cancelled: impl Fn() -> bool,
        may_open: impl Fn() -> bool,
        on_opening: impl Fn(),
        help: impl FnMut() -> bool,
    ) -> bool {
        if is_cancelled() {
            return false;
        }
        let (ticket, mut has_opened) = (self.arrive(members), false);
        let is_over = || {
            // A thread that has passed may already have cancelled, so the gate is asked last.
            let is_cancelled = is_cancelled();
            has_opened = self.has_opened(ticket, members, &may_open, &on_opening);
            has_opened || is_cancelled
        };
        super::help_until(is_over, help);
        has_opened
    }
}
