//! Task groups, and the reductions that belong to them.

use super::node::{Node, allocate_bytes, free_bytes};
use super::run;
use crate::openmp::{messages, region};
use crate::sync::{Atomic, Ordering::*, scope::Team};
use core::{ptr, slice};

/// An item of a task reduction, as the compiler describes it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reduction {
    shared: *mut u8,
    original: *mut u8,
    size: usize,
    initialise: Option<unsafe extern "C" fn(private: *mut u8, original: *mut u8)>,
    destroy: Option<unsafe extern "C" fn(private: *mut u8)>,
    combine: unsafe extern "C" fn(shared: *mut u8, private: *mut u8),
    _flags: u32,
}

static_assertions::const_assert_eq!(size_of::<Reduction>(), 56);

/// A reduction with a private copy for each thread, and after them a byte that says which are in use.
struct Copies {
    item: Reduction,
    memory: *mut u8,
}

/// It lives until the task that began it has seen all of its tasks complete.
pub struct Group {
    pub(super) unfinished: Atomic<u32, Team>,
    is_cancelled: Atomic<u32, Team>,
    outer: *mut Group,
    reductions: *mut Copies,
    reduction_count: usize,
    threads: usize,
}

impl Group {
    #[inline(always)]
    pub(super) fn new(outer: *mut Self) -> *mut Self {
        let group = allocate_bytes(size_of::<Self>(), false).cast::<Self>();
        let (reductions, threads) = (ptr::dangling_mut(), region::thread_count() as usize);
        // SAFETY: the block has room for a group.
        unsafe {
            group.write(Self {
                unfinished: Atomic::new(0),
                is_cancelled: Atomic::new(0),
                outer,
                reductions,
                reduction_count: 0,
                threads,
            })
        };
        group
    }

    #[inline(always)]
    unsafe fn reductions(&self) -> &[Copies] {
        slice::from_raw_parts(self.reductions, self.reduction_count)
    }
}

/// The groups that the current task's next child would be in, innermost first.
#[inline(always)]
unsafe fn enclosing() -> impl Iterator<Item = &'static Group> {
    core::iter::successors(
        Node::current().and_then(|node| (*node).inner_group.as_ref()),
        |group| group.outer.as_ref(),
    )
}

#[cfg_attr(gpu, linkage = "weak")]
pub fn begin_group() {
    if !super::are_possible() {
        return;
    }
    let node = Node::current_or_new();
    // SAFETY: it is the current task.
    unsafe { (*node).inner_group = Group::new((*node).inner_group) };
}

/// Runs descendants of the current task until all tasks of `group` are complete.
#[cfg_attr(gpu, linkage = "weak")]
pub(super) unsafe fn wait_for(group: *mut Group) {
    run::wait_until(|| (*group).unfinished.load(Acquire) == 0);
}

/// # Safety
/// The current task has begun a group.
#[inline(always)]
pub unsafe fn end_group() {
    if let Some(node) = Node::current() {
        wait_for((*node).inner_group);
        close(node);
    }
}

#[cfg_attr(gpu, linkage = "weak")]
unsafe fn close(node: *mut Node) {
    let group = &*(*node).inner_group;
    for copies in group.reductions() {
        for thread in (0..group.threads).filter(|&thread| *copies.flag(thread, group.threads) != 0)
        {
            (copies.item.combine)(copies.item.shared, copies.of(thread));
            if let Some(destroy) = copies.item.destroy {
                destroy(copies.of(thread));
            }
        }
        free_bytes(copies.memory, false);
    }
    if group.reduction_count != 0 {
        free_bytes(group.reductions, false);
    }
    let outer = group.outer;
    free_bytes(core::mem::replace(&mut (*node).inner_group, outer), false);
}

impl Copies {
    /// A size is a multiple of its type's alignment, and the heap aligns a block to its size.
    #[inline(always)]
    unsafe fn of(&self, thread: usize) -> *mut u8 {
        self.memory.add(thread * self.item.size)
    }

    #[inline(always)]
    unsafe fn flag(&self, thread: usize, threads: usize) -> *mut u8 {
        self.of(threads).add(thread)
    }

    /// Makes a thread's copy.
    #[inline(always)]
    unsafe fn start(&self, thread: usize, threads: usize) {
        match self.item.initialise {
            Some(initialise) => initialise(
                self.of(thread),
                if self.item.original.is_null() {
                    self.item.shared
                } else {
                    self.item.original
                },
            ),
            None => self.of(thread).write_bytes(0, self.item.size),
        }
        *self.flag(thread, threads) = 1;
    }
}

/// Gives the group that the current task has just begun its reductions, and returns a handle.
#[cfg_attr(gpu, linkage = "weak")]
pub unsafe fn add_reductions(items: &[Reduction]) -> *mut core::ffi::c_void {
    let Some(group) = Node::current().map(|node| (*node).inner_group) else {
        return ptr::null_mut();
    };
    let (all, threads) = (
        allocate_bytes(items.len() * size_of::<Copies>(), false).cast::<Copies>(),
        (*group).threads,
    );
    for (index, &item) in items.iter().enumerate() {
        let copies = Copies {
            item,
            memory: allocate_bytes((item.size + 1) * threads, false),
        };
        copies.flag(0, threads).write_bytes(0, threads);
        all.add(index).write(copies);
    }
    ((*group).reductions, (*group).reduction_count) = (all, items.len());
    group.cast()
}

/// This thread's copy of a reduction item, which is named by its own address or by any copy's.
#[cfg_attr(gpu, linkage = "weak")]
pub unsafe fn private_copy(item: *mut u8) -> *mut u8 {
    for group in enclosing() {
        let names = |copies: &&Copies| {
            item == copies.item.shared
                || item == copies.item.original
                || (copies.of(0)..copies.of(group.threads)).contains(&item)
        };
        if let Some(copies) = group.reductions().iter().find(names) {
            let thread = region::thread_number() as usize;
            if *copies.flag(thread, group.threads) == 0 {
                copies.start(thread, group.threads);
            }
            return copies.of(thread);
        }
    }
    messages::stop(c"`in_reduction` names a variable that no enclosing task reduction has")
}

/// Cancels the innermost group.
#[inline(always)]
pub(in crate::openmp) fn cancel_group() {
    // SAFETY: a group outlives its tasks.
    if let Some(group) = unsafe { enclosing() }.next() {
        group.is_cancelled.store(1, Relaxed);
    }
}

#[inline(always)]
pub(in crate::openmp) fn is_group_cancelled() -> bool {
    // SAFETY: a group outlives its tasks.
    unsafe { enclosing() }.any(|group| group.is_cancelled.load(Relaxed) != 0)
}
