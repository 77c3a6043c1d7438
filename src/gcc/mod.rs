//! The barriers of GCC's device library, libgomp, whose teams and tasks stay its own.
//!
//! An OpenMP thread is a warp there, and all its lanes run the same code on the same values. So
//! whatever leads to a call into libgomp is decided for the whole warp.

mod records;

pub use records::{Barrier, Team};

use crate::barrier::{Extent, Members};
use crate::mapping::{lane_id, thread_rank, warp_of, warp_size};
use crate::sync::{Ordering::*, fence, scope::Device};
use crate::task;
use core::cell::Cell;

/// In a team's generation word: the region is cancelled.
const CANCELLED: u32 = 4;
/// In the state that libgomp passes after counting a thread in: it came last.
const CAME_LAST: u32 = 1;
/// How many looks at a queue with tasks each thread lets pass after the thread before it.
const STAGGER: u32 = 4;

unsafe extern "C" {
    /// Runs the team's queued tasks until it finds none.
    fn gomp_barrier_handle_tasks(state: u32);
}

/// How a thread comes to a barrier.
#[derive(Clone, Copy)]
pub enum Arrival {
    /// libgomp has done nothing yet. Nobody needs its count, since the hardware counts.
    Fresh,
    /// libgomp has counted the thread in, which gave this state.
    Counted(u32),
}

impl Barrier {
    /// Waits for the team's threads.
    #[inline(always)]
    pub fn wait(&self, arrival: Arrival) {
        self.pass(arrival, Members::wait);
    }

    /// Lets the threads that [`wait`](Self::wait) go on without this one.
    ///
    /// # Safety
    /// This thread does not come to a barrier again before it knows that this one has opened.
    #[inline(always)]
    pub unsafe fn leave(&self) {
        // SAFETY: the members are the first threads, and the caller vouches for the rest.
        self.pass(Arrival::Fresh, |members| unsafe { members.arrive() });
    }

    /// Calls `meet`, and does what libgomp has left to do around it.
    #[inline(always)]
    fn pass(&self, arrival: Arrival, meet: impl FnOnce(Members)) {
        let members = self.members();
        // Before the meeting, no thread can be counting in at the next barrier.
        if matches!(arrival, Arrival::Counted(state) if state & CAME_LAST != 0) {
            self.rearm();
        }
        meet(members);
        // OpenMP's flush. As other teams see it, this orders all of the team's accesses before the
        // meeting ahead of this thread's later ones.
        fence::<Device>(SeqCst);
    }

    #[inline(always)]
    fn members(&self) -> Members {
        let size = self.threads() * warp_size();
        // A team has the first warps, except that any warp can be a nested team of one.
        let rank = thread_rank().min(size - warp_size() + lane_id());
        // SAFETY: libgomp calls for all threads of the team. Whole warps need no preparation on
        // NVIDIA, and a single one does not use the hardware's barrier.
        unsafe { Members::new(Extent::First, size, rank) }
    }
}

impl Team {
    /// Waits for the team's threads and all its tasks. Returns whether the region was cancelled,
    /// which all threads learn at the same meeting.
    ///
    /// Nothing is touched after the last vote, since the primary thread may then free the team.
    #[inline(always)]
    pub fn join(self, arrival: Arrival) -> bool {
        // The last thread to raise one of these words reads it afterwards, so no vote misses it.
        let has_work = || self.has_cancellation() | (self.unfinished_tasks().load(Relaxed) != 0);
        // The first look is taken here, so that its loads overlap with that of the team's size.
        let (found_work, mut was_cancelled) = (Cell::new(has_work()), false);
        let drain = || {
            was_cancelled |= self.drain();
            found_work.set(has_work());
        };
        self.barrier().pass(arrival, |members| {
            task::drain_at_barrier(members, || found_work.get(), drain);
        });
        was_cancelled
    }

    /// Returns whether the region was cancelled. It is a call, so that the barriers without tasks
    /// have fewer registers to save.
    #[inline(never)]
    fn drain(self) -> bool {
        let members = self.barrier().members();
        self.finish_tasks(members);
        self.take_cancellation(members)
    }

    /// Ends the region. In a cancelled one, the first meeting may be with threads that are at an
    /// earlier barrier, and have yet to come here.
    #[inline(always)]
    pub fn join_finally(self) {
        while self.join(Arrival::Fresh) {}
    }

    /// Cancels the region. This thread goes on to its end, and there meets those that wait.
    #[inline(always)]
    pub fn cancel(self) {
        let warp = self.barrier().members().warp();
        // libgomp changes the word's other bits with plain stores, under this lock.
        self.with_task_lock(warp, || {
            self.barrier().generation().fetch_or(CANCELLED, Relaxed);
        });
    }

    /// Runs tasks until none is unfinished, which includes waiting for the events of detached ones.
    #[inline(always)]
    fn finish_tasks(self, members: Members) {
        let warp = members.warp();
        let is_done = || warp.any(self.unfinished_tasks().load(Relaxed) == 0);
        let (turn, mut looks) = (STAGGER * warp_of(members.rank()), 0);
        task::help_until(is_done, || {
            // Threads that spin on libgomp's lock slow its holder, and small tasks are gone before
            // most would get it. So they go in one by one, for as long as tasks stay queued.
            let has_queue = self.queued_tasks().load(Relaxed) != 0;
            looks = if has_queue { turn.min(looks) + 1 } else { 0 };
            let may_help = warp.any(looks > turn && !self.is_task_lock_held());
            if may_help {
                // SAFETY: the whole warp calls it, at a barrier of its current team. The state is
                // that of a thread that did not come last, so the generation's count stays 0.
                unsafe { gomp_barrier_handle_tasks(0) };
            }
            may_help
        });
    }

    #[inline(always)]
    fn has_cancellation(self) -> bool {
        self.is_cancelled() | (self.work_share_cancelled().load(Relaxed) != 0)
    }

    #[inline(always)]
    fn is_cancelled(self) -> bool {
        self.barrier().generation().load(Relaxed) & CANCELLED != 0
    }

    /// Clears the cancellation of a loop or the region, and returns whether it was the region's.
    /// Tasks cancel neither, so all members read the same.
    #[inline(always)]
    fn take_cancellation(self, members: Members) -> bool {
        if !self.has_cancellation() {
            return false;
        }
        let is_cancelled = self.is_cancelled();
        members.wait();
        self.work_share_cancelled().store(0, Relaxed);
        self.barrier().generation().store(0, Relaxed);
        // Threads that skipped the end of a loop did not count in, so nobody came last.
        self.barrier().rearm();
        is_cancelled
    }
}
