//! The events of detached tasks.

use super::node::{Node, Task, TaskFlags};
use super::{dependences, run};
use crate::arch;
use crate::openmp::{messages, region};

/// An `omp_event_handle_t`: the team that made it, and the heap's number for its task.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Event(pub usize);

/// A number that differs between the teams that run at one time.
#[inline(always)]
fn this_team() -> usize {
    (region::team_number() ^ arch::launch_id().reverse_bits()) as usize
}

impl Event {
    /// Keeps a new task from being complete until the event is fulfilled.
    #[inline(always)]
    pub unsafe fn of(task: *mut Task) -> Self {
        dependences::take_awaited(Node::current_or_new());
        Self(this_team() << 32 | Node::number(run::detach(task)) as usize)
    }

    /// # Safety
    /// The event is open.
    #[inline(always)]
    pub unsafe fn fulfil(self) {
        // The task's queue and count are in its team's shared memory.
        match Node::numbered(self.0 as u32).filter(|_| self.0 >> 32 == this_team()) {
            Some(node) => run::fulfil(node),
            None => messages::stop(c"omp_fulfill_event needs an event that this team has made"),
        }
    }
}

/// Starts a task whose entry the compiler calls itself.
///
/// The compiler has only waited for its dependences. With an event it outlasts its code, so later
/// tasks must find them too.
#[inline(always)]
pub unsafe fn begin_undeferred(task: *mut Task) {
    let node = Node::of(task);
    run::begin_undeferred(task);
    if (*node).flags.contains(TaskFlags::DETACHED)
        && let awaited @ [_, ..] = &*dependences::take_awaited((*node).parent)
    {
        dependences::register(node, awaited);
    }
}

/// Whether this thread's current task has an event.
#[inline(always)]
pub(in crate::openmp) fn is_detached() -> bool {
    // SAFETY: it is the current task.
    Node::current().is_some_and(|node| unsafe { (*node).flags }.contains(TaskFlags::DETACHED))
}
