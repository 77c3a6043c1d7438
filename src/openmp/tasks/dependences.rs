//! Dependences among the children of one task.
//!
//! The accesses to each address queue up in the order of creation, like those to a reader-writer
//! lock. A task is ready once all of its accesses are at the front, alone or with others of their
//! kind. Tasks leave the queues when they are complete, so memory grows only with those that are not.
//!
//! `mutexinoutset` accesses reach the front together too. Their tasks take turns, in any order.

use super::node::{Node, TaskFlags, allocate_bytes, free_bytes};
use crate::sync::Lock;
use core::ptr;

/// An item of a `depend` clause.
#[repr(C)]
pub struct Dependence {
    address: usize,
    length: usize,
    kind: u8,
}

static_assertions::const_assert_eq!(size_of::<Dependence>(), 24);

const IN: u8 = 1;
const OUT: u8 = 3;
const MUTEX: u8 = 4;
const INOUT_SET: u8 = 8;
const ALL_MEMORY: u8 = 0x80;
/// Stands for all memory: every task reads it, and one with `omp_all_memory` writes it.
const EVERYTHING: usize = usize::MAX;
const BUCKETS: usize = 61;

/// A task's place in the queue of one address.
pub struct Access {
    address: usize,
    task: *mut Node,
    earlier: *mut Access,
    later: *mut Access,
    /// In the latest access to an address: that of the bucket's next address.
    next_address: *mut Access,
    /// There too: whether a task has its turn at this address.
    is_taken: bool,
    /// `OUT` goes alone, and the others together with their like.
    kind: u8,
    is_granted: bool,
}

/// The latest access to each address.
pub struct Table {
    lock: Lock,
    buckets: [*mut Access; BUCKETS],
    /// What the parent has last waited for, which only its thread uses.
    awaited: *const [Dependence],
}

static_assertions::const_assert_eq!(size_of::<Table>(), 512);

/// The link that points, or would point, to the latest access to `address`.
#[inline(always)]
unsafe fn link_to(table: *mut Table, address: usize) -> *mut *mut Access {
    let mut link = &raw mut (*table).buckets[(address as u32 >> 2) as usize % BUCKETS];
    while !(*link).is_null() && (**link).address != address {
        link = &raw mut (**link).next_address;
    }
    link
}

/// Queues the accesses of a new child of the current task. Returns whether it is ready.
#[cfg_attr(gpu, linkage = "weak")]
pub(super) unsafe fn register(node: *mut Node, dependences: &[Dependence]) -> bool {
    let parent = (*node).parent;
    if (*parent).table.is_null() {
        let table = allocate_bytes(size_of::<Table>(), false).cast::<Table>();
        table.write(Table {
            lock: Lock::new(),
            buckets: [ptr::null_mut(); BUCKETS],
            awaited: &[],
        });
        (*parent).table = table;
    }
    let table = (*parent).table;
    // Only a node that stands for a wait is held before it starts.
    let is_wait = (*node).is_held;
    if is_wait {
        (*table).awaited = dependences;
    }
    (*node).flags |= TaskFlags::DEPENDS;
    (*node).details.accesses = allocate_bytes(
        (dependences.len() + 1) * size_of::<Access>(),
        (*node).flags.contains(TaskFlags::POOLED),
    )
    .cast();
    (*table).lock.with(|| {
        append(table, node, EVERYTHING, IN);
        for dependence in dependences {
            match dependence.kind {
                ALL_MEMORY.. => append(table, node, EVERYTHING, OUT),
                // An `update` of a `depobj` leaves no other sign of `omp_all_memory`.
                OUT if dependence.address | dependence.length == 0 => {
                    append(table, node, EVERYTHING, OUT)
                }
                kind @ (IN | INOUT_SET) => append(table, node, dependence.address, kind),
                // The turn of a wait would end before the undeferred task that follows it.
                MUTEX if !is_wait => {
                    (*node).flags |= TaskFlags::EXCLUSIVE;
                    append(table, node, dependence.address, MUTEX);
                }
                _ => append(table, node, dependence.address, OUT),
            }
        }
        let is_ready = admit(table, node);
        // Whoever fulfils an event may not be running tasks, so what waits for one goes to the parent.
        let is_on_stack = (*node).flags.contains(TaskFlags::ON_STACK);
        if !is_ready && (is_on_stack || (*parent).has_detached_child) {
            (*node).flags |= TaskFlags::RETURNS;
            (*parent).takes_back = true;
            (*parent).pinned_children += u32::from(is_on_stack);
        }
        is_ready
    })
}

/// The dependences that the current task has waited for since the last such call. They are valid
/// only until the construct that has them ends.
#[inline(always)]
pub(super) unsafe fn take_awaited(parent: *mut Node) -> *const [Dependence] {
    let table = (*parent).table;
    if table.is_null() {
        return &[];
    }
    ptr::replace(&raw mut (*table).awaited, &[])
}

