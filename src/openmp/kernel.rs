//! The start and end of a kernel.

use super::environment::{Kernel, Launch, Mode};
use super::region::{self, thread};
use super::{
    composite, dispatch, doacross, escaping, locks, messages, parallel, reduction, settings, tasks,
    workers,
};
use crate::mapping::generic;
use crate::{arch, barrier, sync::relay};

/// Sets up the team's state. Returns whether this thread goes on to the kernel's serial code.
///
/// # Safety
/// All threads make this call, first thing.
#[inline(always)]
pub unsafe fn enter(kernel: &Kernel, launch: *const Launch) -> bool {
    let mode = kernel.mode;
    let is_spmd = mode.contains(Mode::SPMD);
    messages::trace(c"the kernel starts");
    region::depth().mine().set(0);
    settings::init_thread();
    escaping::init_thread();
    locks::init_thread();
    let is_leader = if is_spmd {
        thread() == 0
    } else {
        generic::is_main_thread()
    };
    // SAFETY: all threads are here.
    let has_tasks = unsafe { tasks::init_thread(kernel, is_leader) };
    if is_leader {
        region::mode().set(mode);
        region::team_level().set(0);
        region::team_region_size().set(1);
        // LLVM does not look for regions in a task of the serial code.
        parallel::may_nest().set((kernel.may_nest != 0 || has_tasks).into());
        parallel::has_kept_region().set(false);
        settings::init_team();
        tasks::init_team(has_tasks);
        escaping::init_team();
        composite::init_team();
        dispatch::init_team();
        doacross::init_team();
        // SAFETY: these are the kernel's own, and a team barrier comes before any region.
        unsafe {
            reduction::init_team(kernel, launch);
            barrier::prepare();
            relay::prepare();
        }
    }
    if is_spmd {
        // SAFETY: all threads are here.
        unsafe { meet_in_serial_code() };
        return true;
    }
    if kernel.needs_worker_loop != 0 && generic::is_worker() {
        // SAFETY: this is a worker of a generic kernel.
        unsafe { workers::serve() };
    }
    generic::is_main_thread()
}

/// Ends the kernel's serial code.
///
/// # Safety
/// The threads that ran it make this call, last thing.
#[inline(always)]
pub unsafe fn leave() {
    tasks::end_implicit_task(0);
    if region::is_spmd() {
        // Without the last region's barrier, `ptxas` gives a loop at the end a second branch per round.
        arch::keep_synchronisation();
    } else {
        // SAFETY: this is the main thread.
        unsafe { workers::dismiss() };
    }
}

/// In a kernel that it has converted to SPMD mode, LLVM gives the serial code's stores to thread 0,
/// with a barrier after them but none before. Other threads may then still have to read the old
/// values. Each such guard starts by asking for the thread's number, and gets its barrier here.
///
/// # Safety
/// If all threads run serial code, they all make this call.
#[inline(always)]
pub unsafe fn meet_before_guard() {
    let is_converted = || region::mode().get() == Mode::GENERIC | Mode::SPMD;
    // A global's constructor has one thread and no state. A barrier does it no harm.
    if region::launched_threads() == 1 || is_converted() && region::team_level().get() == 0 {
        // SAFETY: all threads are here.
        unsafe { arch::aligned_barrier() };
    }
}

/// The barrier that starts an SPMD kernel, and ends each guard.
///
/// # Safety
/// All threads of the serial code make this call.
#[inline(always)]
pub unsafe fn meet_in_serial_code() {
    // SAFETY: all threads are here, and in no region.
    unsafe {
        arch::aligned_barrier();
        // This folds the test of the next guard or region.
        region::team_level().assume(0);
    }
}

/// Keeps LLVM from converting a kernel to SPMD mode if its serial code makes this call.
///
/// Once the runtime is linked, LLVM would run a routine that it does not know by name on all
/// threads, and give its stores to thread 0 alone. That breaks whatever depends on who is calling.
#[inline(always)]
pub fn keep_generic() {
    // SAFETY: the link step makes this an instruction that does nothing.
    unsafe { arch::markers::opaque() };
}
