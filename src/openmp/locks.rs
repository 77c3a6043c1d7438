//! `critical`, the lock routines, and atomics that are too wide for the hardware.

use super::region::{self, thread};
use super::{kernel, messages, tasks};
use crate::arch;
use crate::mapping::{MAX_WARPS, lane_of, warp_of};
use crate::shared;
use crate::sync::relay::{self, Holder};
use crate::sync::{Atomic, Lock, Ordering::Relaxed, scope::Team};

/// The zeroed words that a compiler emits for each name.
pub type CriticalName = [u32; 8];

/// A wave that fails this often in a row on a lock that it holds itself is taken to be spinning.
const HOPELESS_TESTS: u32 = 1 << 16;

#[inline(always)]
fn lock_of(name: *mut CriticalName) -> *const Lock {
    name.map_addr(|address| address.next_multiple_of(align_of::<Lock>()))
        .cast()
}

/// # Safety
/// The name is the compiler's.
#[inline(always)]
pub unsafe fn enter_critical(name: *mut CriticalName) {
    // SAFETY: the name has room for an aligned lock.
    if relay::lock(unsafe { &*lock_of(name) }, Holder::Anonymous).is_err() {
        messages::stop(
            c"`critical` waits for a lane of its own wave, which this GPU cannot run meanwhile",
        );
    }
}

/// # Safety
/// This thread is inside that section.
#[inline(always)]
pub unsafe fn leave_critical(name: *mut CriticalName) {
    // SAFETY: the name has room for an aligned lock.
    relay::unlock(unsafe { &*lock_of(name) }, Holder::Anonymous);
}

#[inline(always)]
pub fn set(lock: &Lock) {
    kernel::keep_generic();
    if relay::lock(lock, Holder::Named).is_err() {
        messages::stop(c"omp_set_lock waits for a lane of its own wave, which this GPU cannot run meanwhile; use `critical`");
    }
}

/// A nest lock belongs to a task. This tells those on a thread's stack apart.
#[inline(always)]
fn task_mark() -> u8 {
    (region::level() * 64 + tasks::depth()) as u8
}

/// Takes a nest lock that this thread holds again, unless it does so for another task. Returns how
/// often the task now holds it.
#[inline(always)]
fn reenter(lock: &Lock) -> Option<u32> {
    (lock.mark() == task_mark()).then(|| {
        lock.reenter()
            .unwrap_or_else(|| messages::stop(c"a nest lock is set more than 256 times"))
    })
}

#[inline(always)]
pub fn set_nested(lock: &Lock) {
    if !lock.is_mine() {
        set(lock);
        lock.set_mark(task_mark());
    } else if reenter(lock).is_none() {
        messages::stop(c"omp_set_nest_lock waits for a task that this one has interrupted");
    }
}

/// Returns how often this task now holds the lock.
#[inline(always)]
pub fn test_nested(lock: &Lock) -> u32 {
    if lock.is_mine() {
        return reenter(lock).unwrap_or(0);
    }
    let is_taken = test(lock);
    if is_taken {
        lock.set_mark(task_mark());
    }
    is_taken.into()
}

/// Unsets a lock, or one level of a nest lock.
#[inline(always)]
pub fn unset(lock: &Lock, is_nestable: bool) {
    kernel::keep_generic();
    messages::check(
        || lock.is_mine(),
        c"a lock is unset by a thread that does not hold it",
    );
    if !(is_nestable && lock.leave()) {
        relay::unlock(lock, Holder::Named);
    }
}

#[inline(always)]
pub fn destroy(lock: &Lock) {
    messages::check(|| !lock.is_locked(), c"a lock is destroyed while it is set");
}

/// How often this wave has found a lock held by itself since it last took one.
#[inline(always)]
fn failed_tests() -> &'static Atomic<u32, Team> {
    // SAFETY: there is a counter for each warp, and all access is atomic.
    unsafe {
        Atomic::from_ptr(
            shared!([u32; MAX_WARPS as usize])
                .cast::<u32>()
                .add(warp_of(thread()) as usize),
        )
    }
}

#[inline(always)]
pub(super) fn init_thread() {
    if !arch::INDEPENDENT_LANES && lane_of(thread()) == 0 {
        // SAFETY: a barrier comes before any use. LLVM would not delete an unused atomic store.
        unsafe { failed_tests().as_ptr().write(0) };
    }
}

#[inline(always)]
pub fn test(lock: &Lock) -> bool {
    kernel::keep_generic();
    let outcome = lock.try_lock();
    match outcome {
        Ok(()) if !arch::INDEPENDENT_LANES => failed_tests().store(0, Relaxed),
        Err(Some(_)) if failed_tests().fetch_add(1, Relaxed) > HOPELESS_TESTS => {
            messages::stop(c"a loop over omp_test_lock waits for a lane of its own wave, which this GPU cannot run meanwhile");
        }
        _ => {}
    }
    outcome.is_ok()
}

/// Runs `access` to the object at `address` while no other such access to it runs.
#[inline(always)]
pub fn atomically<T: Default>(address: *const u8, access: impl FnMut() -> T) -> T {
    static LOCKS: [Lock; 256] = [const { Lock::new() }; _];
    kernel::keep_generic();
    LOCKS[address.addr() / 16 % LOCKS.len()].with(access)
}
