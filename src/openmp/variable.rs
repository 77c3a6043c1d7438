//! Access to the runtime's team-shared state.
//!
//! Each variable is a symbol of its own, written with constants where possible. LLVM's OpenMP
//! optimiser then folds the loads and deletes the variable from every kernel that does not need it.
//! An array of per-thread values folds only while all that is stored in it is zero.
//!
//! The accessors are safe within this layer because all its variables follow one of three rules:
//! one thread writes between two barriers, only the owning thread has access, or access is atomic.

use super::region::thread;
use crate::sync::{Agreed, Atomic, Integer, scope::Team};

/// One value for the team.
#[derive(Clone, Copy)]
pub struct Variable<T>(pub(super) *mut T);

impl<T: Copy> Variable<T> {
    #[inline(always)]
    pub fn get(self) -> T {
        // SAFETY: the pointer is from `team_state!`, and the module's rules exclude races.
        unsafe { self.0.read() }
    }

    #[inline(always)]
    pub fn set(self, value: T) {
        // SAFETY: as in `get`.
        unsafe { self.0.write(value) }
    }
}

impl<T: Copy + PartialEq> Variable<T> {
    /// Tells the optimiser what another thread stored before the last barrier.
    ///
    /// # Safety
    /// The variable holds `value`.
    #[inline(always)]
    pub unsafe fn assume(self, value: T) {
        // SAFETY: the caller vouches for it.
        unsafe { core::hint::assert_unchecked(self.get() == value) }
    }
}

impl<T: Integer> Variable<T> {
    #[inline(always)]
    pub fn atomic(self) -> &'static Atomic<T, Team> {
        // SAFETY: shared memory outlives the team's threads, and plain access is fenced by barriers.
        unsafe { Atomic::from_ptr(self.0) }
    }

    #[inline(always)]
    pub fn agreed(self) -> &'static Agreed<T> {
        // SAFETY: as in `atomic`.
        unsafe { Agreed::from_ptr(self.0) }
    }
}

/// One value for each thread.
#[derive(Clone, Copy)]
pub struct PerThread<T>(pub(super) *mut T);

impl<T> PerThread<T> {
    #[inline(always)]
    pub fn of(self, thread: u32) -> Variable<T> {
        // SAFETY: there is an element for every thread.
        Variable(unsafe { self.0.add(thread as usize) })
    }

    #[inline(always)]
    pub fn mine(self) -> Variable<T> {
        self.of(thread())
    }
}
