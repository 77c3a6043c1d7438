//! Explicit tasks. Each runs at once on the thread that makes it, which satisfies every dependence
//! but one on a detached task. A thread therefore counts its detached tasks that are still open.

use super::dispatch::wait_until;
use super::settings::{self, EXPLICIT_TASK, FINAL_TASK, Settings};
use super::{escaping, messages};
use crate::arch;
use crate::memory::heap;
use crate::sync::{Atomic, Ordering::*, scope::Team};
use bitflags::bitflags;
use core::{ffi::c_void, mem::offset_of, ptr, ptr::NonNull};
use static_assertions::const_assert_eq;

bitflags! {
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub struct TaskFlags: u32 {
        const FINAL = 2;
        const HAS_DESTRUCTOR = 8;
    }
}

pub type Entry = unsafe extern "C" fn(thread: u32, *mut Task) -> i32;
/// Finishes the copy of a `taskloop`'s task, and says whether it has the last iteration.
pub type Duplicate = unsafe extern "C" fn(copy: *mut Task, original: *mut Task, is_last: i32);

/// The start of the compiler's descriptor. The private copies follow.
#[repr(C)]
pub struct Task {
    shared: *mut c_void,
    entry: Entry,
    part: u32,
    destructor: Option<Entry>,
    _priority: usize,
}

const_assert_eq!(size_of::<Task>(), 40);
const_assert_eq!(offset_of!(Task, destructor), 24);

/// The runtime's part, which stands before the descriptor and keeps it aligned for any private copy.
#[repr(C, align(64))]
struct Header {
    flags: TaskFlags,
    is_running: bool,
    /// An untied task has asked to be called again for its next part.
    resumes: bool,
    task_bytes: usize,
    shared_bytes: usize,
    outer_settings: Settings,
}

/// An `omp_event_handle_t`: the count of open detached tasks that it is part of.
pub type Event = *const Atomic<u32, Team>;

team_state! {
    open_events: [u32];
}

#[inline(always)]
pub(super) fn init_thread() {
    open_events().mine().set(0);
}

#[inline(always)]
fn header(task: *mut Task) -> *mut Header {
    task.cast::<Header>().wrapping_sub(1)
}

/// A descriptor with room for the private copies and for the addresses of shared variables.
#[inline]
pub fn allocate(
    flags: TaskFlags,
    task_bytes: usize,
    shared_bytes: usize,
    entry: Entry,
) -> *mut Task {
    let task_bytes = task_bytes.next_multiple_of(heap::MIN_ALIGN);
    let header = escaping::allocate_or_stop(size_of::<Header>() + task_bytes + shared_bytes)
        .cast::<Header>();
    // SAFETY: the block has room for all three, and is aligned to its size.
    unsafe {
        header.write(Header {
            flags,
            is_running: false,
            resumes: false,
            task_bytes,
            shared_bytes,
            outer_settings: Settings::default(),
        });
        let task = header.add(1).cast::<Task>().as_ptr();
        task.write(Task {
            shared: task.byte_add(task_bytes).cast(),
            entry,
            part: 0,
            destructor: None,
            _priority: 0,
        });
        task
    }
}

#[allow(
    unsafe_op_in_unsafe_fn,
    reason = "each function's condition is a live task from `allocate`"
)]
impl Task {
    /// Makes this thread's settings those of the task.
    #[inline(always)]
    pub unsafe fn enter(task: *mut Self) {
        let header = &mut *header(task);
        (header.is_running, header.outer_settings) = (true, settings::get());
        let is_final = header.flags.contains(TaskFlags::FINAL);
        settings::update(|outer| {
            outer
                .with(EXPLICIT_TASK, true)
                .with(FINAL_TASK, is_final || outer.has(FINAL_TASK))
        });
    }

    /// flang's entries return nothing. NVIDIA's linker gives a kernel the registers and stack only of
    /// functions whose type matches a call, so there is one of that type too, which never runs.
    #[inline(always)]
    unsafe fn run_part(task: *mut Self) {
        if (&raw const (*task).part).read_volatile() == u32::MAX {
            let entry: unsafe extern "C" fn(u32, *mut Task) = core::mem::transmute((*task).entry);
            entry(0, task);
        } else {
            ((*task).entry)(0, task);
        }
    }

    /// Runs any parts that are left, and then disposes of the task.
    #[inline(always)]
    pub unsafe fn finish(task: *mut Self) {
        while core::mem::take(&mut (*header(task)).resumes) {
            Self::run_part(task);
        }
        settings::restore((*header(task)).outer_settings);
        Self::dispose(task);
    }

