//! Submitting, running and waiting for tasks.
//!
//! A wait runs tasks inside its own stack frame, so those functions keep few values alive.

use super::dependences::{self, Dependence};
use super::node::{self, Node, Task, TaskFlags};
use super::{current, group, helpers, loops};
use crate::openmp::cancel;
use crate::sync::{Atomic, Ordering::*, scope::Team};
use crate::task::{self, queue};
use core::ptr::NonNull;

/// A task with this many unfinished children waits before it makes more, which bounds memory.
const MAX_CHILDREN: u32 = 1024;

/// Queues or runs a new task, or notes that a running one has another part.
///
/// This and [`node::allocate`] are inlined, since one thread may have to feed the whole team.
#[inline(always)]
pub unsafe fn submit(task: *mut Task, dependences: &[Dependence]) {
    let node = Node::of(task);
    if (*node).has_started {
        (*node).resumes = true;
        return;
    }
    let (mut flags, code) = ((*node).flags, (*task).entry as usize);
    if Node::points_into_stack(node) {
        flags |= TaskFlags::PINNED;
        (*node).flags = flags;
    }
    Node::adopt(node);
    let is_queued = dependences.is_empty()
        && !flags.contains(TaskFlags::PINNED)
        && queue::push(NonNull::new_unchecked(node.cast()), code, 1);
    if !is_queued {
        start(node, dependences);
    }
}

/// Queues or runs a new child of the current task, once its dependences allow.
#[cfg_attr(gpu, linkage = "weak")]
unsafe fn start(node: *mut Node, dependences: &[Dependence]) {
    let parent = (*node).parent;
    if dependences.is_empty() || dependences::register(node, dependences) {
        if !offer(node, 1) {
            execute(node, 0);
        }
    } else if !(*parent).has_detached_child && (*parent).holds.load(Relaxed) > MAX_CHILDREN {
        wait_until(|| (*parent).holds.load(Relaxed) <= MAX_CHILDREN / 2);
    }
}

/// Gives runs of a ready task to the team, if it may and there is room.
#[inline(always)]
pub(super) unsafe fn offer(node: *mut Node, runs: u32) -> bool {
    !(*node).flags.contains(TaskFlags::PINNED)
        && queue::push(
            NonNull::new_unchecked(node.cast()),
            (*Node::task(node)).entry as usize,
            runs,
        )
}

/// Carries out one run of a task, and then any that it frees and that the queue has no room for.
#[inline(always)]
pub(super) unsafe fn execute(mut node: *mut Node, run: u32) {
    let mut overflow = 0;
    loop {
        if (*node).flags.contains(TaskFlags::LOOP) {
            loops::execute(node, run);
        } else {
            call(node);
        }
        overflow = end_part(node, overflow);
        let Some(next) = Node::numbered(overflow) else {
            return;
        };
        (node, overflow) = (next, (*next).next_ready);
    }
}

/// Runs the code of a task, unless it is cancelled.
#[inline(always)]
pub(super) unsafe fn call(node: *mut Node) {
    enter(node);
    leave(node, !cancel::discards_tasks());
}

/// Makes a task this thread's current one.
#[inline(always)]
unsafe fn enter(node: *mut Node) {
    ((*node).has_started, (*node).interrupted) = (true, current().mine().get());
    if (*node).flags.contains(TaskFlags::POOLED) {
        (*node).since = queue::now();
    }
    current().mine().set(Node::number(node));
}

/// flang's entries return nothing. NVIDIA's linker gives a kernel the registers and stack only of
/// functions whose type matches a call, so there is one of that type too, which never runs.
#[inline(always)]
unsafe fn run_part(task: *mut Task) {
    if (&raw const (*task).part).read_volatile() == u32::MAX {
        let entry: unsafe extern "C" fn(u32, *mut Task) = core::mem::transmute((*task).entry);
        entry(0, task);
    } else {
        ((*task).entry)(0, task);
    }
}

#[inline(always)]
unsafe fn take_resumption(node: *mut Node) -> bool {
    (*node).resumes && core::mem::take(&mut (*node).resumes)
}

/// Runs the parts of the current task that are left, and goes back to the task that it interrupted.
#[inline(always)]
unsafe fn leave(node: *mut Node, mut has_part: bool) {
    while has_part {
        run_part(Node::task(node));
        has_part = take_resumption(node);
    }
    if (*node).is_held && (*node).pinned_children != 0 {
        wait_for_pinned(node);
    }
    destroy_privates(node);
    current().mine().set((*node).interrupted);
}

#[inline(always)]
unsafe fn destroy_privates(node: *mut Node) {
    let task = Node::task(node);
    if (*node).flags.contains(TaskFlags::HAS_DESTRUCTOR)
        && let Some(destructor) = (*task).destructor
    {
        destructor(0, task);
    }
}

/// Ends a run or the event of a task, and with the last of them the task. Tasks that this frees
/// and that find no room are put before `overflow`, a list that is returned.
#[cfg_attr(gpu, linkage = "weak")]
pub(super) unsafe fn end_part(node: *mut Node, mut overflow: u32) -> u32 {
    let has_parts = (*node)
        .flags
        .intersects(TaskFlags::LOOP | TaskFlags::DETACHED);
    if has_parts && (*node).parts_left.fetch_sub(1, AcqRel) != 1 {
        return overflow;
    }
    if (*node).flags.contains(TaskFlags::LOOP) {
        destroy_privates(node);
    }
    let (parent, group) = ((*node).parent, (*node).group);
    let mut freed = dependences::retire(node);
    while let Some(ready) = Node::numbered(freed) {
        let number = core::mem::replace(&mut freed, (*ready).next_ready);
        if (*ready).flags.contains(TaskFlags::PINNED) {
            (*ready).next_ready = 0;
            while let Err(first) =
                (*parent)
                    .ready_children
                    .compare_exchange((*ready).next_ready, number, AcqRel)
            {
                (*ready).next_ready = first;
            }
        } else if !offer(ready, 1) {
            (*ready).next_ready = core::mem::replace(&mut overflow, number);
        }
    }
    // The count goes last: once it is 0, the group and the pool may go.
    Node::retire(node);
    Node::release(parent);
    Node::count(group, -1, Release);
    crate::arch::keep_before_barrier();
    overflow
}

