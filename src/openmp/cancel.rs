//! Cancellation, which is off unless the link asks for it: the host passes no setting.
//!
//! clang's barriers have no way out, so after a cancel they stop blocking instead. Threads that have
//! left also never come to a reduction, so those first check that all have.

use super::{dispatch, region, tasks};
use crate::arch::{self, markers};
use crate::barrier::Members;
use crate::sync::Ordering::*;
use crate::task::Gate;

/// See `gridrt_uses_` in the link step.
#[unsafe(export_name = "gridrt_uses_gridrt_enable_cancellation")]
static IS_ENABLED: u32 = 0;

const REGION: u32 = 1;
const WORKSHARING: u32 = 2;

/// What `cancel` names.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Construct {
    Parallel,
    Worksharing,
    TaskGroup,
}

team_state! {
    cancelled: u32;
    roll_call: u32;
}

#[inline(always)]
pub fn is_enabled() -> bool {
    // SAFETY: the link step makes this a plain load.
    unsafe { markers::overridable(&raw const IS_ENABLED) != 0 }
}

#[inline(always)]
fn roll_call_gate() -> Gate {
    // SAFETY: the word is the gate's own, and `init_region` resets it.
    unsafe { Gate::at(roll_call().0) }
}

/// One thread makes this call when a region of the team opens, and a barrier follows.
#[inline(always)]
pub(super) fn init_region() {
    if is_enabled() {
        cancelled().set(0);
        // SAFETY: nobody is in a region.
        unsafe { roll_call_gate().reset() };
    }
}

/// A region of one thread needs no flags: the thread that cancels it leaves.
#[inline(always)]
fn has(flags: u32) -> bool {
    // UNTESTED(Acquire): it orders only atomics: this flag, and then a gate.
    is_enabled() && region::members().is_some() && cancelled().atomic().load(Acquire) & flags != 0
}

#[inline(always)]
pub(super) fn is_region_cancelled() -> bool {
    has(REGION)
}

/// Whether the loop that this thread is in, or its whole region, is cancelled.
#[inline(always)]
fn is_work_cancelled() -> bool {
    has(REGION | WORKSHARING)
}

#[inline(always)]
fn is_task_cancelled() -> bool {
    is_enabled() && (is_region_cancelled() || tasks::is_group_cancelled())
}

/// Whether the current task need not start. A detached one does, since it may be what has its event
/// fulfilled.
#[inline(always)]
pub(super) fn discards_tasks() -> bool {
    is_task_cancelled() && !tasks::is_detached()
}

/// Forgets a cancelled loop. One thread makes this call while all are at the barrier.
#[inline(always)]
pub(super) fn end_worksharing() {
    if cancelled().atomic().fetch_and(!WORKSHARING, Relaxed) & WORKSHARING != 0 {
        dispatch::forget_loops();
    }
    // SAFETY: nobody is at that gate, and the barrier orders this.
    unsafe { roll_call_gate().reset() };
}

/// The threads of the innermost region, once all have come here. `Err` if some never will.
#[inline(always)]
pub(super) fn all_present() -> Result<Option<Members>, ()> {
    let members = region::members();
    let is_whole =
        |members| roll_call_gate().pass(members, is_work_cancelled, || true, || {}, || false);
    if !is_enabled() || members.is_none_or(is_whole) {
        Ok(members)
    } else {
        Err(())
    }
}

impl Construct {
    #[inline(always)]
    fn flag(self) -> u32 {
        if self == Self::Parallel {
            REGION
        } else {
            WORKSHARING
        }
    }

    /// Cancels it, if cancellation is on, and says whether.
    #[inline(always)]
    pub fn cancel(self) -> bool {
        if is_enabled() && self == Self::TaskGroup {
            tasks::cancel_group();
        } else if is_enabled() && region::members().is_some() {
            // UNTESTED(Release): it orders only atomics: a gate, and then this flag.
            cancelled().atomic().fetch_or(self.flag(), Release);
            arch::keep_before_barrier();
            // This is always true. Were LLVM to know that, the call would be on the way out alone,
            // and lockstep lanes might first wait at a barrier for it.
            return has(self.flag());
        }
        is_enabled()
    }

    #[inline(always)]
    pub fn is_cancelled(self) -> bool {
        if self == Self::TaskGroup {
            is_task_cancelled()
        } else {
            has(self.flag())
        }
    }
}
