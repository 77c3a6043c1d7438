//! The symbols of `include/gpuintrin.h`.

use super::{axis, group};
use crate::arch::{self, Attendance, Axis};
use crate::op::Add;
use crate::warp::{Group, LaneMask};
use bytemuck::Pod;

#[inline(always)]
unsafe fn shuffle<T: Pod>(mask: u64, index: u32, value: T, width: u32) -> T {
    (group(mask).shuffle_within(value, index, width)).unwrap_or(T::zeroed())
}

#[inline(always)]
unsafe fn match_all<T: Pod>(mask: u64, value: T) -> u64 {
    group(mask).mask().bits() * u64::from(group(mask).match_all(value))
}

macro_rules! per_axis {
    ($($any:ident $x:ident $y:ident $z:ident => $read:ident;)*) => {$(
        export! { "__gpu_";
            fn $any(dimension: i32) -> u32 { arch::$read(axis(dimension)) }
            fn $x() -> u32 { arch::$read(Axis::X) }
            fn $y() -> u32 { arch::$read(Axis::Y) }
            fn $z() -> u32 { arch::$read(Axis::Z) }
        }
    )*};
}

per_axis! {
    thread_id thread_id_x thread_id_y thread_id_z => thread_id;
    num_threads num_threads_x num_threads_y num_threads_z => team_size;
    block_id block_id_x block_id_y block_id_z => team_id;
    num_blocks num_blocks_x num_blocks_y num_blocks_z => grid_size;
}

macro_rules! per_type {
    ($($ty:ty: $first:ident $shuffle:ident $sum:ident $scan:ident;)*) => {$(
        export! { "__gpu_";
            fn $first(mask: u64, value: $ty) -> $ty { group(mask).broadcast(value) }
            fn $shuffle(mask: u64, index: u32, value: $ty, width: u32) -> $ty { shuffle(mask, index, value, width) }
            fn $sum(mask: u64, value: $ty) -> $ty { group(mask).reduce(value, Add) }
            fn $scan(mask: u64, value: $ty) -> $ty { group(mask).inclusive_scan(value, Add) }
        }
    )*};
}

per_type! {
    u32: read_first_lane_u32 shuffle_idx_u32 lane_sum_u32 lane_scan_u32;
    u64: read_first_lane_u64 shuffle_idx_u64 lane_sum_u64 lane_scan_u64;
    f32: read_first_lane_f32 shuffle_idx_f32 lane_sum_f32 lane_scan_f32;
    f64: read_first_lane_f64 shuffle_idx_f64 lane_sum_f64 lane_scan_f64;
}

export! { "__gpu_";
    fn num_lanes() -> u32 { arch::warp_size() }
    fn lane_id() -> u32 { arch::lane_id() }
    fn lane_mask() -> u64 { Group::here().mask().bits() }
    fn first_lane_id(mask: u64) -> u64 { LaneMask::from_bits(mask).first().map_or(u64::MAX, u64::from) }
    fn is_first_in_lane(mask: u64) -> bool { LaneMask::from_bits(mask).first() == Some(arch::lane_id()) }

    fn ballot(mask: u64, predicate: bool) -> u64 { group(mask).ballot(predicate).bits() }
    fn match_any_u32(mask: u64, value: u32) -> u64 { group(mask).match_any(value).bits() }
    fn match_any_u64(mask: u64, value: u64) -> u64 { group(mask).match_any(value).bits() }
    fn match_all_u32(mask: u64, value: u32) -> u64 { match_all(mask, value) }
    fn match_all_u64(mask: u64, value: u64) -> u64 { match_all(mask, value) }

    fn sync_lane(mask: u64) { group(mask).sync() }
    fn sync_threads() { arch::barrier(Attendance::Team); }
    fn thread_suspend() { arch::pause_for(3) }
    fn exit() -> ! { arch::exit() }

    fn is_ptr_local(address: *const u8) -> bool { arch::is_team_shared(address) }
    fn is_ptr_private(address: *const u8) -> bool { arch::is_on_stack(address) }
}

export! { "__kmpc_impl_";
    fn activemask() -> u64 { Group::here().mask().bits() }
    fn lanemask_lt() -> u64 { LaneMask::below(arch::lane_id()).bits() }
    fn lanemask_gt() -> u64 { (LaneMask::full() - LaneMask::below(arch::lane_id() + 1)).bits() }
    fn ffs(mask: u64) -> u32 { if mask == 0 { 0 } else { mask.trailing_zeros() + 1 } }
    fn popc(mask: u64) -> u32 { mask.count_ones() }
    fn syncwarp(mask: u64) { group(mask).sync() }

    fn shfl_sync(mask: u64, value: i32, lane: u32) -> i32 { shuffle(mask, lane, value, arch::warp_size()) }
    fn shfl_down_sync(mask: u64, value: i32, delta: u32, width: u32) -> i32 {
        group(mask).shuffle_down_within(value, delta, width)
    }

    fn pack(low: u32, high: u32) -> u64 { bytemuck::cast([low, high]) }
    fn unpack(value: u64, low: *mut u32, high: *mut u32) { [*low, *high] = bytemuck::cast::<_, [u32; 2]>(value) }
}
