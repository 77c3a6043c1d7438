//! Task groups, and the reductions that belong to them.

use super::node::{Node, allocate_bytes, free_bytes};
use super::run;
use crate::arch;
use crate::memory::heap;
use crate::openmp::{messages, region};
use crate::sync::{Atomic, Ordering::*, scope::Team};
use core::{ptr, ptr::NonNull, slice};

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

/// clang gives the size of one element for an array section of constant length. The host library
/// leaves such a section this much room too.
const SMALLEST_COPY: usize = 64;

/// A reduction. Each thread makes its private copy when it first needs one.
struct Copies {
    item: Reduction,
    /// What the initialiser reads: the original, or its image if other threads could not reach it.
    original: *mut u8,
    /// The heap's number for the copy of the thread that began the group.
    own: Atomic<u32, Team>,
    /// That for an array of such numbers, with one for each thread.
    others: Atomic<u32, Team>,
}

/// It lives until the task that began it has seen all of its tasks complete.
pub struct Group {
    pub(super) unfinished: Atomic<u32, Team>,
    is_cancelled: Atomic<u32, Team>,
    outer: *mut Group,
    reductions: *mut Copies,
    reduction_count: usize,
    /// The thread that began it.
    owner: u32,
    threads: u32,
    is_pooled: bool,
}

impl Group {
    #[inline(always)]
    pub(super) fn new(outer: *mut Self) -> *mut Self {
        let group = allocate_bytes(size_of::<Self>(), false).cast::<Self>();
        let (reductions, threads) = (ptr::dangling_mut(), region::thread_count());
        // SAFETY: the block has room for a group.
        unsafe {
            group.write(Self {
                unfinished: Atomic::new(0),
                is_cancelled: Atomic::new(0),
                outer,
                reductions,
                reduction_count: 0,
                owner: region::thread_number(),
                is_pooled: super::helpers().is_some(),
                threads,
            })
        };
        group
    }

    /// Whether `group`, which may be null, has a reduction of what is at `address`.
    #[inline(always)]
    pub(super) unsafe fn reduces(group: *const Self, address: *const u8) -> bool {
        let is_named = |copies: &Copies| ptr::eq(address, copies.item.shared);
        group
            .as_ref()
            .is_some_and(|group| group.reductions().iter().any(is_named))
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
        for copy in copies.all(group) {
            (copies.item.combine)(copies.item.shared, copy);
            if let Some(destroy) = copies.item.destroy {
                destroy(copy);
            }
            free_bytes(copy, group.is_pooled);
        }
        if let Some(others) = numbered(&copies.others) {
            free_bytes(others, false);
        }
        if copies.original != copies.item.original {
            free_bytes(copies.original, group.is_pooled);
        }
    }
    if group.reduction_count != 0 {
        free_bytes(group.reductions, false);
    }
    let outer = group.outer;
    free_bytes(core::mem::replace(&mut (*node).inner_group, outer), false);
}

#[inline(always)]
fn numbered(number: &Atomic<u32, Team>) -> Option<*mut u8> {
    // UNTESTED(Acquire): as in `place`.
    let number = number.load(Acquire);
    (number != 0).then(|| heap::numbered(number))
}

#[inline(always)]
unsafe fn number_of(block: *mut u8) -> u32 {
    heap::number_of(NonNull::new_unchecked(block))
}

impl Copies {
    #[inline(always)]
    unsafe fn others(&self, group: &Group) -> &[Atomic<u32, Team>] {
        numbered(&self.others).map_or(&[], |others| {
            slice::from_raw_parts(others.cast(), group.threads as usize)
        })
    }

    /// The copies that have been made.
    #[inline(always)]
    unsafe fn all(&self, group: &Group) -> impl Iterator<Item = *mut u8> {
        [&self.own]
            .into_iter()
            .chain(self.others(group))
            .filter_map(numbered)
    }

