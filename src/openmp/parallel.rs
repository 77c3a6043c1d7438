//! Opening and closing parallel regions.

use super::outlined::Outlined;
use super::region::{self, WHOLE_TEAM, depth, team_level, team_region_size, thread};
use super::{composite, dispatch, messages, reduction, settings, tasks, workers};
use crate::{arch, sync::Ordering::Relaxed};

team_state! {
    /// 0 if the compiler has seen that no region is inside another.
    pub(super) may_nest: u32;
}

/// Overrules the compiler, for code in which it does not look for regions.
#[inline(always)]
pub(super) fn allow_nesting() {
    may_nest().atomic().store(1, Relaxed);
}

/// Runs a parallel region. `threads` is the number that its clauses ask for.
///
/// # Safety
/// The threads that run the serial code or the enclosing region make this call as OpenMP has it.
#[inline(always)]
pub unsafe fn run(threads: Option<u32>, body: Outlined) {
    let is_spmd = region::is_spmd();
    let is_nested = may_nest().atomic().load(Relaxed) != 0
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

    messages::trace(c"a parallel region starts");
    if threads.is_some_and(|threads| threads > if is_nested { 1 } else { limit }) {
        messages::advise(c"a parallel region has fewer threads than `num_threads` asks for");
    }
    settings::inherit_from(thread());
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
        dispatch::init_thread();
        switch_spmd(1, size.unwrap_or(WHOLE_TEAM));
        reduction::note_region();
        if size.is_none_or(|size| thread() < size) {
            body.call();
            tasks::wait();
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
    // Set for both arms below. Unless the main thread can get from this store to a load, OpenMPOpt
    // concludes that workers cannot either, and folds `omp_get_thread_num` to 0.
    let set_size = |size| {
        if !is_nested && body.can_be_shared() {
            team_region_size().set(size);
        }
    };
    add_level(1);
    set_size(size);
    // SAFETY: a thread that is not nested is the main thread.
    unsafe {
        if !is_nested && size > 1 && body.can_be_shared() {
            workers::run(body);
        } else {
            body.call();
            tasks::wait();
        }
    }
    set_size(1);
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
            if level != 0 {
                dispatch::init_region();
            }
        }
        arch::aligned_barrier();
        team_level().assume(level);
        team_region_size().assume(size);
    }
}
