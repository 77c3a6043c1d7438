//! OpenMP's tasks, on the team's queue.
//!
//! A task is deferred unless it is *pinned* to its creator: because it holds an address on that
//! thread's stack, because its clauses say so, or because the region does not defer at all. A pinned
//! task runs where it is made or, if it must wait for a dependence, at its parent's next wait.
//!
//! Whether a kernel can make tasks is known at link time. One that cannot has plain barriers, and
//! calls none of the functions named `__gridrt_`, which stay out of line.

#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "what holds for all of these pointers is stated in `node`"
)]

mod dependences;
mod event;
mod group;
mod loops;
mod node;
mod run;

pub use dependences::Dependence;
pub use event::{Event, begin_undeferred};
pub use group::{Reduction, add_reductions, begin_group, end_group, private_copy};
pub use loops::{Duplicate, Split, submit_loop};
pub use node::{Entry, Task, TaskFlags, allocate};
pub use run::{end_undeferred, submit, wait_for_children, wait_for_dependences, yield_to_child};

pub(super) use event::is_detached;
pub(super) use group::{cancel_group, is_group_cancelled};

use super::environment::{Kernel, Mode};
use super::settings::{EXPLICIT_TASK, Settings};
use super::{cancel, region};
use crate::arch::markers;
use crate::barrier::Members;
use crate::sync::Ordering::Acquire;
use crate::task::{self, Gate, pool};
use core::ptr::NonNull;
use node::Node;

/// Whether the image makes tasks. See `gridrt_uses_` in the link step.
#[unsafe(export_name = "gridrt_uses__task_alloc")]
static USES_TASKS: u32 = 0;
/// Whether it has flang's loops, in whose bodies LLVM does not look for tasks.
#[unsafe(export_name = "gridrt_uses__static_loop_")]
static USES_WHOLE_LOOPS: u32 = 0;

team_state! {
    kernel_has_tasks: bool;
    kernel_defers: bool;
    /// The heap's number for a thread's current task, or 0 for an implicit one with no children.
    current: [u32];
    barrier_gate: u32;
    region_gate: u32;
}

#[inline(always)]
fn is_set(flag: &'static u32) -> bool {
    // SAFETY: the link step makes this a plain load.
    unsafe { markers::overridable(flag) != 0 }
}

/// Whether the kernel may make tasks. Nothing else of this module's state is valid unless it does.
#[inline(always)]
fn are_possible() -> bool {
    is_set(&USES_TASKS) && kernel_has_tasks().get()
}

/// Tells the link that the kernel makes tasks. It comes before all that depends on the answer, which
/// LLVM would otherwise take for dead code.
///
/// LLVM takes the marker for a nested region. It looks into `__kmpc_omp_task_alloc` only because the
/// link renames that. Without LTO, the call brings in the member of the archive that sets the flag.
#[unsafe(export_name = "__gridrt_announce_task_alloc")]
#[cfg_attr(gpu, linkage = "weak")]
pub extern "C" fn announce() {
    // SAFETY: the link step makes this an instruction that does nothing.
    unsafe { markers::opaque_regions() }
}

/// The threads that share this one's tasks, if it defers any.
#[inline(always)]
fn helpers() -> Option<Members> {
    region::members().filter(|_| kernel_defers().get())
}

/// Returns whether the kernel may make tasks, for [`init_team`].
///
/// # Safety
/// All threads make this call at the start of the kernel, and a barrier comes before any region.
/// The leader is the thread that calls [`init_team`].
#[inline(always)]
pub(super) unsafe fn init_thread(kernel: &Kernel, is_leader: bool) -> bool {
    let in_regions = kernel.may_nest != 0 || is_set(&USES_WHOLE_LOOPS);
    // A task in the serial code keeps LLVM from making the kernel an SPMD one.
    let in_serial_code = !kernel.mode.contains(Mode::SPMD);
    let helpers = if in_regions {
        region::thread_limit_in(kernel.mode)
    } else {
        0
    };
    is_set(&USES_TASKS) && (in_regions || in_serial_code) && prepare(helpers, is_leader)
}

