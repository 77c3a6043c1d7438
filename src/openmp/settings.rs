//! The settings that OpenMP keeps for each task.
//!
//! Until some thread of the team changes one, all have the defaults and nothing is stored. A kernel
//! that never calls a setter thus loses this state at link time. An explicit task has its own copy.

use super::region::{self, thread};
use super::{cancel, kernel, messages, tasks};
use crate::mapping::MAX_TEAM_SIZE;
use crate::sync::Ordering::Relaxed;
use core::ptr::NonNull;

/// Values of `omp_sched_t`.
const STATIC: u32 = 1;
pub const DYNAMIC: u32 = 2;
pub const GUIDED: u32 = 3;
const AUTO: u32 = 4;
const MONOTONIC_MODIFIER: u32 = 1 << 31;

/// Some bits of the [`Settings`]. Each is 0 by default.
#[derive(Clone, Copy)]
pub struct Field {
    shift: u32,
    bits: u32,
}

impl Field {
    const fn then(self, bits: u32) -> Self {
        assert!(self.shift + self.bits + bits <= u64::BITS);
        Self {
            shift: self.shift + self.bits,
            bits,
        }
    }

    const fn max(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }
}

/// The chunk, kind and modifier of `schedule(runtime)`.
const CHUNK: Field = Field { shift: 0, bits: 31 };
const SCHEDULE: Field = CHUNK.then(3);
const MONOTONIC: Field = SCHEDULE.then(1);
/// The size of a region with no clause, or 0 for the limit.
const THREADS: Field = MONOTONIC.then(11);
/// Whether the number of active levels is limited to 0.
pub const SERIAL_ONLY: Field = THREADS.then(1);
pub const EXPLICIT_TASK: Field = SERIAL_ONLY.then(1);
pub const FINAL_TASK: Field = EXPLICIT_TASK.then(1);
/// An `omp_allocator_handle_t`. Only that of an implicit task counts.
pub const DEFAULT_ALLOCATOR: Field = FINAL_TASK.then(7);
/// A device number, in two's complement.
const DEFAULT_DEVICE: Field = DEFAULT_ALLOCATOR.then(8);

/// All of a task's settings, in one word since every thread has them in shared memory.
#[derive(Clone, Copy, Default)]
pub struct Settings(u64);

impl Settings {
    #[inline(always)]
    pub fn get(self, field: Field) -> u32 {
        (self.0 >> field.shift) as u32 & field.max()
    }

    #[inline(always)]
    pub fn has(self, field: Field) -> bool {
        self.get(field) != 0
    }

    /// These settings, with the low bits of `value` in `field`.
    #[inline(always)]
    pub fn with(self, field: Field, value: impl Into<u32>) -> Self {
        let change = self.get(field) ^ value.into() & field.max();
        Self(self.0 ^ u64::from(change) << field.shift)
    }

    #[inline(always)]
    pub fn threads(self) -> Option<u32> {
        self.has(THREADS).then_some(self.get(THREADS))
    }

    #[inline(always)]
    pub fn max_threads(self) -> u32 {
        self.threads().unwrap_or(region::thread_limit())
    }

    #[inline(always)]
    pub fn with_threads(self, threads: i32) -> Self {
        self.with(THREADS, threads.clamp(1, MAX_TEAM_SIZE as i32) as u32)
    }

    #[inline(always)]
    pub fn default_device(self) -> i32 {
        (self.get(DEFAULT_DEVICE) as i8).into()
    }

    #[inline(always)]
    pub fn with_default_device(self, device: i32) -> Self {
        self.with(
            DEFAULT_DEVICE,
            device.clamp(i8::MIN.into(), i8::MAX.into()) as u32,
        )
    }

    /// A chunk below 1 asks for the kind's default. An unknown kind changes nothing.
    #[inline(always)]
    pub fn with_schedule(self, modified_kind: u32, chunk: i32) -> Self {
        let kind = modified_kind & !MONOTONIC_MODIFIER;
        if !(STATIC..=AUTO).contains(&kind) {
            return self;
        }
        let chunk = chunk.max((kind != STATIC).into()) as u32;
        self.with(SCHEDULE, kind)
            .with(CHUNK, chunk)
            .with(MONOTONIC, kind != modified_kind)
    }

