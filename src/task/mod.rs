//! Tasks that a team runs in parallel, and the barrier that drains them.
//!
//! Threads that come early to the barrier run tasks until the last has come and none is unfinished.
//! Nobody is ever woken: waiters poll.
//!
//! This layer does not know what a task is. It hands blocks of memory from thread to thread.
//!
//! Weak linkage, here and in the layers below, stands for `inline(never)`, which rustc ignores on AMD.

mod gate;
mod muster;
pub mod pool;
pub mod queue;
pub mod scope;

pub use gate::Gate;
pub use muster::{expected_during, together};

use crate::barrier::Members;
use crate::sync::{Atomic, Ordering::*, scope::Team};
use crate::{arch, shared};

/// The number of the team's tasks that the barrier must wait for.
#[inline(always)]
pub fn unfinished() -> &'static Atomic<u32, Team> {
    // SAFETY: after `prepare`, all access is atomic.
    unsafe { Atomic::from_ptr(shared!(u32)) }
}

/// Readies the queue, the pool and the count.
///
/// # Safety
/// Threads `0..threads` make this call while no task exists, and a barrier of theirs follows.
#[inline(always)]
pub unsafe fn prepare(rank: u32, threads: u32) {
    // SAFETY: the caller vouches that nothing races.
    unsafe {
        queue::prepare(rank, threads);
        muster::prepare();
        if rank == 0 {
            pool::prepare();
            unfinished().as_ptr().write(0);
        }
    }
}

/// Calls `help` until `is_done`. While it finds no work, the pauses grow.
#[inline(always)]
pub fn help_until(mut is_done: impl FnMut() -> bool, mut help: impl FnMut() -> bool) {
    const LONGEST_PAUSE: u32 = 32;
    let mut pause = 1;
    while !is_done() {
        if help() {
            pause = 1;
        } else {
            arch::pause_for(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }
}

/// A barrier that does not open while some member finds tasks pending. Each time one does, all
/// members call `drain`.
#[cfg(all(feature = "c", any(gpu, feature = "openmp")))]
#[inline(always)]
pub fn drain_at_barrier(members: Members, is_pending: impl Fn() -> bool, mut drain: impl FnMut()) {
    while members.vote(arch::Vote::Any, is_pending()) != 0 {
        drain();
    }
}

/// The team's barrier with tasks. `help` runs one if it can, and says whether it did.
#[inline(always)]
pub fn join(members: Members, gate: Gate, help: impl FnMut() -> bool) {
    // The gate stays shut while any task is unfinished. A thread in the hardware's barrier cannot
    // help, and a running task may be waiting for one that only a helper can take.
    let is_idle = || unfinished().load(Relaxed) == 0;
    let ticket = gate.arrive(members);
    let has_opened = || gate.has_opened(ticket, members, is_idle, || {});
    expected_during(true, || help_until(has_opened, help));
    // This orders what the tasks did. And nobody makes the next ones while another still polls.
    members.wait();
}
