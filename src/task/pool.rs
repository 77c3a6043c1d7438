//! Memory for tasks. A trip to the heap takes longer than all the rest of making a task, so a team
//! takes one slab from it, and keeps the map of that slab's cells in shared memory.

use crate::memory::heap;
use crate::shared;
use crate::sync::{Atomic, Ordering::*, scope::Team};
use core::ptr::NonNull;

const CELL_BYTES: usize = 256;
const CELLS: u32 = 256;
const SLAB_BYTES: usize = CELL_BYTES * CELLS as usize;
/// How many cells to try before the slab counts as full.
const TRIES: u32 = 4;

#[repr(C)]
struct Pool {
    /// The heap's number for the slab, or 0.
    slab: Atomic<u32, Team>,
    next_cell: Atomic<u32, Team>,
    in_use: [Atomic<u32, Team>; CELLS as usize / 32],
}

#[inline(always)]
fn place() -> *mut Pool {
    shared!(Pool)
}

#[inline(always)]
fn pool() -> &'static Pool {
    // SAFETY: after `prepare`, all access is atomic.
    unsafe { &*place() }
}

/// # Safety
/// Nothing else is using the pool, and it holds no slab.
#[inline(always)]
pub(super) unsafe fn prepare() {
    // SAFETY: the caller vouches that nothing races, and zeroes are an empty pool.
    (0..size_of::<Pool>() / 4).for_each(|word| unsafe { place().cast::<u32>().add(word).write(0) });
}

#[cold]
#[cfg_attr(gpu, linkage = "weak")]
fn take_slab() {
    // One thread fetches it. The others use the heap meanwhile.
    const FETCHING: u32 = 1 << 31;
    if pool().next_cell.fetch_or(FETCHING, Relaxed) & FETCHING == 0
        && let Some(slab) = from_heap(SLAB_BYTES)
    {
        pool().slab.store(heap::number_of(slab), Release);
    }
}

/// The next cell of the slab, if there is one, it is free, and it has room for `size` bytes.
///
/// # Safety
/// As for [`allocate`].
#[inline(always)]
pub unsafe fn next_cell(size: usize) -> Option<NonNull<u8>> {
    let slab = pool().slab.load(Acquire);
    if size > CELL_BYTES || slab == 0 {
        return None;
    }
    let cell = pool().next_cell.fetch_add(1, Relaxed) % CELLS;
    let bit = 1 << (cell % 32);
    let was_free = pool().in_use[cell as usize / 32].fetch_or(bit, Acquire) & bit == 0;
    // SAFETY: the cell is in the slab.
    was_free.then(|| unsafe {
        NonNull::new_unchecked(heap::numbered(slab).add(cell as usize * CELL_BYTES))
    })
}

/// A block on the heap, aligned to its size up to 256 bytes.
///
/// # Safety
/// The pool is prepared, and the block is freed before [`release`].
#[inline(always)]
pub unsafe fn allocate(size: usize) -> Option<NonNull<u8>> {
    if size <= CELL_BYTES && pool().slab.load(Relaxed) == 0 {
        take_slab();
    }
    // SAFETY: the caller vouches for the pool.
    (0..TRIES)
        .find_map(|_| unsafe { next_cell(size) })
        .or_else(|| from_heap(size))
}

/// The heap's own routines, out of line to keep tasks' stack frames small.
#[cfg_attr(gpu, linkage = "weak")]
pub fn from_heap(size: usize) -> Option<NonNull<u8>> {
    heap::allocate(size, heap::MIN_ALIGN)
}

/// # Safety
/// As for [`heap::free`].
#[cfg_attr(gpu, linkage = "weak")]
pub unsafe fn to_heap(block: NonNull<u8>) {
    // SAFETY: the caller vouches for the block.
    unsafe { heap::free(block) }
}

/// # Safety
/// The pool is prepared. `block` is from it or from the heap, and is not used again.
#[inline(always)]
pub unsafe fn free(block: NonNull<u8>) {
    let slab = pool().slab.load(Relaxed);
    let offset = heap::number_of(block).wrapping_sub(slab) as usize * heap::MIN_ALIGN;
    if slab != 0 && offset < SLAB_BYTES {
        let cell = offset / CELL_BYTES;
        pool().in_use[cell / 32].fetch_and(!(1 << (cell % 32)), Release);
    } else {
        // SAFETY: the caller vouches for the block.
        unsafe { to_heap(block) }
    }
}

/// Gives the slab back to the heap.
///
/// # Safety
/// One thread makes this call, after a barrier before which all cells were freed.
#[inline(always)]
pub unsafe fn release() {
    let slab = pool().slab.swap(0, Relaxed);
    pool().next_cell.store(0, Relaxed);
    if slab != 0 {
        // SAFETY: the slab is from the heap, and nobody uses it.
        unsafe { to_heap(NonNull::new_unchecked(heap::numbered(slab))) }
    }
}
