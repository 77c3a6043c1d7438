//! The settings that OpenMP keeps for each task.
//!
//! Until some thread of the team changes one, all have the defaults and nothing is stored. A kernel
//! that never calls a setter thus loses this state at link time.

use super::region::thread;
use crate::sync::Ordering::Relaxed;

/// Values of `omp_sched_t`.
const STATIC: u8 = 1;
pub const DYNAMIC: u8 = 2;
pub const GUIDED: u8 = 3;
const AUTO: u8 = 4;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub struct Flags: u16 {
        /// `schedule(runtime)` has the monotonic modifier.
        const MONOTONIC = 1;
        /// The number of active levels is limited to 0.
        const SERIAL_ONLY = 2;
        const EXPLICIT_TASK = 4;
        const FINAL_TASK = 8;
    }
}

/// All zeroes is the default.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Settings {
    /// For `schedule(runtime)`.
    pub chunk: u32,
    /// The size of a region with no clause, or 0 for the limit.
    pub threads: u16,
    pub default_device: i16,
    /// For `schedule(runtime)`: an `omp_sched_t` without its modifier, or 0.
    pub schedule: u8,
    /// An `omp_allocator_handle_t`, or 0.
    pub default_allocator: u8,
    /// Wide enough to leave no padding, which a task would copy out of shared memory unwritten.
    pub flags: Flags,
}

impl Settings {
    #[inline(always)]
    pub fn threads(self) -> Option<u32> {
        (self.threads != 0).then_some(self.threads.into())
    }

    #[inline(always)]
    pub fn allows_parallelism(self) -> bool {
        !self.flags.contains(Flags::SERIAL_ONLY)
    }

    /// A chunk below 1 asks for the kind's default. An unknown kind changes nothing.
    #[inline(always)]
    pub fn set_schedule(&mut self, kind: u32, is_monotonic: bool, chunk: i32) {
        if let Ok(kind @ STATIC..=AUTO) = u8::try_from(kind) {
            self.schedule = kind;
            self.chunk = chunk.max((kind != STATIC).into()) as u32;
            self.flags.set(Flags::MONOTONIC, is_monotonic);
        }
    }

    /// The kind and chunk of `schedule(runtime)`. By default neighbouring threads get neighbouring
    /// iterations, which suits a GPU's memory.
    #[inline(always)]
    pub fn schedule(self) -> (u8, u32) {
        if self.schedule == 0 {
            (STATIC, 1)
        } else {
            (self.schedule, self.chunk)
        }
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

/// Starts an implicit task with the settings of `parent`, which is this thread or waits for it.
#[inline(always)]
pub(super) fn inherit_from(parent: u32) {
    let settings = of(parent);
    restore(Settings {
        flags: settings.flags - Flags::EXPLICIT_TASK - Flags::FINAL_TASK,
        ..settings
    });
}
