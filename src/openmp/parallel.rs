//! Opening and closing parallel regions.

use super::outlined::Outlined;
use super::region::{self, WHOLE_TEAM, depth, team_level, team_region_size, thread};
use super::settings::Settings;
use super::{cancel, composite, dispatch, messages, reduction, settings, tasks, workers};
use crate::{arch, sync::Ordering::Relaxed};

team_state! {
    /// 0 if the compiler has seen that no region is inside another.
    pub(super) may_nest: u32;
    /// Whether the main thread has kept a region from its workers. In most kernels this folds.
    pub(super) has_kept_region: bool;
}

/// Overrules the compiler, for code in which it does not look for regions.
#[inline(always)]
pub(super) fn allow_nesting() {
    may_nest().atomic().store(1, Relaxed);
}

/// How a region is opened.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Opening {
    /// By all threads of an SPMD kernel, for at most so many of them or else for all.
    Spmd(Option<u32>),
    /// By the main thread, for this many workers, or for itself if that is 1.
    Main(u32),
    /// By a thread of a region, for itself.
    Nested,
}

/// Runs a parallel region. `threads` is the number that its clauses ask for.
///
/// # Safety
/// The threads that run the serial code or the enclosing region make this call as OpenMP has it.
#[inline(always)]
pub unsafe fn run(threads: Option<u32>, body: Outlined) {
    let opener = settings::get();
    let opening = Opening::choose(threads, opener, body);
    // SAFETY: the caller vouches for who is here, and the opening says which of them run the body.
    unsafe {
        if let Opening::Spmd(size) = opening
            && !composite::extend(
                body,
                size.is_none_or(|size| size >= region::launched_threads().max(2)),
            )
        {
            return;
        }
        messages::trace(c"a parallel region starts");
        let outer_settings = settings::inherit(opener);
        opening.enter(body);
        // The body has one call site: with two, a nest would have a copy for every path through it.
        match opening {
            Opening::Spmd(Some(size)) if thread() >= size => {}
            Opening::Main(2..) => workers::run(body),
            _ => {
                let outer = tasks::begin_implicit_task();
                body.call();
                tasks::end_implicit_task(outer);
            }
        }
        opening.leave();
        settings::restore(outer_settings);
    }
}

impl Opening {
    #[inline(always)]
    fn choose(threads: Option<u32>, settings: Settings, body: Outlined) -> Self {
        let is_spmd = region::is_spmd();
        let is_in_region = || {
            if is_spmd {
                return team_level().get() != 0;
            }
            // As an atomic, the load stays off the main thread's usual path.
            let may_be_in_own = has_kept_region().get() || region::thread_limit() == 1;
            !region::is_main_thread() || may_be_in_own && team_level().atomic().load(Relaxed) != 0
        };
        let is_nested = may_nest().atomic().load(Relaxed) != 0 && is_in_region();
        // clang leaves the locals of a region or a task on the stack, where workers cannot go.
        let can_be_shared = || body.can_be_shared() && !settings.has(settings::EXPLICIT_TASK);
        let limit = if is_nested || !is_spmd && !can_be_shared() {
            1
        } else {
            region::thread_limit()
        };
        if threads.is_some_and(|threads| threads > limit) {
            messages::advise(c"a parallel region has fewer threads than `num_threads` asks for");
        }
        let wanted = if settings.has(settings::SERIAL_ONLY) {
            Some(1)
        } else {
            threads.or(settings.threads())
        };
        match (is_nested, is_spmd) {
            (true, _) => Self::Nested,
            (_, true) => Self::Spmd(wanted),
            _ => {
                if wanted == Some(1) || !can_be_shared() {
                    has_kept_region().set(true);
                }
                Self::Main(wanted.unwrap_or(limit).min(limit))
            }
        }
    }

    #[inline(always)]
    unsafe fn enter(self, body: Outlined) {
        match self {
            Self::Spmd(size) => {
                // SAFETY: all threads are here.
                unsafe { switch_spmd(1, size.unwrap_or(WHOLE_TEAM)) };
                dispatch::init_thread();
                reduction::note_region();
            }
            // The size is stored here and not just around the workers' barriers. Unless the main
            // thread can get from the store to a load, LLVM concludes that workers cannot either.
            Self::Main(size) => {
                workers::announce(body, size);
                if size == 1 {
                    team_level().set(1);
                }
            }
            Self::Nested => depth().mine().set(depth().mine().get() + 1),
        }
    }

    #[inline(always)]
    unsafe fn leave(self) {
        match self {
            // SAFETY: all threads are here.
            Self::Spmd(_) => unsafe { switch_spmd(0, 1) },
            Self::Main(1) => team_level().set(0),
            Self::Main(_) => {}
            Self::Nested => depth().mine().set(depth().mine().get() - 1),
        }
    }
}

/// Clears what the last region of the team left. One thread makes this call, and a barrier follows.
#[inline(always)]
pub(super) fn init_region() {
    dispatch::init_region();
    tasks::init_region();
    cancel::init_region();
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
                init_region();
            }
        }
        arch::aligned_barrier();
        team_level().assume(level);
        team_region_size().assume(size);
    }
}
