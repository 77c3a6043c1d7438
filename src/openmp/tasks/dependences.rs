//! Dependences among the children of one task.
//!
//! The accesses to each address queue up in the order of creation, like those to a reader-writer
//! lock. A task is ready once all of its accesses are at the front, alone or with others of their
//! kind. Tasks leave the queues when they are complete, so memory grows only with those that are not.

use super::node::{Node, TaskFlags, allocate_bytes, free_bytes};
use crate::sync::Lock;
use core::ptr;

/// An item of a `depend` clause.
#[repr(C)]
pub struct Dependence {
    address: usize,
    _length: usize,
    kind: u8,
}

static_assertions::const_assert_eq!(size_of::<Dependence>(), 24);

const IN: u8 = 1;
const OUT: u8 = 3;
const INOUT_SET: u8 = 8;
const ALL_MEMORY: u8 = 0x80;
/// Stands for all memory: every task reads it, and one with `omp_all_memory` writes it.
const EVERYTHING: usize = usize::MAX;
const BUCKETS: usize = 62;

/// A task's place in the queue of one address.
pub struct Access {
    address: usize,
    task: *mut Node,
    earlier: *mut Access,
    later: *mut Access,
    /// In the latest access to an address: that of the bucket's next address.
    next_address: *mut Access,
    /// `IN` and `INOUT_SET` go together with their like. `OUT` goes alone.
    kind: u8,
    is_granted: bool,
}

/// The latest access to each address.
pub struct Table {
    lock: Lock,
    buckets: [*mut Access; BUCKETS],
}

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
        });
        (*parent).table = table;
    }
    let table = (*parent).table;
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
                kind @ (IN | INOUT_SET) => append(table, node, dependence.address, kind),
                // Running `mutexinoutset` tasks in order keeps them apart.
                _ => append(table, node, dependence.address, OUT),
            }
        }
        let is_ready = (*node).blockers == 0;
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
    let next_address = earlier
        .as_ref()
        .map_or(ptr::null_mut(), |earlier| earlier.next_address);
    access.write(Access {
        address,
        task: node,
        earlier,
        later: ptr::null_mut(),
        next_address,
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
                ..
            } = *(*node).details.accesses.add(index);
            if let Some(earlier) = earlier.as_mut() {
                (earlier.later, earlier.next_address) = (later, next_address);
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
            if earlier.is_null() {
                grant(later, &mut ready);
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
unsafe fn grant(mut next: *mut Access, ready: &mut u32) {
    while let Some(access) = next.as_mut().filter(|access| !access.is_granted) {
        access.is_granted = true;
        (*access.task).blockers -= 1;
        if (*access.task).blockers == 0 {
            (*access.task).next_ready = core::mem::replace(ready, Node::number(access.task));
        }
        next = access.later;
        if access.kind == OUT || next.as_ref().is_some_and(|later| later.kind != access.kind) {
            return;
        }
    }
}
