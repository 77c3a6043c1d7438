//! The archive's one member. It is a crate of its own, and needs nothing from `core` at link time.
#![no_std]

use core::ffi::{c_char, c_int, c_void};

type Pointer = *mut c_void;

unsafe extern "C" {
    fn setenv(name: *const c_char, value: *const c_char, overwrites: c_int) -> c_int;
    fn __real___kmpc_omp_task_alloc(
        location: Pointer,
        thread: i32,
        flags: i32,
        task_bytes: usize,
        shared_bytes: usize,
        entry: Pointer,
    ) -> Pointer;
}

/// libomptarget reads the variable no sooner than the program registers its images, which clang
/// does at priority 101.
#[used]
#[unsafe(link_section = ".init_array.00100")]
static CONSTRUCTOR: extern "C" fn() = set_stack_size;

extern "C" fn set_stack_size() {
    // SAFETY: both are C strings. A program has no other thread yet; one that loads a library
    // later must not be using the environment meanwhile.
    unsafe { setenv(c"LIBOMPTARGET_STACK_SIZE".as_ptr(), c"8192".as_ptr(), 0) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap___kmpc_omp_task_alloc(
    location: Pointer,
    thread: i32,
    flags: i32,
    task_bytes: usize,
    shared_bytes: usize,
    entry: Pointer,
) -> Pointer {
    // SAFETY: the caller meant this call.
    unsafe {
        __real___kmpc_omp_task_alloc(location, thread, flags, task_bytes, shared_bytes, entry)
    }
}
