//! The archive's one member. It is a crate of its own, and needs nothing from `core` at link time.
#![no_std]

use core::ffi::{CStr, c_char, c_int};

/// A function that is in the symbol table of exactly those images that make tasks.
const MAKES_TASKS: &CStr = c"__gridrt_allocate_task";
/// A constant that is left only in unoptimised code without LTO, whose frames are twice as large.
const IS_UNOPTIMISED: &CStr = c"gridrt_assumes__task_alloc";
/// There the larger size is the default, and also has to hold the kernel's own frame.
const IS_FOR_AMD: &CStr = c"amdgcn-amd-amdhsa";

/// The start of clang's description of a program's device code.
#[repr(C)]
struct Binary {
    image_count: i32,
    images: *const Image,
}

#[repr(C)]
struct Image {
    start: *const u8,
    end: *const u8,
    _entries: [*const u8; 2],
}

unsafe extern "C" {
    fn memmem(bytes: *const u8, size: usize, text: *const c_char, length: usize) -> *const u8;
    fn setenv(name: *const c_char, value: *const c_char, overwrites: c_int) -> c_int;
    fn __real___tgt_register_lib(binary: &Binary);
}

/// libomptarget reads the variable no sooner than it is given the first images.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap___tgt_register_lib(binary: &Binary) {
    // SAFETY: clang describes its images truly. A program has no other thread yet; one that loads a
    // library later must not be using the environment meanwhile.
    unsafe {
        for index in 0..binary.image_count as usize {
            let Image { start, end, .. } = *binary.images.add(index);
            let size = end.addr() - start.addr();
            let has =
                |text: &CStr| !memmem(start, size, text.as_ptr(), text.count_bytes()).is_null();
            if has(MAKES_TASKS) {
                let bytes = if has(IS_UNOPTIMISED) || has(IS_FOR_AMD) {
                    c"16384"
                } else {
                    c"8192"
                };
                setenv(c"LIBOMPTARGET_STACK_SIZE".as_ptr(), bytes.as_ptr(), 0);
            }
        }
        __real___tgt_register_lib(binary);
    }
}
