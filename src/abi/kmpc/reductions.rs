//! Reductions. The names are the same on AMD.

use crate::abi::Location;
use crate::openmp::reduction::{self, ExchangeFn, GatherFn, Items, List, RecordFn, TeamList};
use core::ffi::c_void;

export! { "__kmpc_";
    fn nvptx_parallel_reduce_nowait_v2(
        _: Location, size: usize, items: Items, exchange: ExchangeFn, gather: GatherFn,
    ) -> i32 {
        List { items, size, exchange, gather }.reduce_region().into()
    }

    fn nvptx_teams_reduce_nowait_v2(
        _: Location, records: *mut c_void, record_count: u32,
        size: usize, items: Items, exchange: ExchangeFn, gather: GatherFn,
        store: RecordFn, merge_into: RecordFn, load: RecordFn, absorb: RecordFn,
    ) -> i32 {
        let list = List { items, size, exchange, gather };
        TeamList { list, records, record_count, store, merge_into, load, absorb }.reduce_teams().into()
    }

    fn reduction_get_fixed_buffer() -> *mut c_void {
        reduction::records()
    }

    fn shuffle_int32(piece: u32, request: i16, _width: i16) -> u32 {
        reduction::exchange(piece, request)
    }

    fn shuffle_int64(piece: u64, request: i16, _width: i16) -> u64 {
        reduction::exchange(piece, request)
    }
}
