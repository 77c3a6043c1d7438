//! A task's memory: the runtime's node, then the compiler's descriptor, then what it captures.
//!
//! A node lives until its task is complete and all its children are. So a running task may use its
//! own node and its parent's. Its atomics are for other threads; the rest belongs to whichever
//! thread makes or runs it, or is guarded by the parent's lock on dependences.

use super::dependences::{Access, Table};
use super::group::Group;
use super::{are_possible, current, helpers};
use crate::memory::heap;
use crate::openmp::messages;
use crate::openmp::settings::{self, EXPLICIT_TASK, FINAL_TASK, Settings};
use crate::sync::{Atomic, Ordering::*, scope::Team};
use crate::task::{self, pool, queue};
use bitflags::bitflags;
use core::{ffi::c_void, mem::offset_of, ptr, ptr::NonNull};
use static_assertions::const_assert_eq;

bitflags! {
    /// The low half is the compiler's.
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub struct TaskFlags: u32 {
        const FINAL = 2;
        const HAS_DESTRUCTOR = 8;
        const PINNED = 1 << 16;
        /// It is the pattern of a `taskloop`.
        const LOOP = 1 << 17;
        /// Its region defers tasks, so its memory may be the pool's.
        const POOLED = 1 << 18;
        /// It has an event.
        const DETACHED = 1 << 19;
    }
}

pub type Entry = unsafe extern "C" fn(thread: u32, *mut Task) -> i32;

/// The start of the compiler's descriptor. The private copies follow.
#[repr(C)]
pub struct Task {
    pub(super) shared: *mut c_void,
    pub(super) entry: Entry,
    pub(super) part: u32,
    pub(super) destructor: Option<Entry>,
    _priority: usize,
}

const_assert_eq!(size_of::<Task>(), 40);
const_assert_eq!(offset_of!(Task, destructor), 24);

/// Its alignment keeps the descriptor aligned for any private copy.
#[repr(C, align(64))]
pub struct Node {
    pub(super) flags: TaskFlags,
    /// 1 until the task is complete, and 1 for each child that is not.
    pub(super) holds: Atomic<u32, Team>,
    /// The runs and the event that must end before it is complete.
    pub(super) parts_left: Atomic<u32, Team>,
    /// The heap's number for the first of its pinned children that have become ready.
    pub(super) ready_children: Atomic<u32, Team>,
    pub(super) parent: *mut Node,
    /// The group that counts it, or null for the team's own count.
    pub(super) group: *mut Group,
    /// The group that counts its next child.
    pub(super) inner_group: *mut Group,
    /// The dependences of its children.
    pub(super) table: *mut Table,
    pub(super) accesses: *mut Access,
    pub(super) access_count: u32,
    /// Its accesses that wait for earlier ones.
    pub(super) blockers: u32,
    /// The heap's number for the next in a list of ready tasks.
    pub(super) next_ready: u32,
    /// Its pinned children that have not run yet.
    pub(super) pinned_children: u32,
    /// Where the queue stood when it started: what its thread has queued since descends from it.
    pub(super) since: u32,
    /// The heap's number for the task that it interrupted.
    pub(super) interrupted: u32,
    pub(super) settings: Settings,
    pub(super) task_bytes: u32,
    pub(super) shared_bytes: u32,
    pub(super) has_started: bool,
    /// An untied task has asked to be called again for its next part.
    pub(super) resumes: bool,
    pub(super) has_detached_child: bool,
    /// Other threads may change `holds`.
    pub(super) is_held: bool,
    pub(super) iterations: super::loops::Iterations,
}

const_assert_eq!(size_of::<Node>(), 128);

/// Memory for the runtime's records, from the pool if `is_pooled`.
#[inline(always)]
pub(super) fn allocate_bytes(size: usize, is_pooled: bool) -> *mut u8 {
    // SAFETY: a region that defers has a pool, and waits for its tasks.
    let block = if is_pooled {
        unsafe { pool::allocate(size) }
    } else {
        pool::from_heap(size)
    };
    block
        .unwrap_or_else(|| messages::stop(c"the device heap is out of memory for tasks"))
        .as_ptr()
}

#[inline(always)]
pub(super) unsafe fn free_bytes<T>(block: *mut T, is_pooled: bool) {
    let block = NonNull::new_unchecked(block.cast());
    if is_pooled {
        pool::free(block)
    } else {
        pool::to_heap(block)
    }
}

