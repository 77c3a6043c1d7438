//! Loops whose iterations wait for particular earlier ones: a bit for each says that it has posted.

use super::dispatch::wait_until;
use super::{allocator::block_or_stop, cancel, region};
use crate::memory::heap;
use crate::sync::{Atomic, Ordering::*, scope::Team};
use core::{ptr, ptr::NonNull, slice};

/// One loop of the nest, as clang describes it. It counts from 0 in steps of 1.
#[repr(C)]
pub struct Dimension {
    _lower: i64,
    trips: i64,
    _step: i64,
}

static_assertions::const_assert_eq!(size_of::<Dimension>(), 24);

/// A heap block: the number of loops, the trips of each, and then the bits.
type Table = *mut u64;

team_state! {
    table: Table;
}

#[inline(always)]
pub(super) fn init_team() {
    table().set(ptr::null_mut());
}

/// Whether this thread is in such a loop along with others.
#[inline(always)]
pub(super) fn is_running() -> bool {
    !table().get().is_null() && region::members().is_some()
}

/// # Safety
/// All threads of the region make this call.
#[inline]
pub unsafe fn begin(dimensions: &[Dimension]) {
    let Ok(Some(members)) = cancel::all_present() else {
        return;
    };
    let trips = || {
        dimensions
            .iter()
            .map(|dimension| dimension.trips.max(0) as u64)
    };
    let header = 1 + dimensions.len();
    let words = trips().fold(1, u64::saturating_mul).div_ceil(64) as usize;
    // Nobody may still be asking whether such a loop runs.
    members.wait();
    // SAFETY: the block has room for the header and the bits, which each have one writer.
    unsafe {
        if members.rank() == 0 {
            let block = block_or_stop((header + words).saturating_mul(8), 8).cast::<u64>();
            for (index, value) in [dimensions.len() as u64]
                .into_iter()
                .chain(trips())
                .enumerate()
            {
                block.add(index).write(value);
            }
            table().set(block.as_ptr());
        }
        members.wait();
        let mut word = members.rank() as usize;
        while word < words {
            table().get().add(header + word).write(0);
            word += members.size() as usize;
        }
    }
    members.wait();
}

/// The word and bit of an iteration, unless it is outside the nest or the region has one thread.
#[inline(always)]
unsafe fn bit_of(iteration: *const i64) -> Option<(&'static Atomic<u64, Team>, u64)> {
    is_running().then_some(())?;
    // SAFETY: the table is set up, and the iteration has a number for each loop.
    unsafe {
        let (table, mut index) = (table().get(), 0);
        let trips = slice::from_raw_parts(table.add(1), *table as usize);
        for (dimension, &trips) in trips.iter().enumerate() {
            index =
                index * trips + Some(*iteration.add(dimension) as u64).filter(|&at| at < trips)?;
        }
        Some((
            Atomic::from_ptr(table.add(1 + trips.len() + index as usize / 64)),
            1 << (index % 64),
        ))
    }
}

/// # Safety
/// This thread is in the loop, and `iteration` has a number for each of its dimensions.
#[inline]
pub unsafe fn wait(iteration: *const i64) {
    // SAFETY: the caller vouches for it.
    if let Some((word, bit)) = unsafe { bit_of(iteration) } {
        wait_until(|| word.load(Acquire) & bit != 0);
    }
}

/// # Safety
/// As for [`wait`].
#[inline]
pub unsafe fn post(iteration: *const i64) {
    // SAFETY: the caller vouches for it.
    if let Some((word, bit)) = unsafe { bit_of(iteration) } {
        word.fetch_or(bit, Release);
        crate::arch::keep_before_barrier();
    }
}

/// # Safety
/// All threads of the region make this call.
#[inline]
pub unsafe fn end() {
    let Some(members) = region::members().filter(|_| is_running()) else {
        return;
    };
    members.wait();
    if members.rank() == 0 {
        // SAFETY: all threads are done with the table.
        unsafe { heap::free(NonNull::new_unchecked(table().get().cast())) };
        init_team();
    }
    members.wait();
}
