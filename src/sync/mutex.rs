//! Data behind a lock.

use super::Lock;
use crate::arch::INDEPENDENT_LANES;
use crate::warp::Group;
use core::cell::UnsafeCell;

/// Data that one thread of the GPU has at a time. Lanes of one warp may contend for it.
///
/// In memory it is a `u64` that is 0 when nobody has the lock, and then the data.
///
/// No thread can address another's stack, so the data borrows from none.
#[derive(Default)]
#[repr(C)]
pub struct Mutex<T: 'static> {
    lock: Lock,
    data: UnsafeCell<T>,
}

// SAFETY: the lock hands the data from thread to thread.
unsafe impl<T: Send> Sync for Mutex<T> {}

impl<T> Mutex<T> {
    /// An unlocked mutex.
    pub const fn new(data: T) -> Self {
        Self {
            lock: Lock::new(),
            data: UnsafeCell::new(data),
        }
    }

    /// Waits for the lock, and runs `work` under it. There is no guard to keep: lanes in lockstep
    /// could not leave the wait one by one.
    ///
    /// # Panics
    /// If this thread has the lock already.
    #[inline(always)]
    #[track_caller]
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        if INDEPENDENT_LANES {
            return self.with_alone(work);
        }
        let lanes = Group::here().unchecked();
        let (mut work, mut result) = (Some(work), None);
        for turn in 0..lanes.size() {
            if lanes.rank() == turn
                && let Some(work) = work.take()
            {
                result = Some(self.with_alone(work));
            }
            // UNTESTED(Barrier): it only keeps the compiler from merging the turns.
            lanes.sync();
        }
        // SAFETY: one of the turns was this lane's.
        unsafe { result.unwrap_unchecked() }
    }

    /// The same, where no other lane runs in lockstep with this one.
    #[inline(always)]
    #[track_caller]
    fn with_alone<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        assert!(
            self.lock.try_lock().is_ok() || !self.lock.is_mine() && self.lock.lock().is_ok(),
            "a thread waits for a mutex that it holds"
        );
        // SAFETY: this thread has the lock, and has no other borrow of the data.
        let result = work(unsafe { &mut *self.data.get() });
        self.lock.unlock();
        result
    }
}
