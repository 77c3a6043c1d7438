//! Memory that the compilers allocate.

use crate::openmp::allocator::{self, Allocator};
use crate::openmp::escaping;
use core::ffi::c_void;

export! { "__kmpc_";
    fn alloc_shared(size: usize) -> *mut u8 {
        escaping::allocate(size)
    }

    fn free_shared(block: *mut u8, _size: usize) {
        escaping::free(block);
    }

    fn alloc(_: i32, size: usize, allocator: *const c_void) -> *mut u8 {
        Allocator(allocator.addr()).allocate_or_stop(size, 1)
    }

    fn aligned_alloc(_: i32, align: usize, size: usize, allocator: *const c_void) -> *mut u8 {
        Allocator(allocator.addr()).allocate_or_stop(size, align)
    }

    fn free(_: i32, block: *mut u8, _allocator: *const c_void) {
        allocator::free(block);
    }
}
