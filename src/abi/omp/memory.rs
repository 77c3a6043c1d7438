//! Allocators and memory spaces. A GPU's spaces are all the one heap.

use crate::abi::list;
use crate::openmp::allocator::{self, Allocator, Trait};
use crate::openmp::environment::is_only_this_device;

/// An `omp_memspace_handle_t`.
type Space = usize;

export! { "omp_";
    fn alloc(size: usize, allocator: Allocator) -> *mut u8 {
        allocator.allocate(size, 1)
    }

    fn aligned_alloc(align: usize, size: usize, allocator: Allocator) -> *mut u8 {
        allocator.allocate(size, align)
    }

    fn calloc(count: usize, size: usize, allocator: Allocator) -> *mut u8 {
        allocator.allocate_zeroed(count, size, 1)
    }

    fn aligned_calloc(align: usize, count: usize, size: usize, allocator: Allocator) -> *mut u8 {
        allocator.allocate_zeroed(count, size, align)
    }

    fn realloc(block: *mut u8, size: usize, allocator: Allocator, old_allocator: Allocator) -> *mut u8 {
        allocator.reallocate(block, size, old_allocator)
    }

    fn free(block: *mut u8, _allocator: Allocator) {
        allocator::free(block);
    }

    fn init_allocator(_: Space, count: i32, traits: *const Trait) -> Allocator {
        Allocator::with_traits(list(count, traits))
    }

    /// A handle owns nothing.
    fn destroy_allocator(_: Allocator) {}

    fn get_default_allocator() -> Allocator {
        Allocator::default()
    }

    fn set_default_allocator(allocator: Allocator) {
        allocator.make_default();
    }

    fn get_device_memspace(device: i32, space: Space) -> Space {
        if is_only_this_device(&[device]) { space } else { 0 }
    }

    fn get_devices_memspace(count: i32, devices: *const i32, space: Space) -> Space {
        if is_only_this_device(list(count, devices)) { space } else { 0 }
    }

    fn get_device_allocator(device: i32, _: Space) -> Allocator {
        Allocator::for_devices(&[device])
    }

    fn get_devices_allocator(count: i32, devices: *const i32, _: Space) -> Allocator {
        Allocator::for_devices(list(count, devices))
    }

    fn get_memspace_num_resources(space: Space) -> i32 {
        (space != 0).into()
    }

    fn get_submemspace(space: Space, count: i32, resources: *const i32) -> Space {
        if count == 1 && *resources == 0 { space } else { 0 }
    }

    // The host cannot reach the heap, so these give the null handle.
    fn get_device_and_host_memspace(_device: i32, _: Space) -> Space { 0 }
    fn get_devices_and_host_memspace(_count: i32, _devices: *const i32, _: Space) -> Space { 0 }
    fn get_devices_all_memspace(_: Space) -> Space { 0 }
    fn get_device_and_host_allocator(_device: i32, _: Space) -> Allocator { Allocator::NULL }
    fn get_devices_and_host_allocator(_count: i32, _devices: *const i32, _: Space) -> Allocator { Allocator::NULL }
    fn get_devices_all_allocator(_: Space) -> Allocator { Allocator::NULL }
}

/// Exports the routines that flang's `omp_lib` does not bind to C. Their names end in `_`, and they
/// get the address of each argument. That of an array is what C passes too.
macro_rules! by_reference {
    ($($name:ident($($argument:ident: $ty:tt),*) -> $result:ty;)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("omp_", stringify!($name), "_"))]
            unsafe extern "C" fn for_fortran($($argument: *const by_reference!(@item $ty)),*) -> $result {
                $name($(by_reference!(@value $argument: $ty)),*)
            }
        };
    )*};
    (@item [$item:ty]) => { $item };
    (@item $scalar:ty) => { $scalar };
    (@value $array:ident: [$item:ty]) => { $array };
    (@value $address:ident: $scalar:ty) => { *$address };
}

by_reference! {
    init_allocator(space: Space, count: i32, traits: [Trait]) -> Allocator;
    get_device_memspace(device: i32, space: Space) -> Space;
    get_devices_memspace(count: i32, devices: [i32], space: Space) -> Space;
    get_device_allocator(device: i32, space: Space) -> Allocator;
    get_devices_allocator(count: i32, devices: [i32], space: Space) -> Allocator;
    get_memspace_num_resources(space: Space) -> i32;
    get_submemspace(space: Space, count: i32, resources: [i32]) -> Space;
    get_device_and_host_memspace(device: i32, space: Space) -> Space;
    get_devices_and_host_memspace(count: i32, devices: [i32], space: Space) -> Space;
    get_devices_all_memspace(space: Space) -> Space;
    get_device_and_host_allocator(device: i32, space: Space) -> Allocator;
    get_devices_and_host_allocator(count: i32, devices: [i32], space: Space) -> Allocator;
    get_devices_all_allocator(space: Space) -> Allocator;
}
