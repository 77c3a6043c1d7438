//! A barrier in two halves: a count in shared memory, to which each warp adds once in each round.

use super::Team;
use crate::sync::{Atomic, Ordering, scope};
use crate::{arch, shared};
use core::marker::PhantomData;

/// This thread has [arrived](Team::arrive) at a barrier, and has yet to wait there. Dropping it
/// waits too.
#[derive(Debug)]
#[must_use = "it waits when it is dropped"]
pub struct Arrival<'t> {
    awaited: u32,
    team: PhantomData<&'t mut *const ()>,
}

#[inline(always)]
fn arrivals() -> &'static Atomic<u32, scope::Team> {
    // SAFETY: all access is atomic.
    unsafe { Atomic::from_ptr(shared!(u32)) }
}

impl Team<'_> {
    /// The first half of a barrier, which lets a thread do other work while the rest catch up. A
    /// kernel's first call is also a whole barrier.
    ///
    /// Until the second half, the team has no other collective.
    #[inline(always)]
    #[track_caller]
    pub fn arrive(&mut self) -> Arrival<'_> {
        if self.arrivals.is_none() {
            if self.rank() == 0 {
                arrivals().store(0, Ordering::Relaxed);
            }
            self.members.wait();
        }
        let warp = self.warp();
        warp.sync();
        if warp.is_leader() {
            arrivals().fetch_add(1, Ordering::Release);
        }
        let awaited = (self.arrivals.unwrap_or(0)).wrapping_add(self.members.warp_count());
        self.arrivals = Some(awaited);
        Arrival {
            awaited,
            team: PhantomData,
        }
    }
}

impl Arrival<'_> {
    /// Waits until all members have arrived, and sees what they wrote before they did.
    #[inline(always)]
    pub fn wait(self) {}
}

impl Drop for Arrival<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // A warp that is through may have arrived again, and the count wraps.
        while (arrivals()
            .load(Ordering::Acquire)
            .wrapping_sub(self.awaited))
        .cast_signed()
            < 0
        {
            arch::pause();
        }
        arch::reconverge();
    }
}
