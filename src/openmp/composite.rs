//! Runs all of a team's chunks of a `distribute parallel for` in one region.
//!
//! clang opens a region for each chunk, and with a `reduction` clause reduces the team each time.
//! When a chunk has one iteration for each thread, a thread's iterations over all chunks are
//! evenly spaced. The first region is then given the whole range and that spacing, and the later
//! ones are skipped. Every iteration stays on the thread and team that the schedule names.
//!
//! Whether the inner loop has the default schedule shows only inside the region. Any other is cut
//! back to its own chunk there.

use super::outlined::Outlined;
use super::partition::{Index, Iterations};
use super::reduction;
use super::region::{self, thread};
use crate::arch;

team_state! {
    /// The number of iterations of the whole loop, or 0 if chunks are not being merged.
    loop_end: u64;
    progress: Progress;
}

#[derive(Clone, Copy, Eq, PartialEq)]
enum Progress {
    ChunksAreLeft,
    /// A region has taken all chunks.
    Done,
    /// The loop has turned out to be a `teams loop` with serial code in its body.
    BodyIsSerial,
}

/// Only a reduction makes regions costly enough for the state that this takes.
#[inline(always)]
pub(super) fn applies() -> bool {
    reduction::record_size().get() != 0 && region::is_replicated()
}

#[inline(always)]
fn merged_last() -> Option<u64> {
    applies().then(|| loop_end().get())?.checked_sub(1)
}

/// Whether all threads have run the serial body of a `teams loop`.
#[inline(always)]
pub(super) fn had_serial_body() -> bool {
    progress().get() == Progress::BodyIsSerial
}

#[inline(always)]
pub(super) fn init_team() {
    loop_end().set(0);
    progress().set(Progress::ChunksAreLeft);
}

/// Starts a `distribute` loop that ends at `last`, and hands out chunks of `chunk` iterations.
///
/// # Safety
/// All threads of the serial code make this call.
#[inline(always)]
pub(super) unsafe fn begin(chunk: u64, last: u64) {
    if applies() {
        if thread() == 0 && chunk == region::launched_threads().into() {
            loop_end().set(last.wrapping_add(1));
        }
        // SAFETY: all threads are here. None has read the state yet, as a kernel has one such loop.
        unsafe { arch::aligned_barrier() };
    }
}

/// Extends a region to the end of the loop if it has the whole team. Returns whether it still has work.
///
/// # Safety
/// All threads of an SPMD kernel make this call, and the body is as the compiler passed it.
#[inline(always)]
pub(super) unsafe fn extend(body: Outlined, has_whole_team: bool) -> bool {
    // This comes first, so that LLVM can skip all later chunks at once.
    if applies() && progress().get() == Progress::Done {
        return false;
    }
    let Some(last) = merged_last() else {
        return true;
    };
    // SAFETY: the indices are below the count.
    let bound = |index| unsafe { body.arguments.add(index).read().addr() as u64 };
    let span = u64::from(region::launched_threads() - 1);
    if body.count < 2 || bound(0) > last || bound(1) != last.min(bound(0).saturating_add(span)) {
        // A region that does not start with a chunk's bounds is in the body of a `teams loop`.
        // SAFETY: all threads pass such arguments, and opening the region has another barrier.
        unsafe { arch::aligned_barrier() };
        if thread() == 0 {
            loop_end().set(0);
            progress().set(Progress::BodyIsSerial);
        }
        return true;
    }
    if has_whole_team {
        let last = core::ptr::without_provenance_mut(last as usize);
        // SAFETY: the index is below the count.
        unsafe { body.arguments.add(1).write(last) };
    }
    true
}

#[inline(always)]
fn is_extended() -> bool {
    merged_last().is_some() && region::is_whole_team()
}

/// If the region was extended, takes all chunks and returns the spacing of a thread's iterations.
#[inline(always)]
pub(super) fn take_all<T: Index>() -> Option<T> {
    is_extended().then(|| {
        if thread() == 0 {
            progress().set(Progress::Done);
        }
        <T as From<u32>>::from(region::team_count()) * region::launched_threads().into()
    })
}

/// If the region was extended, the iterations of its own chunk.
#[inline(always)]
pub(super) fn own_chunk<T: Index>(iterations: Iterations<T>) -> Option<Iterations<T>> {
    let Iterations { first, last, .. } = iterations;
    is_extended().then(|| Iterations {
        last: first + (last - first).min((region::launched_threads() - 1).into()),
        ..iterations
    })
}
