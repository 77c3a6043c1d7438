//! Numbers that threads write at the same time, all with the same value.

use super::scalar::Scalar;
use super::scope::{Scope, Team};
use core::cell::UnsafeCell;

/// A number in team-shared memory. Accesses to it do not race, and order nothing. Unlike those of an
/// [`Atomic`](super::Atomic), LLVM may forward a thread's store to its loads, and hoist those.
#[repr(transparent)]
pub struct Agreed<T>(UnsafeCell<T>);

impl<T: Scalar> Agreed<T> {
    /// # Safety
    /// `at` is in team-shared memory, and no plain access races with these.
    #[inline(always)]
    pub unsafe fn from_ptr<'a>(at: *mut T) -> &'a Self {
        // SAFETY: the layouts are the same, and the caller vouches for the rest.
        unsafe { &*at.cast() }
    }

    #[inline(always)]
    pub fn get(&self) -> T {
        // SAFETY: the cell is live, and the names are constants.
        unsafe { T::load(self.0.get(), c"unordered".as_ptr(), Team::NAME.as_ptr()) }
    }

    #[inline(always)]
    pub fn set(&self, value: T) {
        let (order, scope) = (c"unordered".as_ptr(), Team::NAME.as_ptr());
        // SAFETY: as in `get`.
        unsafe { T::store(self.0.get(), value, order, scope) }
    }
}
