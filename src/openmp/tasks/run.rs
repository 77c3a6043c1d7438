//! Submitting, running and waiting for tasks.
//!
//! A wait runs tasks inside its own stack frame, so those functions keep few values alive.

use super::dependences::{self, Dependence};
use super::node::{self, Node, Task, TaskFlags};
use super::{current, group, helpers, loops};
use crate::arch;
use crate::openmp::cancel;
use crate::sync::{Atomic, Ordering::*, scope::Team};
use crate::task::{self, queue};
use core::ptr::NonNull;

/// A task with this many unfinished children waits before it makes more, which bounds memory.
const MAX_CHILDREN: u32 = 1024;
/// While the queue is full, only so many tasks of a chain run inside each other, which bounds the stack.
const MAX_NESTING: u8 = 4;
const CLOSED: u32 = u32::MAX;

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
    let (flags, code) = ((*node).flags, (*task).entry as usize);
    let may_need_stack = Node::captures(node, arch::is_on_stack);
    Node::adopt(node);
    let is_queued = dependences.is_empty()
        && !may_need_stack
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
    if Node::captures(node, arch::is_on_stack) {
        (*node).flags |= TaskFlags::PINNED | TaskFlags::ON_STACK;
    }
    if dependences.is_empty() || dependences::register(node, dependences) {
        if offer(node, 1) {
            return;
        }
        (*node).nesting = MAX_NESTING.min((*parent).nesting + 1);
        if (*parent).nesting < MAX_NESTING || (*node).flags.contains(TaskFlags::PINNED) {
            return execute(node, 0);
        }
        (*parent).takes_back = true;
        give_back(node);
    }
    if !(*parent).has_detached_child && (*parent).holds.load(Relaxed) > MAX_CHILDREN {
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
            overflow = hand_on_children(node, overflow);
        }
        overflow = end_part(node, overflow);
        let Some(next) = Node::numbered(overflow) else {
            return;
        };
        (node, overflow) = (next, (*next).next_ready);
    }
}

/// Runs a list of ready tasks.
#[inline(always)]
pub(super) unsafe fn execute_all(first: u32) {
    #[cfg_attr(gpu, linkage = "weak")]
    unsafe fn run(mut next: u32) {
        while let Some(node) = Node::numbered(next) {
            next = (*node).next_ready;
            execute(node, 0);
        }
    }
    if first != 0 {
        run(first);
    }
}

/// Takes the children that have come back to a task whose code has ended, and refuses later ones.
/// Those that find no room in the queue are put before `overflow`, a list that is returned.
#[inline(always)]
pub(super) unsafe fn hand_on_children(node: *mut Node, overflow: u32) -> u32 {
    if !(*node).takes_back {
        return overflow;
    }
    distribute((*node).ready_children.swap(CLOSED, Acquire), overflow)
}

/// Finds each of a list of ready tasks a place: with its parent, in the queue, or before `overflow`.
#[cfg_attr(gpu, linkage = "weak")]
unsafe fn distribute(mut next: u32, mut overflow: u32) -> u32 {
    while let Some(ready) = Node::numbered(next) {
        let number = core::mem::replace(&mut next, (*ready).next_ready);
        if !((*ready).flags.contains(TaskFlags::RETURNS) && give_back(ready) || offer(ready, 1)) {
            (*ready).next_ready = core::mem::replace(&mut overflow, number);
        }
    }
    overflow
}

/// Leaves a ready task for its parent to run at a wait, unless that has ended.
#[inline(always)]
unsafe fn give_back(node: *mut Node) -> bool {
    let (list, mut first) = (&(*(*node).parent).ready_children, 0);
    while first != CLOSED {
        (*node).next_ready = first;
        match list.compare_exchange(first, Node::number(node), Release) {
            Ok(_) => return true,
            Err(found) => first = found,
        }
    }
    false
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
    if (*node).takes_back && (*node).pinned_children != 0 {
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
    let freed = dependences::retire(node);
    if freed != 0 {
        overflow = distribute(freed, overflow);
    }
    // The count goes last: once it is 0, the group and the pool may go.
    Node::retire(node);
    Node::release(parent);
    Node::count(group, -1, Release);
    arch::keep_before_barrier();
    overflow
}

/// Takes a child that has come back to `parent`, the current task.
#[inline(always)]
unsafe fn take_back(parent: *mut Node) -> Option<queue::Claim> {
    if !(*parent).takes_back {
        return None;
    }
    // Only this thread takes, so the first cannot leave and come back in between.
    let first = (*parent).ready_children.load(Acquire);
    let child = Node::numbered(first)?;
    (*parent)
        .ready_children
        .compare_exchange(first, (*child).next_ready, Relaxed)
        .ok()?;
    (*parent).pinned_children -= u32::from((*child).flags.contains(TaskFlags::ON_STACK));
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
            node.and_then(|node| take_back(node)).or_else(|| {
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
        wait_until(|| (*node).holds.load(Relaxed) == 1);
    }
    // This acquires what the wait has seen.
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
    let left = hand_on_children(Node::of(task), 0);
    execute_all(end_part(Node::of(task), left));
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
    execute_all(end_part(event, 0));
}
