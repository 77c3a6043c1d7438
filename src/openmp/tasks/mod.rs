//! OpenMP's tasks, on the team's queue.
//!
//! A task is deferred unless it is *pinned* to its creator: because it holds an address on that
//! thread's stack, because its clauses say so, or because the region does not defer at all. A pinned
//! task runs where it is made or, if it must wait for a dependence, at its parent's next wait.
//!
//! Whether a kernel defers is known at link time, so that one which makes no task keeps plain
//! barriers. Were that answer wrong, its tasks would be pinned and still right.

#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "what holds for all of these pointers is stated in `node`"
)]

mod dependences;
mod group;
mod loops;
mod node;
mod run;

pub use dependences::Dependence;
pub use group::{Reduction, add_reductions, begin_group, end_group, private_copy};
pub use loops::{Duplicate, Split, submit_loop};
pub use node::{Entry, Node, Task, TaskFlags, allocate};
pub use run::{
    begin_undeferred, detach, end_undeferred, fulfil, submit, wait_for_children,
    wait_for_dependences, yield_to_child,
};

pub(super) use group::{cancel_group, is_group_cancelled};

use super::environment::Kernel;
use super::{cancel, region};
use crate::arch::markers;
use crate::barrier::Members;
use crate::sync::Ordering::Acquire;
use crate::task::{self, Gate, pool};

/// Whether the image makes tasks. See `gridrt_uses_` in the link step.
#[unsafe(export_name = "gridrt_uses___kmpc_omp_task_alloc")]
static USES_TASKS: u32 = 0;

team_state! {
    kernel_defers: bool;
    /// The heap's number for a thread's current task, or 0 for an implicit one with no children.
    current: [u32];
    barrier_gate: u32;
    region_gate: u32;
}

#[inline(always)]
fn is_linked() -> bool {
    // SAFETY: the link step makes this a plain load.
    unsafe { markers::overridable(&raw const USES_TASKS) != 0 }
}

/// LLVM takes a task in a region for a nested region, so its view of nesting covers tasks too.
#[inline(always)]
fn defers_in(kernel: &Kernel) -> bool {
    is_linked() && kernel.may_nest != 0
}

/// The threads that share this one's tasks, if it defers any.
#[inline(always)]
fn helpers() -> Option<Members> {
    region::members().filter(|_| is_linked() && kernel_defers().get())
}

/// # Safety
/// All threads make this call at the start of the kernel, and a barrier comes before any region.
#[inline(always)]
pub(super) unsafe fn init_thread(kernel: &Kernel) {
    current().mine().set(0);
    if defers_in(kernel) {
        task::prepare(region::thread(), region::launched_threads());
    }
}

#[inline(always)]
pub(super) fn init_team(kernel: &Kernel) {
    kernel_defers().set(defers_in(kernel));
}

#[inline(always)]
fn gates() -> (Gate, Gate) {
    // SAFETY: each has its own word, which `init_region` resets.
    unsafe { (Gate::at(barrier_gate().0), Gate::at(region_gate().0)) }
}

/// One thread makes this call when a region of the team opens, and a barrier follows.
#[inline(always)]
pub(super) fn init_region() {
    // SAFETY: nobody is in a region.
    unsafe {
        gates().0.reset();
        gates().1.reset();
    }
}

/// Waits for the tasks of a region that does not defer.
#[inline(always)]
fn wait_for_own() {
    if is_linked() && current().mine().get() != 0 {
        run::wait_for_implicit_task();
    }
}

/// The barrier of the innermost region, at which its tasks end. Returns false if that is cancelled.
#[inline(always)]
pub fn barrier() -> bool {
    if helpers().is_none() {
        wait_for_own();
    }
    let Some(members) = region::members() else {
        return true;
    };
    if cancel::is_enabled() {
        return cancellable_barrier(members, helpers().is_some());
    }
    match helpers() {
        Some(members) => task::join(members, gates().0, run::help),
        None => members.wait(),
    }
    true
}

/// Out of line, since OpenMPOpt's time grows faster than the code that it is given.
#[inline(never)]
fn cancellable_barrier(members: Members, defers: bool) -> bool {
    let is_idle = || !defers || task::unfinished().load(Acquire) == 0;
    gates().0.pass(
        members,
        cancel::is_region_cancelled,
        is_idle,
        cancel::end_worksharing,
        || is_linked() && defers && run::help(),
    )
}

/// Sets the current task aside for an implicit one.
#[inline(always)]
pub(super) fn begin_implicit_task() -> u32 {
    let outer = if is_linked() {
        current().mine().get()
    } else {
        0
    };
    current().mine().set(0);
    outer
}

/// Waits for the tasks of the region that this thread is leaving, and goes back to `outer`.
#[inline(always)]
pub fn end_implicit_task(outer: u32) {
    if let Some(members) = helpers() {
        task::join(members, gates().1, run::help);
        if members.rank() == 0 {
            // SAFETY: only implicit tasks are left, and they are not from the pool.
            unsafe { pool::release() };
        }
    } else {
        wait_for_own();
    }
    if is_linked() && current().mine().get() != 0 {
        node::dispose_of_implicit_task();
    }
    if outer != 0 {
        current().mine().set(outer);
    }
}
