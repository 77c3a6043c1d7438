//! The parts of the C and C++ libraries that offloaded code expects. A program may replace them.

use crate::openmp::allocator::{self, Allocator};
use crate::openmp::bytes::{self, WideAtomic};
use crate::openmp::messages::{self, Place};
use core::ffi::{c_char, c_void};

crate::arch::without_driver_library! {
    export! { "";
        fn malloc(size: usize) -> *mut u8 {
            Allocator::DEFAULT_MEMORY.allocate(size, 1)
        }

        fn free(block: *mut u8) {
            allocator::free(block);
        }

        #[inline(never)]
        fn vprintf(format: *const c_char, arguments: *const c_void) -> i32 {
            crate::openmp::host::print(format, arguments)
        }
    }
}

#[cfg(gpu)]
#[unsafe(no_mangle)]
unsafe extern "C" fn printf(format: *const c_char, arguments: ...) -> i32 {
    // On both GPUs the list is a pointer to the packed arguments.
    messages::vprintf(format, core::mem::transmute_copy(&arguments))
}

export! { "";
    fn memcmp(left: *const u8, right: *const u8, size: usize) -> i32 {
        bytes::compare(left, right, size)
    }

    fn memset(to: *mut u8, byte: i32, size: usize) -> *mut u8 {
        to.write_bytes(byte as u8, size);
        to
    }

    fn __assert_fail(condition: *const c_char, file: *const c_char, line: u32, function: *const c_char) {
        messages::fail(condition, Place { file, line, function });
    }

    fn __assert_fail_internal(condition: *const c_char, message: *const c_char, file: *const c_char, line: u32, function: *const c_char) {
        messages::fail(if message.is_null() { condition } else { message }, Place { file, line, function });
    }

    fn __assert_assume(condition: bool) {
        core::hint::assert_unchecked(condition);
    }

    fn __cxa_pure_virtual() {
        messages::stop(c"a pure virtual function was called");
    }

    fn __cxa_deleted_virtual() {
        messages::stop(c"a deleted virtual function was called");
    }
}

export! { "gridrt_";
    /// What `assert` calls on AMD: see `include/assert.h`.
    fn assert_fail(condition: *const c_char, file: *const c_char, line: u32, function: *const c_char) {
        messages::fail_in_place(condition, Place { file, line, function });
    }
}

export! { "__atomic_";
    fn load(size: usize, object: *mut u8, value: *mut u8, _order: i32) {
        WideAtomic { object, size }.load(value);
    }

    fn store(size: usize, object: *mut u8, value: *const u8, _order: i32) {
        WideAtomic { object, size }.store(value);
    }

    fn exchange(size: usize, object: *mut u8, value: *const u8, old: *mut u8, _order: i32) {
        WideAtomic { object, size }.exchange(value, old);
    }

    fn compare_exchange(size: usize, object: *mut u8, expected: *mut u8, value: *mut u8, _success: i32, _failure: i32) -> bool {
        WideAtomic { object, size }.compare_exchange(expected, value)
    }
}

/// Exports C++'s `operator new` and `operator delete` under their mangled names.
macro_rules! operators {
    (
        new: $($new:ident)*; aligned new: $($aligned:ident)*; nothrow new: $($nothrow:ident)*;
        delete: $($delete:ident($($extra:ty),*))*
    ) => {
        export! { "";
            $(#[allow(non_snake_case)]
            fn $new(size: usize) -> *mut u8 {
                Allocator::DEFAULT_MEMORY.allocate_or_stop(size, 1)
            })*

            $(#[allow(non_snake_case)]
            fn $aligned(size: usize, align: usize) -> *mut u8 {
                Allocator::DEFAULT_MEMORY.allocate_or_stop(size, align)
            })*

            $(#[allow(non_snake_case)]
            fn $nothrow(size: usize, _: *const c_void) -> *mut u8 {
                Allocator::DEFAULT_MEMORY.allocate(size.max(1), 1)
            })*

            $(#[allow(non_snake_case)]
            fn $delete(block: *mut u8 $(, _: $extra)*) {
                allocator::free(block);
            })*
        }
    };
}

operators! {
    new: _Znwm _Znam;
    aligned new: _ZnwmSt11align_val_t _ZnamSt11align_val_t;
    nothrow new: _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t;
    delete: _ZdlPv() _ZdaPv() _ZdlPvm(usize) _ZdaPvm(usize)
        _ZdlPvSt11align_val_t(usize) _ZdaPvSt11align_val_t(usize)
        _ZdlPvmSt11align_val_t(usize, usize) _ZdaPvmSt11align_val_t(usize, usize)
}
