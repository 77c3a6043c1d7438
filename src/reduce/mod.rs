//! Reductions and scans over a team and across teams.
//!
//! The algorithms work on a [`Partial`], so that they serve both Rust values and the opaque lists
//! that OpenMP compilers describe with callbacks. Their order of combination depends only on the
//! launch shape, so floating-point results repeat.

pub mod grid;
pub mod rake;
pub mod records;
pub mod slices;
pub mod team;
pub mod value;
mod vector;

use crate::barrier::Members;

/// One thread's share of a reduction, which is combined in place.
pub trait Partial {
    /// Leaves in lane 0 the combination of the warp's first `lanes` lanes, which all make this call.
    fn fold_lanes(&mut self, lanes: u32);

    /// The same, where the lanes are seldom a whole warp and small code matters more.
    #[inline(always)]
    fn fold_few_lanes(&mut self, lanes: u32) {
        self.fold_lanes(lanes);
    }

    /// Gives the thread of rank `w` the value of lane 0 of warp `w`, for each `w` below `warps`.
    /// All members make this call, and a barrier follows before the next.
    fn gather(&mut self, members: Members, warps: u32);
}

/// A [`Partial`] that can be exchanged with an array of records in global memory.
///
/// # Safety of the methods
/// The index is in range, and no other thread's write races with the access.
pub trait Recorded: Partial {
    /// Whether records may be combined in any order.
    const COMMUTES: bool;

    /// The bytes in a record.
    fn size(&self) -> usize;
    /// Copies the value to a record.
    unsafe fn store(&self, record: u32);
    /// Combines the value into a record.
    unsafe fn merge_into(&self, record: u32);
    /// Replaces the value with a record.
    unsafe fn load(&mut self, record: u32);
    /// Combines a record into the value.
    unsafe fn absorb(&mut self, record: u32);
}