    /// The kind and chunk of `schedule(runtime)`. By default neighbouring threads get neighbouring
    /// iterations, which suits a GPU's memory.
    #[inline(always)]
    pub fn schedule(self) -> (u32, u32) {
        if self.has(SCHEDULE) {
            (self.get(SCHEDULE), self.get(CHUNK))
        } else {
            (STATIC, 1)
        }
    }

    /// The same, with the modifier in the kind.
    #[inline(always)]
    pub fn modified_schedule(self) -> (u32, u32) {
        let (kind, chunk) = self.schedule();
        (kind | (self.get(MONOTONIC) * MONOTONIC_MODIFIER), chunk)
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

/// The settings of this thread's current task.
#[inline(always)]
pub fn get() -> Settings {
    given(tasks::own_settings())
}

/// The same, for a caller that has looked for those of an explicit task.
#[inline(always)]
pub(super) fn given(explicit: Option<NonNull<Settings>>) -> Settings {
    // SAFETY: they are this thread's alone while it runs the task.
    explicit.map_or_else(get_implicit, |own| unsafe { own.read() })
}

/// Changes the settings of this thread's current task.
#[inline(always)]
pub fn update(change: impl FnOnce(Settings) -> Settings) {
    update_given(tasks::own_settings(), change);
}

/// The settings of this thread's implicit task, also while it runs an explicit one.
#[inline(always)]
pub(super) fn get_implicit() -> Settings {
    of(thread())
}

#[inline(always)]
pub(super) fn update_implicit(change: impl FnOnce(Settings) -> Settings) {
    update_given(None, change);
}

#[inline(always)]
fn update_given(explicit: Option<NonNull<Settings>>, change: impl FnOnce(Settings) -> Settings) {
    kernel::keep_generic();
    match explicit {
        // SAFETY: as in `given`.
        Some(own) => unsafe { own.write(change(own.read())) },
        None => stored().mine().set(change(get_implicit())),
    }
    changed().atomic().store(1, Relaxed);
}

/// Gives this thread's implicit task these settings.
#[inline(always)]
pub(super) fn restore(settings: Settings) {
    if any_changed() {
        stored().mine().set(settings);
    }
}

/// Starts an implicit task with the settings of the task that opens its region. Returns those of
/// the enclosing implicit task, to be restored.
#[inline(always)]
pub(super) fn inherit(opener: Settings) -> Settings {
    let outer = get_implicit();
    let opener = opener.with(DEFAULT_ALLOCATOR, outer.get(DEFAULT_ALLOCATOR));
    restore(opener.with(EXPLICIT_TASK, false).with(FINAL_TASK, false));
    outer
}

/// Starts a worker's implicit task with what the main thread has [inherited](inherit).
#[inline(always)]
pub(super) fn inherit_from(main_thread: u32) {
    restore(of(main_thread));
}

/// Prints the settings that the kernel started with.
#[inline(always)]
pub fn display_initial() {
    let format = c"OPENMP DISPLAY ENVIRONMENT BEGIN
  [device] OMP_NUM_THREADS='%llu'
  [device] OMP_THREAD_LIMIT='%llu'
  [device] OMP_MAX_ACTIVE_LEVELS='1'
  [device] OMP_DYNAMIC='FALSE'
  [device] OMP_SCHEDULE='STATIC,1'
  [device] OMP_CANCELLATION='%s'
OPENMP DISPLAY ENVIRONMENT END
";
    let cancels = if cancel::is_enabled() {
        c"TRUE"
    } else {
        c"FALSE"
    };
    let limit = region::thread_limit().into();
    // SAFETY: the format takes two numbers and a string.
    unsafe { messages::print(format, &[limit, limit, messages::address(cancels.as_ptr())]) };
}
