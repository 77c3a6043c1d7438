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
use crate::sync::{Atomic, Ordering, Ordering::*, scope::Team};
use crate::task::{self, pool, queue};
use bitflags::bitflags;
use core::{ffi::c_void, mem::offset_of, num::NonZero, ptr, ptr::NonNull};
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
        /// It has dependences.
        const DEPENDS = 1 << 20;
        /// It needs its parent's stack, and is pinned too.
        const ON_STACK = 1 << 21;
        /// Once it is ready, it goes back to its parent if that has not ended.
        const RETURNS = 1 << 22;
        /// It has a `mutexinoutset` dependence.
        const EXCLUSIVE = 1 << 23;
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
///
/// A load after a store goes to the L2 cache, for 32 bytes. So the first 32 have all that the end of
/// a task without children or dependences needs.
#[repr(C, align(64))]
pub struct Node {
    pub(super) flags: TaskFlags,
    pub(super) has_started: bool,
    /// An untied task has asked to be called again for its next part.
    pub(super) resumes: bool,
    /// Some of its children may come to `ready_children`.
    pub(super) takes_back: bool,
    /// It has had a child, or something else has had a hold on it.
    pub(super) is_held: bool,
    pub(super) parent: *mut Node,
    /// The group that counts it, or null for the team's own count.
    pub(super) group: *mut Group,
    /// The heap's number for the task that it interrupted.
    pub(super) interrupted: u32,
    /// Where the queue stood when it started: what its thread has queued since descends from it.
    pub(super) since: u32,
    /// The group that counts its next child.
    pub(super) inner_group: *mut Group,
    pub(super) settings: Settings,
    pub(super) task_bytes: u32,
    pub(super) shared_bytes: u32,
    /// Its children that need its stack, and have not run yet.
    pub(super) pinned_children: u32,
    /// The heap's number for the next in a list of ready tasks.
    pub(super) next_ready: u32,
    /// 1 until the task is complete, and 1 for each child that is not.
    pub(super) holds: Atomic<u32, Team>,
    /// The runs of a loop, or the run and the event, that must end before it is complete.
    pub(super) parts_left: Atomic<u32, Team>,
    /// The heap's number for the first of the ready children that have come back to it, or
    /// `CLOSED` once it has ended.
    pub(super) ready_children: Atomic<u32, Team>,
    pub(super) access_count: u32,
    /// Its accesses that wait for earlier ones.
    pub(super) blockers: u32,
    pub(super) has_detached_child: bool,
    /// How many of its nearest ancestors lie below it on the stack, because the queue was full.
    pub(super) nesting: u8,
    /// The dependences of its children.
    pub(super) table: *mut Table,
    pub(super) details: Details,
}

/// What only some kinds of task have. The flags say which.
pub(super) union Details {
    pub(super) accesses: *mut Access,
    pub(super) iterations: super::loops::Iterations,
}

const_assert_eq!(size_of::<Node>(), 128);

