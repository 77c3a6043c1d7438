//! Devices, clocks and interoperability. Device code reaches the memory of its own device only.

use crate::openmp::allocator::{self, Allocator};
use crate::openmp::environment::{image, is_only_this_device};
use crate::{abi::Location, arch, mapping};
use core::ffi::{c_char, c_void};
use core::ptr;

const FAILURE: i32 = -1;
const INVALID_DEVICE: i32 = -2;
/// `omp_irc_empty`: the object is `omp_interop_none`, as all are on a device.
const EMPTY_INTEROP: i32 = -1;

type Interop = *const c_void;

#[inline(always)]
unsafe fn empty_interop<T>(status: *mut i32, nothing: T) -> T {
    if let Some(status) = status.as_mut() {
        *status = EMPTY_INTEROP;
    }
    nothing
}

export! { "omp_";
    fn is_initial_device() -> i32 {
        false.into()
    }

    fn get_device_num() -> u32 {
        image().device_number
    }

    fn get_num_devices() -> u32 {
        image().device_count
    }

    fn get_initial_device() -> u32 {
        image().device_count
    }

    fn get_num_procs() -> u32 {
        image().resident_warps as u32 * mapping::warp_size()
    }

    fn get_wtick() -> f64 {
        1.0 / image().clock_hz as f64
    }

    fn get_wtime() -> f64 {
        arch::steady_clock() as f64 * get_wtick()
    }

    // Only the host knows these identifiers.
    fn get_device_from_uid(_uid: *const c_char) -> i32 { INVALID_DEVICE }
    fn get_uid_from_device(_device: i32) -> *const c_char { ptr::null() }

    fn target_alloc(size: usize, device: i32) -> *mut u8 {
        if is_only_this_device(&[device]) { Allocator::DEFAULT_MEMORY.allocate(size, 1) } else { ptr::null_mut() }
    }

    fn target_free(block: *mut u8, _device: i32) {
        allocator::free(block);
    }

    fn target_is_present(address: *const c_void, device: i32) -> i32 {
        (!get_mapped_ptr(address, device).is_null()).into()
    }

    fn target_is_accessible(address: *const c_void, _size: usize, device: i32) -> i32 {
        target_is_present(address, device)
    }

    fn get_mapped_ptr(address: *const c_void, device: i32) -> *const c_void {
        if is_only_this_device(&[device]) { address } else { ptr::null() }
    }

    fn target_memcpy(to: *mut u8, from: *const u8, size: usize, to_offset: usize, from_offset: usize, to_device: i32, from_device: i32) -> i32 {
        if !is_only_this_device(&[to_device, from_device]) {
            return FAILURE;
        }
        ptr::copy(from.add(from_offset), to.add(to_offset), size);
        0
    }

    fn target_memset(to: *mut u8, byte: i32, size: usize, device: i32) -> *mut u8 {
        if !is_only_this_device(&[device]) {
            return ptr::null_mut();
        }
        to.write_bytes(byte as u8, size);
        to
    }

    // The standard leaves these unspecified in device code. Each reports that it failed.
    fn target_memcpy_async(
        _: *mut u8, _: *const u8, _: usize, _: usize, _: usize, _: i32, _: i32, _: i32, _: *mut c_void,
    ) -> i32 { FAILURE }
    fn target_memset_async(_: *mut u8, _: i32, _: usize, _: i32, _: i32, _: *mut c_void) -> *mut u8 { ptr::null_mut() }
    fn target_memcpy_rect(
        _: *mut u8, _: *const u8, _: usize, _: i32, _: *const usize, _: *const usize, _: *const usize,
        _: *const usize, _: *const usize, _: i32, _: i32,
    ) -> i32 { FAILURE }
    fn target_memcpy_rect_async(
        _: *mut u8, _: *const u8, _: usize, _: i32, _: *const usize, _: *const usize, _: *const usize,
        _: *const usize, _: *const usize, _: i32, _: i32, _: i32, _: *mut c_void,
    ) -> i32 { FAILURE }
    fn target_associate_ptr(_: *const u8, _: *const u8, _: usize, _: usize, _: i32) -> i32 { FAILURE }
    fn target_disassociate_ptr(_: *const u8, _: i32) -> i32 { FAILURE }
    fn pause_resource(_kind: i32, _device: i32) -> i32 { FAILURE }
    fn pause_resource_all(_kind: i32) -> i32 { FAILURE }

    /// `omp_control_tool_notool`.
    fn control_tool(_command: i32, _modifier: i32, _argument: *mut c_void) -> i32 { -2 }

    fn get_num_interop_properties(_: Interop) -> i32 { 0 }
    fn get_interop_name(_: Interop, _property: i32) -> *const c_char { ptr::null() }
    fn get_interop_type_desc(_: Interop, _property: i32) -> *const c_char { ptr::null() }

    fn get_interop_int(_: Interop, _property: i32, status: *mut i32) -> isize {
        empty_interop(status, 0)
    }

    fn get_interop_ptr(_: Interop, _property: i32, status: *mut i32) -> *const c_void {
        empty_interop(status, ptr::null())
    }

    fn get_interop_str(_: Interop, _property: i32, status: *mut i32) -> *const c_char {
        empty_interop(status, ptr::null())
    }

    fn get_interop_rc_desc(_: Interop, status: i32) -> *const c_char {
        if status == EMPTY_INTEROP { c"the object is omp_interop_none".as_ptr() } else { ptr::null() }
    }
}

export! { "__tgt_";
    /// No foreign runtime is available to device code.
    fn interop_init(_: Location, _: i32, object: *mut Interop, _kind: i32, _device: i32, _: i32, _: *const c_void, _no_wait: i32) {
        object.write(ptr::null());
    }

    fn interop_use(_: Location, _: i32, _object: *mut Interop, _device: i32, _: i32, _: *const c_void, _no_wait: i32) {}
    fn interop_destroy(_: Location, _: i32, _object: *mut Interop, _device: i32, _: i32, _: *const c_void, _no_wait: i32) {}
}
