//! libgomp's private records, as far as its barriers need them.

use crate::sync::{Atomic, Ordering::*, scope::PlacedOnDevice};
use crate::{arch, warp::Group};

/// Another team may fulfil a task's event, so the scope is the device.
type Word = Atomic<u32, PlacedOnDevice>;

// Offsets in a team. They differ between versions of GCC, so the link defines them.
unsafe extern "C" {
    safe static gridrt_gomp_barrier: u32;
    safe static gridrt_gomp_task_lock: u32;
    safe static gridrt_gomp_task_count: u32;
    safe static gridrt_gomp_task_queued_count: u32;
    safe static gridrt_gomp_work_share_cancelled: u32;
}

/// The start of a `gomp_barrier_t`.
#[repr(C)]
pub struct Barrier {
    /// It does not change, but `ptxas` would wait for a plain load before it starts the others.
    threads: Word,
    generation: Word,
    /// The threads that libgomp has yet to count in.
    awaited: Word,
}

impl Barrier {
    #[inline(always)]
    pub(super) fn threads(&self) -> u32 {
        self.threads.load(Relaxed)
    }

    /// Flags, below a count that stays 0 here.
    #[inline(always)]
    pub(super) fn generation(&self) -> &Word {
        &self.generation
    }

    #[inline(always)]
    pub(super) fn rearm(&self) {
        self.awaited.store(self.threads(), Relaxed);
    }
}

/// A pointer to the calling thread's current `gomp_team`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Team(*const u8);

impl Team {
    /// # Safety
    /// `barrier` is that of the calling thread's current team, which outlives the result's use.
    #[inline(always)]
    pub unsafe fn around(barrier: *const Barrier) -> Self {
        // SAFETY: the barrier lies that far into its team.
        Self(unsafe { barrier.byte_sub(gridrt_gomp_barrier as usize) }.cast())
    }

    /// # Safety
    /// A team has a `T` at `offset`.
    #[inline(always)]
    unsafe fn field<'a, T>(self, offset: u32) -> &'a T {
        // SAFETY: the team is live, and the caller vouches for the offset.
        unsafe { &*self.0.add(offset as usize).cast() }
    }

    #[inline(always)]
    pub(super) fn barrier<'a>(self) -> &'a Barrier {
        // SAFETY: the offset was read from libgomp's code.
        unsafe { self.field(gridrt_gomp_barrier) }
    }

    /// The tasks that are queued, running or detached. Those that wait for others are not counted,
    /// but join the count before the last of those others leaves it.
    #[inline(always)]
    pub(super) fn unfinished_tasks(&self) -> &Word {
        // SAFETY: the offset was read from libgomp's code.
        unsafe { self.field(gridrt_gomp_task_count) }
    }

    /// The tasks that are ready to run. libgomp's flag for those misses some.
    #[inline(always)]
    pub(super) fn queued_tasks(&self) -> &Word {
        // SAFETY: the offset was read from libgomp's code.
        unsafe { self.field(gridrt_gomp_task_queued_count) }
    }

    #[inline(always)]
    pub(super) fn work_share_cancelled(&self) -> &Word {
        // SAFETY: the offset was read from libgomp's code.
        unsafe { self.field(gridrt_gomp_work_share_cancelled) }
    }

    /// It is 1 while it is held.
    #[inline(always)]
    fn task_lock(&self) -> &Word {
        // SAFETY: the offset was read from libgomp's code.
        unsafe { self.field(gridrt_gomp_task_lock) }
    }

    #[inline(always)]
    pub(super) fn is_task_lock_held(self) -> bool {
        self.task_lock().load(Relaxed) != 0
    }

    /// Runs `work` on one lane of `warp`, under the lock of the team's tasks.
    #[inline(always)]
    pub(super) fn with_task_lock(self, warp: Group, work: impl FnOnce()) {
        if warp.is_leader() {
            while self.task_lock().swap(1, Acquire) != 0 {
                arch::pause();
            }
            work();
            self.task_lock().store(0, Release);
            arch::keep_before_barrier();
        }
        // UNTESTED(Barrier): libgomp needs the lanes together, as the simulator's are anyway.
        warp.sync();
    }
}