/// Memory for the runtime's records, from the pool if `is_pooled`.
///
/// The host looks for this name, to give programs with tasks a larger stack.
#[unsafe(export_name = "__gridrt_allocate_task")]
#[cfg_attr(gpu, linkage = "weak")]
pub(super) extern "C" fn allocate_bytes(size: usize, is_pooled: bool) -> *mut u8 {
    let block = if is_pooled {
        // SAFETY: a region that defers has a pool, and waits for its tasks.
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
#[inline(always)]
pub fn allocate(
    flags: TaskFlags,
    task_bytes: usize,
    shared_bytes: usize,
    entry: Entry,
) -> *mut Task {
    if !are_possible() {
        messages::stop(c"the link has missed this kernel's tasks; give it gridrt's configuration");
    }
    let (task_bytes, shared_bytes) = (
        task_bytes.next_multiple_of(8),
        shared_bytes.next_multiple_of(8),
    );
    let (outer, is_pooled) = (settings::given(Node::own_settings()), helpers().is_some());
    let mut flags = flags & (TaskFlags::FINAL | TaskFlags::HAS_DESTRUCTOR);
    flags.set(TaskFlags::POOLED, is_pooled);
    flags.set(TaskFlags::PINNED, !is_pooled || outer.has(FINAL_TASK));
    let is_final = outer.has(FINAL_TASK) || flags.contains(TaskFlags::FINAL);
    let node = Node::allocate(flags, task_bytes + shared_bytes);
    let task = Node::task(node);
    // SAFETY: the block has room for the descriptor.
    unsafe {
        (*node).settings = outer.with(EXPLICIT_TASK, true).with(FINAL_TASK, is_final);
        ((*node).task_bytes, (*node).shared_bytes) = (task_bytes as u32, shared_bytes as u32);
        task.write(Task {
            shared: task.byte_add(task_bytes).cast(),
            entry,
            part: 0,
            destructor: None,
            _priority: 0,
        });
    }
    task
}

impl Node {
    /// Memory for a node with `bytes` after it. A block is aligned to its size.
    #[inline(always)]
    pub(super) fn allocate(flags: TaskFlags, bytes: usize) -> *mut Self {
        let (size, is_pooled) = (size_of::<Self>() + bytes, flags.contains(TaskFlags::POOLED));
        // SAFETY: a region that defers has a pool.
        let cell = is_pooled
            .then(|| unsafe { pool::next_cell(size) })
            .flatten();
        let node = cell
            .map_or_else(|| allocate_bytes(size, is_pooled), NonNull::as_ptr)
            .cast::<Self>();
        // SAFETY: the block has room for a node, and zeroes are valid for all of it.
        unsafe {
            (0..offset_of!(Self, details) / 8)
                .for_each(|word| node.cast::<u64>().add(word).write(0));
            ((*node).flags, (*node).holds) = (flags, Atomic::new(1));
        }
        node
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

    /// The settings of this thread's current task, if that is an explicit one.
    #[inline(always)]
    pub(super) fn own_settings() -> Option<NonNull<Settings>> {
        // SAFETY: it is the current task.
        let settings = unsafe { &mut (*Self::current()?).settings };
        settings.has(EXPLICIT_TASK).then(|| settings.into())
    }

    /// The node of this thread's current task. An implicit one gets it with its first child.
    #[inline(always)]
    pub(super) fn current_or_new() -> *mut Self {
        heap::numbered(
            NonZero::new(current().mine().get()).map_or_else(new_implicit_task, u32::from),
        )
        .cast()
    }

    /// Whether any word that the task captures is such.
    #[inline(always)]
    pub(super) unsafe fn captures(node: *mut Self, is_such: impl Fn(*const u8) -> bool) -> bool {
        const FIRST: usize = size_of::<Task>() / 8;
        /// So many are read at once and with no loop, which lets LLVM use the values just stored.
        const UNROLLED: usize = 6;
        let words = ((*node).task_bytes + (*node).shared_bytes) as usize / 8;
        let is_such_at = |index| is_such(Self::task(node).cast::<*const u8>().add(index).read());
        (FIRST..FIRST + UNROLLED).fold(false, |found, index| {
            found | (index < words && is_such_at(index))
        }) || (FIRST + UNROLLED..words).any(is_such_at)
    }

    /// Makes the task a child of the current one, which it returns.
    #[inline(always)]
    pub(super) unsafe fn adopt(node: *mut Self) -> *mut Self {
        let parent = Self::current_or_new();
        let group = (*parent).inner_group;
        (*parent).is_held = true;
        ((*node).parent, (*node).group, (*node).inner_group) = (parent, group, group);
        (*parent).holds.fetch_add(1, Relaxed);
        Self::count(group, 1, Relaxed);
        parent
    }

    /// Adds to the unfinished tasks of a group, or of the team. Each branch knows its kind of memory.
    #[inline(always)]
    pub(super) unsafe fn count(group: *mut Group, change: i32, order: Ordering) {
        if group.is_null() {
            task::unfinished().fetch_add(change as u32, order);
        } else {
            (*heap::locate(group))
                .unfinished
                .fetch_add(change as u32, order);
        }
    }

    /// Drops the hold that a task has on its own node.
    #[inline(always)]
    pub(super) unsafe fn retire(node: *mut Self) {
        if (*node).is_held {
            Self::release(node);
        } else {
            free_bytes(node, (*node).flags.contains(TaskFlags::POOLED));
        }
    }

    /// Drops a hold, and frees the node with the last.
    #[inline(always)]
    pub(super) unsafe fn release(node: *mut Self) {
        if (*heap::locate(node)).holds.fetch_sub(1, AcqRel) == 1 {
            if !(*node).table.is_null() {
                free_bytes((*node).table, false);
            }
            free_bytes(node, (*node).flags.contains(TaskFlags::POOLED));
        }
    }
}

#[cold]
#[cfg_attr(gpu, linkage = "weak")]
fn new_implicit_task() -> u32 {
    // A region that does not defer has no count of the team's, so each thread keeps its own.
    let (group, since) = if helpers().is_some() {
        (ptr::null_mut(), queue::now())
    } else {
        (Group::new(ptr::null_mut()), 0)
    };
    let node = Node::allocate(TaskFlags::empty(), 0);
    // SAFETY: nothing else knows the node.
    let number = unsafe {
        ((*node).group, (*node).inner_group, (*node).since) = (group, group, since);
        Node::number(node)
    };
    current().mine().set(number);
    number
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