/// A descriptor with room for the private copies and for the addresses of shared variables.
/// The host looks for this name, to give programs with tasks a larger stack.
#[unsafe(export_name = "__gridrt_allocate_task")]
pub extern "C" fn allocate(
    flags: TaskFlags,
    task_bytes: usize,
    shared_bytes: usize,
    entry: Entry,
) -> *mut Task {
    let (task_bytes, shared_bytes) = (
        task_bytes.next_multiple_of(8),
        shared_bytes.next_multiple_of(8),
    );
    if !are_possible() {
        messages::stop(
            c"the link has missed this kernel's tasks; pass it gridrt's configuration file",
        );
    }
    let (outer, is_pooled) = (settings::get(), helpers().is_some());
    let mut flags = flags & (TaskFlags::FINAL | TaskFlags::HAS_DESTRUCTOR);
    flags.set(TaskFlags::POOLED, is_pooled);
    flags.set(TaskFlags::PINNED, !is_pooled || outer.has(FINAL_TASK));
    let settings = outer.with(EXPLICIT_TASK, true).with(
        FINAL_TASK,
        outer.has(FINAL_TASK) || flags.contains(TaskFlags::FINAL),
    );
    let node = allocate_bytes(
        size_of::<Node>().saturating_add(task_bytes + shared_bytes),
        is_pooled,
    )
    .cast::<Node>();
    // SAFETY: the block has room for all three, and is aligned to its size.
    unsafe {
        node.write(Node {
            settings,
            task_bytes: task_bytes as u32,
            shared_bytes: shared_bytes as u32,
            ..Node::new(flags)
        });
        let task = Node::task(node);
        task.write(Task {
            shared: task.byte_add(task_bytes).cast(),
            entry,
            part: 0,
            destructor: None,
            _priority: 0,
        });
        task
    }
}

impl Node {
    #[inline(always)]
    fn new(flags: TaskFlags) -> Self {
        // SAFETY: all zeroes is a valid node.
        Self {
            flags,
            holds: Atomic::new(1),
            parts_left: Atomic::new(1),
            ..unsafe { core::mem::zeroed() }
        }
    }

    #[inline(always)]
    pub(super) fn of(task: *mut Task) -> *mut Self {
        task.cast::<Self>().wrapping_sub(1)
    }

    #[inline(always)]
    pub(super) fn task(node: *mut Self) -> *mut Task {
        node.wrapping_add(1).cast()
    }

    #[inline(always)]
    pub(super) unsafe fn number(node: *mut Self) -> u32 {
        heap::number_of(NonNull::new_unchecked(node.cast()))
    }

    #[inline(always)]
    pub(super) fn numbered(number: u32) -> Option<*mut Self> {
        (number != 0).then(|| heap::numbered(number).cast())
    }

    /// The node of this thread's current task, if it has one.
    #[inline(always)]
    pub(super) fn current() -> Option<*mut Self> {
        are_possible().then(|| Self::numbered(current().mine().get()))?
    }

    /// The node of this thread's current task. An implicit one gets it with its first child.
    #[inline(always)]
    pub(super) fn current_or_new() -> *mut Self {
        Self::current().unwrap_or_else(new_implicit_task)
    }

    /// Whether any word that the task captures is an address on this thread's stack.
    #[inline(always)]
    pub(super) unsafe fn points_into_stack(node: *mut Self) -> bool {
        let words = ((*node).task_bytes + (*node).shared_bytes) as usize / 8;
        let word = |index| Self::task(node).cast::<*const u8>().add(index).read();
        (size_of::<Task>() / 8..words).fold(false, |found, index| {
            found | crate::arch::is_on_stack(word(index))
        })
    }

    /// Makes the task a child of the current one, which it returns.
    #[inline(always)]
    pub(super) unsafe fn adopt(node: *mut Self) -> *mut Self {
        let parent = Self::current_or_new();
        // Its children read this, so only the first may write it.
        if !(*parent).is_held {
            (*parent).is_held = true;
        }
        Self::adopt_into(node, parent);
        parent
    }

    #[inline(always)]
    pub(super) unsafe fn adopt_into(node: *mut Self, parent: *mut Self) {
        let group = (*parent).inner_group;
        ((*node).parent, (*node).group, (*node).inner_group) = (parent, group, group);
        (*parent).holds.fetch_add(1, Relaxed);
        Self::count_of(group).fetch_add(1, Relaxed);
    }

    #[inline(always)]
    pub(super) unsafe fn count_of(group: *mut Group) -> &'static Atomic<u32, Team> {
        group
            .as_ref()
            .map_or(task::unfinished(), |group| &group.unfinished)
    }

    /// Drops a hold, and frees the node with the last.
    #[inline(always)]
    pub(super) unsafe fn release(node: *mut Self) {
        if !(*node).is_held || (*node).holds.fetch_sub(1, AcqRel) == 1 {
            if !(*node).table.is_null() {
                free_bytes((*node).table, false);
            }
            free_bytes(node, (*node).flags.contains(TaskFlags::POOLED));
        }
    }
}

#[cold]
#[inline(never)]
fn new_implicit_task() -> *mut Node {
    // A region that does not defer has no count of the team's, so each thread keeps its own.
    let (group, since) = if helpers().is_some() {
        (ptr::null_mut(), queue::now())
    } else {
        (Group::new(ptr::null_mut()), 0)
    };
    let node = allocate_bytes(size_of::<Node>(), false).cast::<Node>();
    // SAFETY: the block has room for a node.
    unsafe {
        node.write(Node {
            group,
            inner_group: group,
            since,
            ..Node::new(TaskFlags::empty())
        });
        current().mine().set(Node::number(node));
    }
    node
}

/// Frees the node of an implicit task whose tasks are all complete.
#[inline(always)]
pub(super) fn dispose_of_implicit_task() {
    let Some(node) = Node::current() else { return };
    // SAFETY: nothing else refers to the node or its group any more.
    unsafe {
        if !(*node).group.is_null() {
            free_bytes((*node).group, false);
        }
        Node::release(node);
    }
}
