//! A heap for all threads of a GPU, in a static array that only images which allocate carry.
//!
//! It is cut into pages. A page holds blocks of one power-of-two size, or is part of one large
//! block, and is free for any use again once its last block is. Nothing here waits for a lock.

mod large;
mod pages;
mod small;

use core::ptr::NonNull;
use pages::{PAGE_BYTES, Page};

/// The alignment of every block.
pub const MIN_ALIGN: usize = 16;
/// The largest alignment that can be asked for.
pub const MAX_ALIGN: usize = PAGE_BYTES;

/// A block of at least `size` bytes, or `None` if there is no room. `align` is a power of two.
#[inline]
pub fn allocate(size: usize, align: usize) -> Option<NonNull<u8>> {
    if align > MAX_ALIGN {
        return None;
    }
    let size = size.max(align).max(MIN_ALIGN);
    if size <= PAGE_BYTES / 2 {
        small::allocate(size)
    } else {
        large::allocate(size)
    }
}

/// Gives a block back.
///
/// # Safety
/// `block` came from [`allocate`], and is not used again.
#[inline]
pub unsafe fn free(block: NonNull<u8>) {
    let (page, offset) = Page::of(block);
    match page.block_size_log2() {
        Some(size_log2) => small::free(page, (offset >> size_log2) as u32),
        None => large::free(page),
    }
}

/// The bytes that a live block has room for.
#[inline]
pub fn capacity(block: NonNull<u8>) -> usize {
    let (page, _) = Page::of(block);
    page.block_size_log2()
        .map_or_else(|| large::capacity(page), |size_log2| 1 << size_log2)
}

/// A number, never 0, that stands for a block in half the room of its address.
#[inline(always)]
pub fn number_of(block: NonNull<u8>) -> u32 {
    ((block.addr().get() - pages::first_page().addr()) / MIN_ALIGN) as u32 + 1
}

/// The block that a number stands for.
#[inline(always)]
pub fn numbered(number: u32) -> *mut u8 {
    pages::first_page().wrapping_add((number as usize - 1) * MIN_ALIGN)
}

/// The same address in the heap, in a form from which LLVM sees that it is in global memory.
#[inline(always)]
pub fn locate<T>(address: *mut T) -> *mut T {
    pages::first_page().with_addr(address.addr()).cast()
}
