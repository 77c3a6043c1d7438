//! flang's loops, which the runtime runs from start to end through a function for the body.

use super::dispatch::{self, Chunk, Kind, Schedule};
use super::parallel;
use super::partition::{Index, Iterations, Sharer};
use crate::arch::markers;

/// Calls `body` with each of the chunks of `0..trips` that fall to `sharer` in turn, as its first
/// iteration and its length.
#[inline(always)]
fn for_chunks<T: Index>(trips: T, number: T, count: T, chunk: T, mut body: impl FnMut(T, T)) {
    // LLVM does not look for regions in a body that it hands to the runtime.
    parallel::allow_nesting();
    let scaled = |factor: T| factor.checked_mul(&chunk).unwrap_or(T::max_value());
    let (mut first, stride) = (scaled(number), scaled(count));
    while first < trips {
        body(first, chunk.min(trips - first));
        first = first.saturating_add(stride);
    }
}

/// Runs the iterations of `0..trips` that fall to `sharer`. A chunk of 0 means 1.
#[inline(always)]
pub fn run<T: Index>(trips: T, sharer: Sharer, chunk: T, body: impl Fn(T)) {
    for_chunks(
        trips,
        sharer.number.into(),
        sharer.count.into(),
        chunk.max(T::one()),
        |first, length| {
            let mut offset = T::zero();
            loop {
                body(first + offset);
                offset = offset + T::one();
                if offset >= length {
                    break;
                }
            }
        },
    );
}

/// Whether the image has an `ordered` construct. The link step makes a second definition, of 1,
/// which comes into the image together with the function that the name ends in.
#[unsafe(export_name = "gridrt_uses___kmpc_ordered")]
static USES_ORDERED: u32 = 0;

/// Runs this thread's iterations of a `do`. flang passes neither `ordered` nor `nowait` on, and
/// emits no barrier, so every such loop is ordered if any may be, and ends with one.
#[inline(always)]
pub fn run_worksharing<T: Index>(trips: T, chunk: T, body: impl Fn(T)) {
    // SAFETY: the link step makes this a plain load.
    if unsafe { markers::overridable(&raw const USES_ORDERED) } == 0 {
        run(trips, Sharer::thread(), chunk, body);
    } else if !trips.is_zero() {
        parallel::allow_nesting();
        let iterations = Iterations {
            first: T::zero(),
            last: trips - T::one(),
            max: T::max_value(),
        };
        dispatch::begin(
            iterations,
            Schedule {
                kind: Kind::Static,
                chunk: chunk.max(T::one()).as_(),
                is_ordered: true,
            },
        );
        while let Some(Chunk {
            mut first, last, ..
        }) = dispatch::next::<T>()
        {
            while first <= last {
                body(first);
                dispatch::end_iteration();
                first = first + T::one();
            }
        }
        dispatch::end();
    }
    // UNTESTED(Barrier): only flang's code comes here, and that has no line tables.
    super::tasks::barrier();
}

/// Runs this thread's iterations of a `distribute parallel do`.
#[inline(always)]
pub fn run_composite<T: Index>(trips: T, team_chunk: T, thread_chunk: T, body: impl Fn(T)) {
    let (team, thread) = (Sharer::team(), Sharer::thread());
    let threads: T = thread.count.into();
    if team_chunk.is_zero() && thread_chunk.is_zero() {
        // A team's chunk has one iteration for each thread, so one loop does.
        let before = |teams: u32| threads.checked_mul(&teams.into()).unwrap_or(T::max_value());
        let number = before(team.number).saturating_add(thread.number.into());
        return for_chunks(trips, number, before(team.count), T::one(), |index, _| {
            body(index)
        });
    }
    let team_chunk = if team_chunk.is_zero() {
        thread_chunk.checked_mul(&threads).unwrap_or(trips)
    } else {
        team_chunk
    };
    for_chunks(
        trips,
        team.number.into(),
        team.count.into(),
        team_chunk,
        |first, length| {
            run(length, thread, thread_chunk, |offset| body(first + offset));
        },
    );
}
