//! Tasks and cancellation for Rust kernels.

use super::{Gate, pool, queue, unfinished};
use crate::arch::INDEPENDENT_LANES;
use crate::barrier::Members;
use crate::shared;
use crate::sync::{Atomic, Ordering::*, scope::Team};
use crate::warp::Group;
use core::{marker::PhantomData, ptr::NonNull};

/// Makes tasks that borrow nothing shorter than `'k`, the lifetime of a kernel's arguments.
#[derive(Clone, Copy, Debug)]
pub struct Tasks<'s, 'k> {
    lifetimes: PhantomData<(&'s (), *mut &'k ())>,
}

/// What every task starts with. It takes the closure out of the block, frees that, and calls it.
type Run = unsafe fn(NonNull<u8>);

#[repr(C)]
struct Task<F> {
    run: Run,
    work: F,
}

impl<'k> Tasks<'_, 'k> {
    const NEW: Self = Self {
        lifetimes: PhantomData,
    };

    /// Has some thread of the team run `work` before the scope ends. If the queue is full, this
    /// thread runs it at once.
    ///
    /// No thread can address another's stack, so a task cannot borrow its maker's locals:
    ///
    /// ```compile_fail,E0597
    /// fn kernel<'k>(mut team: gridrt::Team<'k>) {
    ///     let local = 1;
    ///     let borrowed = &local;
    ///     team.task_scope(|tasks| tasks.spawn(move |_| assert_eq!(*borrowed, 1)));
    /// }
    /// ```
    #[inline]
    pub fn spawn<F: FnOnce(Tasks<'_, 'k>) + Send + 'k>(self, work: F) {
        unsafe fn run<'k, F: FnOnce(Tasks<'_, 'k>)>(block: NonNull<u8>) {
            // SAFETY: the block holds a `Task<F>`, which this thread has claimed.
            let work = unsafe {
                let work = block.cast::<Task<F>>().read().work;
                pool::free(block);
                work
            };
            work(Tasks::NEW);
            unfinished().fetch_sub(1, Relaxed);
        }

        const {
            assert!(
                align_of::<F>() <= 256,
                "a task's captures are aligned to more than 256 bytes"
            )
        };
        // SAFETY: the scope has prepared the pool, and waits for the task.
        let Some(block) = (unsafe { pool::allocate(size_of::<Task<F>>()) }) else {
            return work(self);
        };
        unfinished().fetch_add(1, Relaxed);
        let run: Run = run::<F>;
        // SAFETY: the block has the size and alignment of the task, and is run exactly once.
        unsafe {
            block.cast().write(Task { run, work });
            if !queue::push(block, run as usize, 1) {
                run(block);
            }
        }
    }
}

#[inline(always)]
fn gate() -> Gate {
    // SAFETY: both scopes reset it first, and neither can be inside the other.
    unsafe { Gate::at(shared!(u32)) }
}

/// Runs `body`, and then tasks until the team has none left.
#[inline(always)]
pub(crate) fn with_tasks<'k, T>(members: Members, body: impl FnOnce(Tasks<'_, 'k>) -> T) -> T {
    let help = || {
        queue::let_own_warp_fill();
        let claim = super::together(queue::take_batch);
        let Some(block) = claim.and_then(|claim| NonNull::new(claim.task)) else {
            return false;
        };
        // SAFETY: every task in the queue starts with its `Run`.
        unsafe { block.cast::<Run>().read()(block) };
        true
    };
    // SAFETY: the last scope ended with a barrier, one follows the preparation, and all tasks have
    // ended before the release.
    unsafe {
        super::prepare(members.rank(), members.size());
        if members.rank() == 0 {
            gate().reset();
        }
        members.wait();
        let result = body(Tasks::NEW);
        super::join(members, gate(), help);
        if members.rank() == 0 {
            pool::release();
        }
        result
    }
}

/// Some thread has cancelled the scope.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Cancelled;

/// A team whose barriers any thread can call off.
#[derive(Debug)]
pub struct Cancellable {
    members: Members,
    not_send: PhantomData<*const ()>,
}

#[inline(always)]
fn cancelled() -> &'static Atomic<u32, Team> {
    // SAFETY: all access is atomic.
    unsafe { Atomic::from_ptr(shared!(u32)) }
}

impl Cancellable {
    /// Releases all threads from the barrier, and from every later one of the scope.
    #[inline(always)]
    pub fn cancel(&self) -> Cancelled {
        // UNTESTED(Release): it orders only atomics: the gate, and then this flag.
        cancelled().store(1, Release);
        Cancelled
    }

    /// Fails if some thread has cancelled.
    #[inline(always)]
    pub fn check(&self) -> Result<(), Cancelled> {
        // UNTESTED(Acquire): it orders only atomics: this flag, and then the gate.
        if cancelled().load(Acquire) == 0 {
            Ok(())
        } else {
            Err(Cancelled)
        }
    }

    /// Waits for all threads and makes their writes visible to each other, unless one cancels.
    #[inline(always)]
    pub fn barrier(&mut self) -> Result<(), Cancelled> {
        // A lockstep lane that is not here has left the body, and cannot run until these have too.
        if !INDEPENDENT_LANES && Group::here().size() != self.members.warp().size() {
            return Err(self.cancel());
        }
        let has_opened = gate().pass(
            self.members,
            || self.check().is_err(),
            || true,
            || {},
            || false,
        );
        has_opened.then_some(()).ok_or(Cancelled)
    }
}

/// Runs `body`, and then waits for all members. Fails in all of them if any has cancelled.
#[inline(always)]
pub(crate) fn with_cancellation<T>(
    members: Members,
    body: impl FnOnce(&mut Cancellable) -> Result<T, Cancelled>,
) -> Result<T, Cancelled> {
    members.wait();
    if members.rank() == 0 {
        cancelled().store(0, Relaxed);
        // SAFETY: barriers stand on both sides.
        unsafe { gate().reset() };
    }
    members.wait();
    let mut team = Cancellable {
        members,
        not_send: PhantomData,
    };
    let result = body(&mut team).map_err(|_| team.cancel());
    members.wait();
    team.check().and(result)
}
