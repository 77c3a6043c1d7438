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
    /// The last iteration of the whole loop, or 0 if chunks are not being merged.
    loop_last: u64;
    /// Whether a region has taken all chunks.
    is_done: bool;
}

/// Only a reduction makes regions costly enough for the state that this takes.
#[inline(always)]
fn applies() -> bool {
    reduction::record_size().get() != 0 && region::is_replicated()
}

#[inline(always)]
fn merged_last() -> Option<u64> {
    applies()
        .then(|| loop_last().get())
        .filter(|&last| last != 0)
}

#[inline(always)]
pub(super) fn init_team() {
    loop_last().set(0);
}

/// Starts a `distribute` loop that ends at `last`, and hands out chunks of `chunk` iterations.
///
/// # Safety
/// All threads of the serial code make this call.
#[inline(always)]
pub(super) unsafe fn begin(chunk: u64, last: u64) {
    if applies() {
        if thread() == 0 {
            loop_last().set(if chunk == region::launched_threads().into() {
                last
            } else {
                0
            });
            is_done().set(false);
        }
        // SAFETY: all threads are here. None has read the state yet, as a kernel has one such loop.
        unsafe { arch::aligned_barrier() };
    }
}

/// Extends a region of the whole team to the end of the loop. Returns whether it still has work.
///
/// # Safety
/// The body is as the compiler passed it.
#[inline(always)]
pub(super) unsafe fn extend(body: Outlined) -> bool {
    let Some(last) = merged_last() else {
        return true;
    };
    // SAFETY: inside a `distribute` of an SPMD kernel, the first two arguments are the chunk's bounds.
    unsafe {
        body.arguments
            .add(1)
            .write(core::ptr::without_provenance_mut(last as usize))
    };
    !is_done().get()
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
            is_done().set(true);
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