/// Takes a pinned child of `parent`, the current task, that has become ready.
#[inline(always)]
unsafe fn take_pinned(parent: *mut Node) -> Option<queue::Claim> {
    if (*parent).pinned_children == 0 {
        return None;
    }
    // Only this thread takes, so the first cannot leave and come back in between.
    let first = (*parent).ready_children.load(Acquire);
    let child = Node::numbered(first)?;
    (*parent)
        .ready_children
        .compare_exchange(first, (*child).next_ready, Relaxed)
        .ok()?;
    (*parent).pinned_children -= 1;
    Some(queue::Claim {
        task: child.cast(),
        run: 0,
    })
}

/// Runs a task if there is one: any for a thread at a barrier, and otherwise a descendant of the
/// current one. All waits call this one function, so that their lanes can run tasks together.
#[cfg_attr(gpu, linkage = "weak")]
fn help(is_at_barrier: bool) -> bool {
    let (node, defers) = (Node::current(), helpers().is_some());
    // SAFETY: the current task is this thread's, and claims are of nodes.
    unsafe {
        let choose = || {
            node.and_then(|node| take_pinned(node)).or_else(|| {
                if is_at_barrier {
                    queue::take_batch()
                } else {
                    queue::take_own(&mut (*node.filter(|_| defers)?).since)
                }
            })
        };
        let claim = if defers {
            task::together(choose)
        } else {
            choose()
        };
        claim
            .inspect(|claim| execute(claim.task.cast(), claim.run))
            .is_some()
    }
}

/// Runs descendants of the current task until `is_done`.
#[inline(always)]
pub(super) fn wait_until(mut is_done: impl FnMut() -> bool) {
    if !is_done() {
        task::expected_during(helpers().is_some(), || {
            task::help_until(is_done, || help(false))
        });
    }
}

/// Runs some task for a thread that waits at a barrier, if there is one.
#[inline(always)]
pub(super) fn help_team() -> bool {
    queue::let_own_warp_fill();
    help(true)
}

#[cfg_attr(gpu, linkage = "weak")]
unsafe fn wait_for_pinned(node: *mut Node) {
    wait_until(|| (*node).pinned_children == 0);
}

#[inline(always)]
pub fn wait_for_children() {
    #[cfg_attr(gpu, linkage = "weak")]
    fn wait(holds: &Atomic<u32, Team>) {
        wait_until(|| holds.load(Acquire) == 1);
    }
    if let Some(node) = Node::current() {
        // SAFETY: it is the current task.
        wait(unsafe { &(*node).holds });
    }
}

/// Waits for the tasks of a region that does not defer.
#[inline(always)]
pub(super) fn wait_for_implicit_task() {
    if let Some(node) = Node::current() {
        // SAFETY: it is the current task, and has a group since its region does not defer.
        unsafe { group::wait_for((*node).group) }
    }
}

/// Runs one descendant of the current task, if one is ready.
#[inline(always)]
pub fn yield_to_child() {
    if Node::current().is_some() {
        help(false);
    }
}

/// Makes an empty task with these dependences, and unless `no_wait`, waits for it.
#[cfg_attr(gpu, linkage = "weak")]
pub unsafe fn wait_for_dependences(dependences: &[Dependence], no_wait: bool) {
    unsafe extern "C" fn nothing(_: u32, _: *mut Task) -> i32 {
        0
    }
    if Node::current().is_none() {
        return;
    }
    let task = node::allocate(TaskFlags::empty(), size_of::<Task>(), 0, nothing);
    let node = Node::of(task);
    // This hold keeps the node until it has been seen to be complete.
    (*node).holds.store(2, Relaxed);
    (*node).is_held = true;
    submit(task, dependences);
    if !no_wait {
        wait_until(|| (*node).holds.load(Acquire) == 1);
    }
    Node::release(node);
}

/// Starts a task whose entry the compiler calls itself.
#[inline(always)]
pub unsafe fn begin_undeferred(task: *mut Task) {
    Node::adopt(Node::of(task));
    enter(Node::of(task));
}

#[cfg_attr(gpu, linkage = "weak")]
pub unsafe fn end_undeferred(task: *mut Task) {
    leave(Node::of(task), take_resumption(Node::of(task)));
    // It has no dependences of its own, so it frees no task.
    end_part(Node::of(task), 0);
}

/// Keeps a new task from being complete until the event that this returns is fulfilled.
#[inline(always)]
pub unsafe fn detach(task: *mut Task) -> *mut Node {
    (*Node::current_or_new()).has_detached_child = true;
    (*Node::of(task)).parts_left.store(2, Relaxed);
    (*Node::of(task)).flags |= TaskFlags::DETACHED;
    Node::of(task)
}

/// # Safety
/// The event is open, and is from this team.
#[inline(always)]
pub unsafe fn fulfil(event: *mut Node) {
    // All that wait for a detached task are pinned, so none is left over.
    end_part(event, 0);
}
