//! Worksharing and `distribute` loops, for each of the four index types.

use crate::abi::Location;
use crate::openmp::escaping;
use crate::openmp::partition::{Index, Iterations, Share};

/// The chunk size of a static schedule, if it has one.
#[inline(always)]
fn static_chunk<T: Index>(schedule: u32, chunk: T) -> Option<T> {
    const MODIFIERS: u32 = 0b11 << 29;
    const CHUNKED: [u32; 3] = [33, 45, 91];
    CHUNKED
        .contains(&(schedule & !MODIFIERS))
        .then_some(chunk.max(T::one()))
}

#[inline(always)]
unsafe fn hand_over<T>(
    share: Share<T>,
    is_last: *mut i32,
    first: *mut T,
    last: *mut T,
    stride: *mut T,
) {
    is_last.write(share.has_last_iteration.into());
    first.write(share.first);
    last.write(share.last);
    stride.write(share.stride);
}

macro_rules! static_init {
    ($index:ty, $max:expr, $name:ident, $share:ident) => {
        export! { "__kmpc_";
            fn $name(
                _: Location, _: i32, schedule: u32, is_last: *mut i32,
                first: *mut $index, last: *mut $index, stride: *mut $index, _step: $index, chunk: $index,
            ) {
                let iterations = Iterations { first: *first, last: *last, max: $max as $index };
                hand_over(iterations.$share(static_chunk(schedule, chunk)), is_last, first, last, stride);
            }
        }
    };
}

static_init!(u32, i32::MAX, for_static_init_4, for_thread);
static_init!(u32, u32::MAX, for_static_init_4u, for_thread);
static_init!(u64, i64::MAX, for_static_init_8, for_thread);
static_init!(u64, u64::MAX, for_static_init_8u, for_thread);
static_init!(u32, i32::MAX, distribute_static_init_4, for_team);
static_init!(u32, u32::MAX, distribute_static_init_4u, for_team);
static_init!(u64, i64::MAX, distribute_static_init_8, for_team);
static_init!(u64, u64::MAX, distribute_static_init_8u, for_team);

export! { "__kmpc_";
    /// A static loop keeps no state.
    fn for_static_fini(_: Location, _: i32) {}

    fn distribute_static_fini(_: Location, _: i32) {
        escaping::share_last_iteration();
    }
}