    #[inline(always)]
    unsafe fn dispose(task: *mut Self) {
        if let Some(destructor) = (*task)
            .destructor
            .filter(|_| (*header(task)).flags.contains(TaskFlags::HAS_DESTRUCTOR))
        {
            destructor(0, task);
        }
        heap::free(NonNull::new_unchecked(header(task).cast()));
    }

    /// Runs a new task, or notes that a running one has another part.
    #[inline(always)]
    pub unsafe fn submit(task: *mut Self) {
        (*header(task)).resumes = true;
        if !(*header(task)).is_running {
            Self::enter(task);
            Self::finish(task);
        }
    }

    /// Splits the iterations of `pattern` into tasks. `first` and `last` point into it, and hold
    /// the bounds of a loop that counts up from 0.
    #[inline]
    pub unsafe fn submit_loop(
        pattern: *mut Self,
        first: *mut u64,
        last: *mut u64,
        split: Split,
        duplicate: Option<Duplicate>,
    ) {
        // The compiler's view of what is nested does not reach into a taskloop.
        super::parallel::allow_nesting();
        let Header {
            flags,
            task_bytes,
            shared_bytes,
            ..
        } = *header(pattern);
        let trips = (*last).wrapping_sub(*first).wrapping_add(1);
        let trips = if (*last as i64) < 0 && (*last as i64) >= i32::MIN.into() {
            0
        } else {
            trips
        };
        let mut next = *first;
        for index in 0..split.tasks(trips) {
            let length = split.length(trips, index);
            let task = allocate(flags, task_bytes, shared_bytes, (*pattern).entry);
            let shared = (*task).shared;
            ptr::copy_nonoverlapping(pattern.cast::<u8>(), task.cast(), task_bytes + shared_bytes);
            (*task).shared = shared;
            let own = |bound: *mut u64| {
                task.byte_offset(bound.byte_offset_from(pattern))
                    .cast::<u64>()
            };
            own(first).write(next);
            next += length;
            own(last).write(next - 1);
            if let Some(duplicate) = duplicate {
                duplicate(task, pattern, (next - 1 == *last).into());
            }
            Self::submit(task);
        }
        Self::dispose(pattern);
    }
}

/// How a `taskloop` is cut up.
#[derive(Clone, Copy)]
pub enum Split {
    Tasks(u64),
    /// At least this many iterations each, and fewer than twice as many.
    Grain(u64),
    /// Exactly this many each, but for the last.
    StrictGrain(u64),
}

impl Split {
    #[inline(always)]
    fn tasks(self, trips: u64) -> u64 {
        match self {
            Self::Tasks(tasks) => tasks.max(1),
            Self::Grain(grain) => (trips / grain.max(1)).max(1),
            Self::StrictGrain(grain) => trips.div_ceil(grain.max(1)),
        }
        .min(trips)
    }

    #[inline(always)]
    fn length(self, trips: u64, index: u64) -> u64 {
        let tasks = self.tasks(trips).max(1);
        match self {
            Self::StrictGrain(grain) => grain.max(1).min(trips - index * grain.max(1)),
            _ => trips / tasks + u64::from(index < trips % tasks),
        }
    }
}

/// Keeps this thread's next wait from ending until the event is fulfilled.
#[inline(always)]
pub fn open_event() -> Event {
    let events = open_events().mine().atomic();
    events.fetch_add(1, Relaxed);
    events
}

/// # Safety
/// The event is open, and is from this team.
#[inline(always)]
pub unsafe fn fulfil(event: Event) {
    // SAFETY: the count is in this team's shared memory.
    unsafe { &*event }.fetch_sub(1, Release);
}

#[inline(always)]
fn is_idle() -> bool {
    open_events().mine().atomic().load(Relaxed) == 0
}

/// Waits until all tasks that this thread has made are complete.
#[inline(always)]
pub fn wait() {
    if !is_idle() {
        wait_until(|| open_events().mine().atomic().load(Acquire) == 0);
    }
}

/// Waits until a task with dependences may run.
#[inline(always)]
pub fn wait_for_dependences() {
    const PATIENCE: u32 = 1 << 16;
    if !(0..PATIENCE).any(|_| {
        is_idle() || {
            arch::pause_for(64);
            false
        }
    }) {
        messages::stop(
            c"a task depends on a detached one whose event its own thread has yet to fulfil",
        );
    }
}
