//! Worksharing and `distribute` loops, for each of the four index types.

use crate::abi::Location;
use crate::openmp::dispatch::{self, Kind, Schedule};
use crate::openmp::doacross::{self, Dimension};
use crate::openmp::partition::{Index, Iterations, Share, Sharer};
use crate::openmp::{escaping, whole_loops};
use core::ffi::c_void;

/// The monotonic and nonmonotonic bits of a schedule. All schedules here are monotonic.
const MODIFIERS: u32 = 0b11 << 29;

/// The chunk size of a static schedule, if it has one.
#[inline(always)]
fn static_chunk<T: Index>(schedule: u32, chunk: T) -> Option<T> {
    matches!(schedule & !MODIFIERS, 33 | 45 | 91).then_some(chunk.max(T::one()))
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

/// Decodes a schedule that goes through `dispatch_init`.
#[inline(always)]
fn dispatched(code: u32, chunk: u64) -> Schedule {
    const ORDERED: u32 = 32;
    let code = code & !MODIFIERS;
    let is_ordered = (65..=70).contains(&code);
    let (kind, chunk) = match if is_ordered { code - ORDERED } else { code } {
        33 | 45 => (Kind::Static, chunk.max(1)),
        34 => (Kind::Static, 0),
        35 => (Kind::Dynamic, chunk),
        36 => (Kind::Guided, chunk),
        37 => return Schedule::from_settings(is_ordered),
        _ => (Kind::Static, 1),
    };
    Schedule {
        kind,
        chunk,
        is_ordered,
    }
}

macro_rules! dispatch {
    ($index:ty, $signed:ty, $init:ident, $next:ident, $fini:ident) => {
        export! { "__kmpc_";
            fn $init(_: Location, _: i32, schedule: u32, first: $index, last: $index, _step: $index, chunk: $signed) {
                dispatch::begin(Iterations { first, last, max: <$index>::MAX }, dispatched(schedule, chunk.max(0) as u64));
            }

            fn $next(_: Location, _: i32, is_last: *mut i32, first: *mut $index, last: *mut $index, step: *mut $index) -> i32 {
                let Some(chunk) = dispatch::next() else { return 0 };
                // The flag must outlast any empty chunks that follow.
                if chunk.first <= chunk.last {
                    is_last.write(chunk.is_last.into());
                }
                first.write(chunk.first);
                last.write(chunk.last);
                step.write(1);
                1
            }

            fn $fini(_: Location, _: i32) {
                dispatch::end_iteration();
            }
        }
    };
}

dispatch!(u32, i32, dispatch_init_4, dispatch_next_4, dispatch_fini_4);
dispatch!(
    u32,
    u32,
    dispatch_init_4u,
    dispatch_next_4u,
    dispatch_fini_4u
);
dispatch!(u64, i64, dispatch_init_8, dispatch_next_8, dispatch_fini_8);
dispatch!(
    u64,
    u64,
    dispatch_init_8u,
    dispatch_next_8u,
    dispatch_fini_8u
);

export! { "__kmpc_";
    fn dispatch_deinit(_: Location, _: i32) {
        dispatch::end();
    }

    fn ordered(_: Location, _: i32) {
        dispatch::enter_ordered();
    }

    fn end_ordered(_: Location, _: i32) {
        dispatch::leave_ordered();
    }

    fn doacross_init(_: Location, _: i32, count: u32, dimensions: *const Dimension) {
        doacross::begin(core::slice::from_raw_parts(dimensions, count as usize));
    }

    fn doacross_wait(_: Location, _: i32, iteration: *const i64) {
        doacross::wait(iteration);
    }

    fn doacross_post(_: Location, _: i32, iteration: *const i64) {
        doacross::post(iteration);
    }

    fn doacross_fini(_: Location, _: i32) {
        doacross::end();
    }
}

type Body<T> = unsafe extern "C" fn(T, *mut c_void);

macro_rules! whole_loops {
    ($index:ty, $signed:ty, $threads:ident, $teams:ident, $both:ident) => {
        export! { "__kmpc_";
            fn $threads(_: Location, body: Body<$index>, context: *mut c_void, trips: $signed, _threads: $index, chunk: $index, _once: i8) {
                whole_loops::run_worksharing(trips.max(0) as $index, chunk, |index| body(index, context));
            }

            fn $teams(_: Location, body: Body<$index>, context: *mut c_void, trips: $signed, chunk: $index, _once: i8) {
                whole_loops::run(trips.max(0) as $index, Sharer::team(), chunk, |index| body(index, context));
            }

            fn $both(
                _: Location, body: Body<$index>, context: *mut c_void, trips: $signed,
                _threads: $index, team_chunk: $index, thread_chunk: $index, _once: i8,
            ) {
                whole_loops::run_composite(trips.max(0) as $index, team_chunk, thread_chunk, |index| body(index, context));
            }
        }
    };
}

whole_loops!(
    u32,
    i32,
    for_static_loop_4,
    distribute_static_loop_4,
    distribute_for_static_loop_4
);
whole_loops!(
    u32,
    u32,
    for_static_loop_4u,
    distribute_static_loop_4u,
    distribute_for_static_loop_4u
);
whole_loops!(
    u64,
    i64,
    for_static_loop_8,
    distribute_static_loop_8,
    distribute_for_static_loop_8
);
whole_loops!(
    u64,
    u64,
    for_static_loop_8u,
    distribute_static_loop_8u,
    distribute_for_static_loop_8u
);
