//! What the teams of a grid do together in one pass.

use super::Team;
use crate::op::{Monoid, Operator};
use crate::reduce::records::{Records, Scratch};
use crate::reduce::slices;
use crate::sync::{Atomic, Scalar, scope::Device};
use bytemuck::Pod;

/// Every thread of the grid makes these calls, with the same [`Scratch`]. The order of combination
/// is that of [`global_rank`](crate::mapping::global_rank), or of the slice.
///
/// Each panics if the scratch is too short.
impl Team<'_> {
    /// Combines the values of all threads of the grid. One of them gets the result.
    #[inline(always)]
    #[track_caller]
    pub fn grid_reduce<T: Pod>(
        &mut self,
        value: T,
        op: impl Operator<T>,
        scratch: &Scratch,
    ) -> Option<T> {
        let members = self.all();
        Records::for_reduce(members, scratch).reduce(members, value, op)
    }

    /// Combines the values of the grid's threads up to and including this one.
    #[inline(always)]
    #[track_caller]
    pub fn grid_inclusive_scan<T: Pod>(
        &mut self,
        value: T,
        op: impl Operator<T>,
        scratch: &Scratch,
    ) -> T {
        let members = self.all();
        (Records::for_scan(members, scratch).scan(members, value, op)).1
    }

    /// Combines the values of the grid's threads before this one.
    #[inline(always)]
    #[track_caller]
    pub fn grid_exclusive_scan<T: Pod>(
        &mut self,
        value: T,
        op: impl Monoid<T>,
        scratch: &Scratch,
    ) -> T {
        let members = self.all();
        let (before, _) = Records::for_scan(members, scratch).scan(members, value, op);
        before.unwrap_or(op.identity())
    }

    /// Combines the elements of `input`. One thread of the grid gets the result.
    /// [`teams_to_reduce`](crate::teams_to_reduce) suggests the size of the grid.
    #[inline(always)]
    #[track_caller]
    pub fn reduce_slice<T: Pod>(
        &mut self,
        input: &[T],
        op: impl Monoid<T>,
        scratch: &Scratch,
    ) -> Option<T> {
        slices::reduce(self.all(), input, op, scratch)
    }

    /// Gives each element of `output` the combination of the input up to and including its own.
    ///
    /// # Panics
    /// If the lengths differ, or the grid is smaller than [`teams_to_scan`](crate::teams_to_scan).
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan_slice<T: Scalar>(
        &mut self,
        input: &[T],
        output: &[Atomic<T, Device>],
        op: impl Monoid<T>,
        scratch: &Scratch,
    ) {
        slices::scan::<T, true>(self.all(), input, output, op, scratch);
    }

    /// Gives each element of `output` the combination of the input before its own.
    ///
    /// # Panics
    /// As for [`Self::inclusive_scan_slice`].
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan_slice<T: Scalar>(
        &mut self,
        input: &[T],
        output: &[Atomic<T, Device>],
        op: impl Monoid<T>,
        scratch: &Scratch,
    ) {
        slices::scan::<T, false>(self.all(), input, output, op, scratch);
    }
}