#[inline(always)]
unsafe fn append(table: *mut Table, node: *mut Node, address: usize, kind: u8) {
    let link = link_to(table, address);
    let earlier = *link;
    if let Some(own) = earlier.as_mut().filter(|access| access.task == node) {
        // The task names the address twice. Two kinds together conflict with everything.
        if own.kind != kind {
            own.kind = OUT;
            if own.is_granted && !own.earlier.is_null() {
                own.is_granted = false;
                (*node).blockers += 1;
            }
        }
        return;
    }
    let access = (*node).details.accesses.add((*node).access_count as usize);
    let is_granted = earlier
        .as_ref()
        .is_none_or(|earlier| earlier.is_granted && earlier.kind == kind && kind != OUT);
    let (next_address, is_taken) = earlier
        .as_ref()
        .map_or((ptr::null_mut(), false), |earlier| {
            (earlier.next_address, earlier.is_taken)
        });
    access.write(Access {
        address,
        task: node,
        earlier,
        later: ptr::null_mut(),
        next_address,
        is_taken,
        kind,
        is_granted,
    });
    if let Some(earlier) = earlier.as_mut() {
        earlier.later = access;
    }
    *link = access;
    (*node).access_count += 1;
    (*node).blockers += u32::from(!is_granted);
}

/// Whether a task that has been waiting is ready. If so, it now has its turns.
#[inline(always)]
unsafe fn admit(table: *mut Table, node: *mut Node) -> bool {
    (*node).blockers == 0
        && (!(*node).flags.contains(TaskFlags::EXCLUSIVE) || take_turns(table, node))
}

/// Takes the turns at all of a task's `mutexinoutset` addresses, or at none.
#[cfg_attr(gpu, linkage = "weak")]
unsafe fn take_turns(table: *mut Table, node: *mut Node) -> bool {
    let latest = (0..(*node).access_count as usize)
        .map(|index| (*node).details.accesses.add(index))
        .filter(|&access| (*access).kind == MUTEX)
        .map(|access| *link_to(table, (*access).address));
    let are_free = latest.clone().all(|access| !(*access).is_taken);
    if are_free {
        latest.for_each(|access| (*access).is_taken = true);
    }
    are_free
}

/// Ends the turn at the address of an access, and gives it to the earliest task that can use it.
#[cfg_attr(gpu, linkage = "weak")]
unsafe fn pass_turn(table: *mut Table, mut next: *mut Access, ready: &mut u32) {
    (**link_to(table, (*next).address)).is_taken = false;
    while !(*next).earlier.is_null() {
        next = (*next).earlier;
    }
    while !next.is_null() && (*next).kind == MUTEX && !list_if_ready(table, (*next).task, ready) {
        next = (*next).later;
    }
}

#[inline(always)]
unsafe fn list_if_ready(table: *mut Table, node: *mut Node, ready: &mut u32) -> bool {
    let is_ready = admit(table, node);
    if is_ready {
        (*node).next_ready = core::mem::replace(ready, Node::number(node));
    }
    is_ready
}

/// Takes a complete task out of its queues. Returns the list of those that this makes ready.
#[inline(always)]
pub(super) unsafe fn retire(node: *mut Node) -> u32 {
    if (*node).flags.contains(TaskFlags::DEPENDS) {
        retire_accesses(node)
    } else {
        0
    }
}

#[cfg_attr(gpu, linkage = "weak")]
unsafe fn retire_accesses(node: *mut Node) -> u32 {
    let table = (*(*node).parent).table;
    let ready = (*table).lock.with(|| {
        let mut ready = 0;
        for index in 0..(*node).access_count as usize {
            let Access {
                address,
                earlier,
                later,
                next_address,
                is_taken,
                kind,
                ..
            } = *(*node).details.accesses.add(index);
            if let Some(earlier) = earlier.as_mut() {
                (earlier.later, earlier.next_address, earlier.is_taken) =
                    (later, next_address, is_taken);
            }
            match later.as_mut() {
                Some(later) => later.earlier = earlier,
                None => {
                    *link_to(table, address) = if earlier.is_null() {
                        next_address
                    } else {
                        earlier
                    }
                }
            }
            let neighbour = if earlier.is_null() { later } else { earlier };
            if kind == MUTEX && !neighbour.is_null() {
                pass_turn(table, neighbour, &mut ready);
            }
            if earlier.is_null() {
                grant(table, later, &mut ready);
            }
        }
        ready
    });
    free_bytes(
        (*node).details.accesses,
        (*node).flags.contains(TaskFlags::POOLED),
    );
    ready
}

/// Grants the access that has come to the front of a queue, and those that go together with it.
#[inline(always)]
unsafe fn grant(table: *mut Table, mut next: *mut Access, ready: &mut u32) {
    while !next.is_null() && !(*next).is_granted {
        let Access {
            task, kind, later, ..
        } = *next;
        (*next).is_granted = true;
        (*task).blockers -= 1;
        list_if_ready(table, task, ready);
        if kind == OUT || later.as_ref().is_some_and(|later| later.kind != kind) {
            return;
        }
        next = later;
    }
}