    /// Where this thread's copy is noted.
    #[inline(always)]
    unsafe fn place(&self, group: &Group) -> &Atomic<u32, Team> {
        let thread = region::thread_number();
        if thread == group.owner {
            return &self.own;
        }
        if numbered(&self.others).is_none() {
            let others = allocate_bytes(4 * group.threads as usize, false).cast::<u32>();
            // LLVM would turn plain stores into a loop over bytes.
            (0..group.threads as usize).for_each(|thread| others.add(thread).write_volatile(0));
            if self
                .others
                // UNTESTED(Acquire, Release): the simulator takes those volatile stores for atomic
                // ones.
                .compare_exchange(0, number_of(others.cast()), AcqRel)
                .is_err()
            {
                free_bytes(others, false);
            }
        }
        self.others(group).get_unchecked(thread as usize)
    }

    /// This thread's copy. A size is a multiple of its type's alignment, and a block is aligned to its size.
    #[inline(always)]
    unsafe fn mine(&self, group: &Group) -> *mut u8 {
        let place = self.place(group);
        numbered(place).unwrap_or_else(|| {
            let copy = allocate_bytes(self.item.size.max(SMALLEST_COPY), group.is_pooled);
            match self.item.initialise {
                Some(initialise) => initialise(copy, self.original),
                None => copy.write_bytes(0, self.item.size),
            }
            place.store(number_of(copy), Relaxed);
            copy
        })
    }
}

/// Gives the group that the current task has just begun its reductions, and returns a handle.
#[cfg_attr(gpu, linkage = "weak")]
pub unsafe fn add_reductions(items: &[Reduction]) -> *mut core::ffi::c_void {
    let Some(group) = Node::current().map(|node| (*node).inner_group) else {
        return ptr::null_mut();
    };
    let all = allocate_bytes(items.len() * size_of::<Copies>(), false).cast::<Copies>();
    for (index, mut item) in items.iter().copied().enumerate() {
        if item.original.is_null() {
            item.original = item.shared;
        }
        let mut original = item.original;
        if (*group).is_pooled && arch::is_on_stack(original) {
            original = allocate_bytes(item.size.max(SMALLEST_COPY), true);
            original.copy_from_nonoverlapping(item.original, item.size);
        }
        all.add(index).write(Copies {
            item,
            original,
            own: Atomic::new(0),
            others: Atomic::new(0),
        });
    }
    ((*group).reductions, (*group).reduction_count) = (all, items.len());
    group.cast()
}

/// The innermost reduction of the enclosing groups that is such.
#[inline(always)]
unsafe fn find(
    is_such: impl Fn(&Group, &Copies) -> bool,
) -> Option<(&'static Group, &'static Copies)> {
    enclosing().find_map(|group| {
        Some((
            group,
            group
                .reductions()
                .iter()
                .find(|copies| is_such(group, copies))?,
        ))
    })
}

/// This thread's copy of a reduction item, which is named by its own address or by any copy's.
#[cfg_attr(gpu, linkage = "weak")]
pub unsafe fn private_copy(item: *mut u8) -> *mut u8 {
    let found = find(|_, copies| item == copies.item.shared || item == copies.item.original)
        .or_else(|| find(|group, copies| copies.all(group).any(|copy| copy == item)));
    let Some((group, copies)) = found else {
        messages::stop(c"`in_reduction` names a variable that no enclosing task reduction has")
    };
    copies.mine(group)
}

/// Cancels the innermost group.
#[inline(always)]
pub(in crate::openmp) fn cancel_group() {
    // SAFETY: a group outlives its tasks.
    if let Some(group) = unsafe { enclosing() }.next() {
        group.is_cancelled.store(1, Release);
    }
}

#[inline(always)]
pub(in crate::openmp) fn is_group_cancelled() -> bool {
    // SAFETY: a group outlives its tasks.
    unsafe { enclosing() }.any(|group| group.is_cancelled.load(Acquire) != 0)
}
