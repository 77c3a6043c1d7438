//! Opening and closing parallel regions.

use super::outlined::Outlined;
use super::region::{self, WHOLE_TEAM, depth, team_level, team_region_size, thread};
use super::{composite, reduction, settings, workers};
use crate::arch;

team_state! {
    /// False if the compiler has seen that no region is inside another.
    pub(super) may_nest: bool;
}

/// Runs a parallel region. `threads` is the number that its clauses ask for.
///
/// # Safety
/// The threads that run the serial code or the enclosing region make this call as OpenMP has it.
#[inline(always)]
pub unsafe fn run(threads: Option<u32>, body: Outlined) {
    let is_spmd = region::is_spmd();
    let is_nested = may_nest().get()
        && if is_spmd {
            team_level().get() != 0
        } else {
            team_region_size().get() != 1
        };
    let outer_settings = settings::get();
    let wanted = if outer_settings.allows_parallelism() {
        threads.or(outer_settings.threads())
    } else {
        Some(1)
    };
    let limit = region::thread_limit();
    let below_limit = wanted.filter(|&wanted| wanted < limit);

    // SAFETY: the caller vouches for who is here, and the mode says which of them run the body.
    unsafe {
        if is_spmd && !is_nested {
            run_spmd(below_limit, body);
        } else {
            run_from_one_thread(is_nested, below_limit.unwrap_or(limit), body);
        }
    }
    settings::restore(outer_settings);
}

/// Runs the outermost region of an SPMD kernel on the first `size` threads, or on all.
#[inline(always)]
unsafe fn run_spmd(size: Option<u32>, body: Outlined) {
    // SAFETY: all threads are here.
    unsafe {
        if size.is_none() && !composite::extend(body) {
            return;
        }
        switch_spmd(1, size.unwrap_or(WHOLE_TEAM));
        reduction::note_region();
        if size.is_none_or(|size| thread() < size) {
            body.call();
        }
        switch_spmd(0, 1);
    }
}

/// Runs a region that one thread opens. Only the main thread has others to give it to.
#[inline(always)]
unsafe fn run_from_one_thread(is_nested: bool, size: u32, body: Outlined) {
    let add_level = |levels: i16| {
        if is_nested {
            depth()
                .mine()
                .set(depth().mine().get().wrapping_add_signed(levels));
        } else {
            team_level().set(team_level().get().wrapping_add_signed(levels.into()));
        }
    };
    add_level(1);
    // SAFETY: a thread that is not nested is the main thread.
    unsafe {
        if !is_nested && size > 1 && body.can_be_shared() {
            workers::run(size, body);
        } else {
            body.call();
        }
    }
    add_level(-1);
}

/// Moves the whole team into or out of a region. Where the state folds away, LLVM also removes
/// each of these barriers that then guards nothing.
///
/// # Safety
/// All threads of an SPMD kernel make this call.
#[inline(always)]
pub(super) unsafe fn switch_spmd(level: u32, size: u32) {
    // SAFETY: all threads are here, and thread 0 stores the values between the barriers.
    unsafe {
        arch::aligned_barrier();
        if thread() == 0 {
            team_level().set(level);
            team_region_size().set(size);
        }
        arch::aligned_barrier();
        team_level().assume(level);
        team_region_size().assume(size);
    }
}
