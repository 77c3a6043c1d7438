//! Generic mode: the main thread hands regions to workers that wait at the team barrier.
//!
//! LLVM may build its own worker loop into a kernel from [`meet`] and [`next`]. It expects the main
//! thread at that barrier exactly twice per region.

use super::outlined::{Argument, Outlined, Wrapper};
use super::region::{self, depth, team_region_size, thread};
use super::{dispatch, escaping, settings, tasks};
use crate::arch::{self, Attendance};
use crate::mapping::generic::main_thread;
use crate::shared;

/// More captured variables than this go through the heap.
const SHARED_ARGUMENTS: usize = 32;

type Work = Option<Wrapper>;
type Arguments = *mut Argument;

team_state! {
    /// The region to run, or `None` when the kernel ends.
    work: Work;
    arguments: Arguments;
    arguments_are_on_heap: bool;
}

/// The barrier of the main thread and all workers.
///
/// # Safety
/// All of them make this call.
#[inline(always)]
pub unsafe fn meet() {
    // SAFETY: all other threads have exited.
    unsafe { arch::barrier(Attendance::Team) };
}

/// Makes room for a region's arguments where the workers can read them.
#[inline(always)]
pub fn begin_sharing(count: usize) -> *mut Argument {
    let is_large = count > SHARED_ARGUMENTS;
    let room = if is_large {
        escaping::allocate(count * size_of::<Argument>()).cast()
    } else {
        shared!([Argument; SHARED_ARGUMENTS]).cast()
    };
    arguments().set(room);
    arguments_are_on_heap().set(is_large);
    room
}

/// # Safety
/// The main thread made this call after [`begin_sharing`], and the workers are done.
#[inline(always)]
pub unsafe fn end_sharing() {
    if arguments_are_on_heap().get() {
        // SAFETY: the caller vouches that nobody uses them.
        unsafe { escaping::free(arguments().get().cast()) };
    }
}

/// Says what the workers run next, and how many of them, in case [`run`] follows.
#[inline(always)]
pub(super) fn announce(body: Outlined, size: u32) {
    work().set(body.wrapper);
    team_region_size().set(size);
}

/// Has the workers run the region that was announced.
///
/// # Safety
/// This is the main thread, outside any region that workers run.
#[inline(always)]
pub(super) unsafe fn run(body: Outlined) {
    let copy = begin_sharing(body.count);
    // SAFETY: the copy has room for all arguments, and the workers meet both barriers.
    unsafe {
        copy.copy_from_nonoverlapping(body.arguments, body.count);
        super::parallel::init_region();
        meet();
        meet();
        if body.count > SHARED_ARGUMENTS {
            end_sharing();
        }
    }
}

/// Lets the workers exit.
///
/// # Safety
/// This is the main thread, at the end of the kernel.
#[inline(always)]
pub(super) unsafe fn dismiss() {
    work().set(None);
    // SAFETY: the workers are at this barrier, or gone.
    // UNTESTED(Barrier): on the simulator, a thread that ends releases its writes too.
    unsafe { meet() };
}

/// What the main thread has handed out, and whether this worker takes part.
#[inline(always)]
pub fn next() -> (Work, bool) {
    let work = work().get();
    // SAFETY: a barrier has followed the store. As volatile, the load overlaps with the one above.
    let size = unsafe { team_region_size().0.read_volatile() };
    let takes_part = work.is_some() && thread() < size;
    if takes_part {
        settings::inherit_from(main_thread());
        dispatch::init_thread();
    }
    (work, takes_part)
}

/// The captured variables of the region that the workers run.
///
/// # Safety
/// This is a worker, at the start of a region.
#[inline(always)]
pub unsafe fn shared_arguments() -> *mut Argument {
    // SAFETY: the main thread keeps a region of one, and a worker has closed all that it opened.
    unsafe {
        core::hint::assert_unchecked(!region::is_main_thread());
        core::hint::assert_unchecked(team_region_size().get() > 1);
        depth().mine().assume(0);
    }
    arguments().get()
}

/// Runs regions until the kernel ends.
///
/// # Safety
/// All workers make this call.
#[inline(always)]
pub(super) unsafe fn serve() {
    // SAFETY: the main thread meets both barriers, and published a real wrapper for this loop.
    unsafe {
        loop {
            meet();
            let (Some(wrapper), takes_part) = next() else {
                return;
            };
            if takes_part {
                wrapper(0, thread());
                tasks::end_implicit_task(0);
            }
            meet();
        }
    }
}
