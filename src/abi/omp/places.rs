//! Affinity. A GPU's threads are not bound, and it has no places.

use crate::abi::list;
use crate::openmp::affinity::{self, Ending, Text};
use core::ffi::{CStr, c_char};

#[inline(always)]
unsafe fn bytes<'a>(text: *const c_char) -> &'a [u8] {
    if text.is_null() {
        b""
    } else {
        CStr::from_ptr(text).to_bytes()
    }
}

export! { "omp_";
    fn get_proc_bind() -> i32 { 0 }
    fn get_num_places() -> i32 { 0 }
    fn get_place_num() -> i32 { -1 }
    fn get_place_num_procs(_place: i32) -> i32 { 0 }
    fn get_place_proc_ids(_place: i32, _ids: *mut i32) {}
    fn get_partition_num_places() -> i32 { 0 }
    fn get_partition_place_nums(_places: *mut i32) {}
}

// `omp.h` renames these for C.
export! { "ompc_";
    fn set_affinity_format(format: *const c_char) {
        affinity::store_format(bytes(format));
    }

    fn get_affinity_format(buffer: *mut c_char, size: usize) -> usize {
        Text::new(buffer, size, Ending::Null).copy(affinity::stored_format())
    }

    fn capture_affinity(buffer: *mut c_char, size: usize, format: *const c_char) -> usize {
        Text::new(buffer, size, Ending::Null).expand(bytes(format))
    }

    fn display_affinity(format: *const c_char) {
        affinity::display(bytes(format));
    }
}

// Fortran passes the lengths of strings last.
export! { "omp_";
    fn set_affinity_format_(format: *const u8, length: usize) {
        affinity::store_format(list(length, format));
    }

    fn get_affinity_format_(buffer: *mut c_char, size: usize) -> usize {
        Text::new(buffer, size, Ending::Blanks).copy(affinity::stored_format())
    }

    fn capture_affinity_(buffer: *mut c_char, format: *const u8, size: usize, length: usize) -> usize {
        Text::new(buffer, size, Ending::Blanks).expand(list(length, format))
    }

    fn display_affinity_(format: *const u8, length: usize) {
        affinity::display(list(length, format));
    }
}
