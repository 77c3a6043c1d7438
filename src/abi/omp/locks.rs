//! Locks and events.

use crate::openmp::{locks, tasks::Event};
use crate::sync::Lock;

export! { "omp_";
    fn init_lock(lock: *mut Lock) {
        lock.write(Lock::new());
    }

    fn init_lock_with_hint(lock: *mut Lock, _hint: u32) {
        lock.write(Lock::new());
    }

    fn destroy_lock(lock: &Lock) {
        locks::destroy(lock);
    }

    fn set_lock(lock: &Lock) {
        locks::set(lock);
    }

    fn unset_lock(lock: &Lock) {
        locks::unset(lock, false);
    }

    fn test_lock(lock: &Lock) -> i32 {
        locks::test(lock).into()
    }

    fn init_nest_lock(lock: *mut Lock) {
        lock.write(Lock::new());
    }

    fn init_nest_lock_with_hint(lock: *mut Lock, _hint: u32) {
        lock.write(Lock::new());
    }

    fn destroy_nest_lock(lock: &Lock) {
        locks::destroy(lock);
    }

    fn set_nest_lock(lock: &Lock) {
        locks::set_nested(lock);
    }

    fn unset_nest_lock(lock: &Lock) {
        locks::unset(lock, true);
    }

    fn test_nest_lock(lock: &Lock) -> u32 {
        locks::test_nested(lock)
    }

    fn fulfill_event(event: Event) {
        event.fulfil();
    }
}
