//! The heap as the global allocator, so that kernels can use the `alloc` crate.

use super::heap;
use core::alloc::{GlobalAlloc, Layout};
use core::ptr::{NonNull, null_mut};

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: the heap gives each block to one owner, with at least the size and alignment asked for.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        heap::allocate(layout.size(), layout.align()).map_or(null_mut(), NonNull::as_ptr)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the caller gives up a block of this heap.
        unsafe { heap::free(NonNull::new_unchecked(block)) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller owns the block, and vouches that the new layout is valid.
        unsafe {
            let capacity = heap::capacity(NonNull::new_unchecked(block));
            if (capacity / 2..=capacity).contains(&size) {
                return block;
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
