//! The settings that OpenMP keeps for each task.
//!
//! Until some thread of the team changes one, all have the defaults and nothing is stored. A kernel
//! that never calls a setter thus loses this state at link time.

use super::region::thread;
use crate::sync::Ordering::Relaxed;

/// All zeroes is the default.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Settings {
    /// For `schedule(runtime)`.
    pub chunk: i32,
    /// The size of a region with no clause, or 0 for the limit.
    pub threads: u16,
    pub default_device: i16,
    /// For `schedule(runtime)`: an `omp_sched_t` without its modifier, or 0.
    pub schedule: u8,
    pub monotonic: bool,
    /// Whether the number of active levels is limited to 0.
    pub serial_only: bool,
    /// An `omp_allocator_handle_t`, or 0.
    pub default_allocator: u8,
}

impl Settings {
    #[inline(always)]
    pub fn threads(self) -> Option<u32> {
        (self.threads != 0).then_some(self.threads.into())
    }

    #[inline(always)]
    pub fn allows_parallelism(self) -> bool {
        !self.serial_only
    }
}

team_state! {
    changed: u32;
    stored: [Settings];
}

#[inline(always)]
fn any_changed() -> bool {
    changed().atomic().load(Relaxed) != 0
}

#[inline(always)]
pub(super) fn init_team() {
    changed().set(0);
}

#[inline(always)]
pub(super) fn init_thread() {
    stored().mine().set(Settings::default());
}

#[inline(always)]
fn of(thread: u32) -> Settings {
    if any_changed() {
        stored().of(thread).get()
    } else {
        Settings::default()
    }
}

/// This thread's settings.
#[inline(always)]
pub fn get() -> Settings {
    of(thread())
}

/// Changes this thread's settings, until its region or task ends.
#[inline(always)]
pub fn update(change: impl FnOnce(&mut Settings)) {
    let mut settings = get();
    change(&mut settings);
    stored().mine().set(settings);
    changed().atomic().store(1, Relaxed);
}

/// Goes back to what [`get`] returned before.
#[inline(always)]
pub(super) fn restore(settings: Settings) {
    if any_changed() {
        stored().mine().set(settings);
    }
}

/// Takes the settings of a thread that is waiting for this one.
#[inline(always)]
pub(super) fn inherit_from(thread: u32) {
    restore(of(thread));
}
