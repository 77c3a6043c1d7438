//! LLVM's extensions. Bare kernels use them too, so they read none of the runtime's state.

use crate::abi::{axis, group};
use crate::arch::{self, Attendance, markers};
use crate::openmp::{environment, host};
use core::ffi::c_void;

export! { "ompx_";
    fn thread_id(dimension: i32) -> u32 { arch::thread_id(axis(dimension)) }
    fn block_id(dimension: i32) -> u32 { arch::team_id(axis(dimension)) }
    fn block_dim(dimension: i32) -> u32 { arch::team_size(axis(dimension)) }
    fn grid_dim(dimension: i32) -> u32 { arch::grid_size(axis(dimension)) }

    // A barrier has at least the ordering that any of these asks for, within the team.
    fn sync_block(_order: i32) { arch::aligned_barrier(); }
    fn sync_block_acq_rel() { arch::aligned_barrier(); }
    fn sync_block_divergent(_order: i32) { arch::barrier(Attendance::Team); }

    fn ballot_sync(mask: u64, predicate: i32) -> u64 {
        group(mask).ballot(predicate != 0).bits()
    }

    fn shfl_down_sync_i(mask: u64, value: i32, delta: u32, width: u32) -> i32 { group(mask).shuffle_down_within(value, delta, width) }
    fn shfl_down_sync_l(mask: u64, value: i64, delta: u32, width: u32) -> i64 { group(mask).shuffle_down_within(value, delta, width) }
    fn shfl_down_sync_f(mask: u64, value: f32, delta: u32, width: u32) -> f32 { group(mask).shuffle_down_within(value, delta, width) }
    fn shfl_down_sync_d(mask: u64, value: f64, delta: u32, width: u32) -> f64 { group(mask).shuffle_down_within(value, delta, width) }
}

export! { "";
    fn llvm_omp_target_dynamic_shared_alloc() -> *mut u8 { markers::dynamic_shared() }
    fn llvm_omp_get_dynamic_shared() -> *mut u8 { markers::dynamic_shared() }
    fn __kmpc_get_dynamic_shared() -> *mut u8 { markers::dynamic_shared() }

    fn __llvm_omp_indirect_call_lookup(function: *mut c_void) -> *mut c_void {
        environment::device_function(function)
    }

    fn __llvm_omp_host_call(function: *const c_void, data: *const u8, size: usize) -> u64 {
        host::call(function, data, size)
    }

    // The host reads profile counters straight from the image, so nothing is registered.
    fn __llvm_profile_register_function(_data: *const c_void) {}
    fn __llvm_profile_register_names_function(_names: *const c_void, _size: u64) {}
    fn __llvm_profile_instrument_memop(_value: u64, _data: *const c_void, _index: u32) {}
}