#[unsafe(export_name = "__gridrt_prepare_tasks")]
#[cfg_attr(gpu, linkage = "weak")]
unsafe extern "C" fn prepare(helpers: u32, is_leader: bool) -> bool {
    if !is_set(&USES_TASKS) {
        return false;
    }
    current().mine().set(0);
    if region::thread() < helpers {
        task::prepare(region::thread(), helpers);
    }
    if is_leader {
        kernel_defers().set(helpers != 0);
        gates().0.reset();
        gates().1.reset();
    }
    true
}

#[inline(always)]
pub(super) fn init_team(has_tasks: bool) {
    kernel_has_tasks().set(has_tasks);
}

#[inline(always)]
fn gates() -> (Gate, Gate) {
    // SAFETY: each has its own word, which is reset before the first region, and after a cancel.
    unsafe { (Gate::at(barrier_gate().0), Gate::at(region_gate().0)) }
}

/// One thread makes this call when a region of the team opens, and a barrier follows.
#[inline(always)]
pub(super) fn init_region() {
    if cancel::is_enabled() {
        // SAFETY: nobody is in a region.
        unsafe { gates().0.reset() };
    }
}

/// The settings of this thread's current task, if that is an explicit one.
#[inline(always)]
pub(super) fn own_settings() -> Option<NonNull<Settings>> {
    #[unsafe(export_name = "__gridrt_task_settings")]
    #[cfg_attr(gpu, linkage = "weak")]
    extern "C" fn find() -> Option<NonNull<Settings>> {
        Node::own_settings()
    }
    are_possible().then(|| find())?
}

/// The explicit tasks that this thread is running inside each other, in its innermost region.
#[inline(always)]
pub(super) fn depth() -> u32 {
    // SAFETY: those tasks are all on this thread's stack.
    unsafe {
        core::iter::successors(Node::current(), |&node| Node::numbered((*node).interrupted))
            .filter(|&node| (*node).settings.has(EXPLICIT_TASK))
            .count() as u32
    }
}

/// The barrier of the innermost region, at which its tasks end. Returns false if that is cancelled.
#[inline(always)]
pub fn barrier() -> bool {
    if are_possible() || cancel::is_enabled() {
        return polling_barrier();
    }
    let size = region::team_region_size().get();
    if let Some(members) = region::members() {
        members.wait();
    }
    // SAFETY: it changes only between regions. Saying so spares a loop's next barrier the load.
    unsafe { region::team_region_size().assume(size) };
    true
}

#[unsafe(export_name = "__gridrt_barrier")]
#[cfg_attr(gpu, linkage = "weak")]
extern "C" fn polling_barrier() -> bool {
    let defers = are_possible() && helpers().is_some();
    if !defers {
        run::wait_for_implicit_task();
    }
    let Some(members) = region::members() else {
        return true;
    };
    if cancel::is_enabled() {
        return task::expected_during(defers, || {
            gates().0.pass(
                members,
                cancel::is_region_cancelled,
                || !defers || task::unfinished().load(Acquire) == 0,
                cancel::end_worksharing,
                || defers && run::help_team(),
            )
        });
    }
    if defers {
        task::join(members, gates().0, run::help_team);
    } else {
        members.wait();
    }
    true
}

/// Sets the current task aside for an implicit one.
#[inline(always)]
pub(super) fn begin_implicit_task() -> u32 {
    #[unsafe(export_name = "__gridrt_begin_implicit_task")]
    #[cfg_attr(gpu, linkage = "weak")]
    extern "C" fn begin() -> u32 {
        let outer = Node::current().map_or(0, |_| current().mine().get());
        if outer != 0 {
            current().mine().set(0);
        }
        outer
    }
    if are_possible() { begin() } else { 0 }
}

/// Waits for the tasks of the region that this thread is leaving, and goes back to `outer`.
#[inline(always)]
pub fn end_implicit_task(outer: u32) {
    #[unsafe(export_name = "__gridrt_end_implicit_task")]
    #[cfg_attr(gpu, linkage = "weak")]
    extern "C" fn end(outer: u32) {
        if !is_set(&USES_TASKS) {
            return;
        }
        if let Some(members) = helpers() {
            task::join(members, gates().1, run::help_team);
            if members.rank() == 0 {
                // SAFETY: only implicit tasks are left, and they are not from the pool.
                unsafe { pool::release() };
            }
        } else {
            run::wait_for_implicit_task();
        }
        node::dispose_of_implicit_task();
        current().mine().set(outer);
    }
    if are_possible() {
        end(outer);
    }
}
