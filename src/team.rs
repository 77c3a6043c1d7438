//! The handle through which a Rust kernel works with its team.

use crate::barrier::{self, Extent, Members, Vote};
use crate::mapping;
use crate::op::{Monoid, Operator};
use crate::reduce::value::{self, GridReduction};
use crate::task::scope::{self, Cancellable, Cancelled, Tasks};
use crate::warp::Group;
use bytemuck::Pod;
use core::marker::PhantomData;

/// The threads of a team, or [the first of them](Self::first), as one thread sees them.
///
/// Every member must make the same calls on it, in the same order.
///
/// `'k` is the lifetime of the kernel's arguments, which is all that a task may borrow.
#[derive(Debug)]
pub struct Team<'k, Part = Whole> {
    members: Members,
    marker: PhantomData<(*mut &'k (), Part)>,
}

/// Marks a [`Team`] of all threads.
#[derive(Debug)]
pub enum Whole {}

/// Marks a [`Team`] of the first threads.
#[derive(Debug)]
pub enum First {}

impl<'k> Team<'k> {
    /// The whole team. The kernel and test attributes make this for their first parameter.
    ///
    /// # Safety
    /// This thread has no other, and nothing on its stack lives for `'k`.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        // SAFETY: this is what the launch gave.
        let members =
            unsafe { Members::new(Extent::Team, mapping::team_size(), mapping::thread_rank()) };
        Self {
            members,
            marker: PhantomData,
        }
    }

    /// Makes a team of the first `count` members, and gives the others `None`. They are free to
    /// exit, or to go on to this team's next barrier.
    #[inline(always)]
    pub fn first(&mut self, count: u32) -> Option<Team<'_, First>> {
        let (rank, size) = (self.rank(), count.min(self.size()));
        barrier::prepare_together(self.members);
        // SAFETY: the barrier is prepared, and the borrow keeps a second subset from being made.
        let members = (rank < size).then(|| unsafe { Members::new(Extent::First, size, rank) })?;
        Some(Team {
            members,
            marker: PhantomData,
        })
    }

    /// Runs `body`, which may [spawn](Tasks::spawn) tasks, and then runs tasks until the team has
    /// none left. Threads whose `body` ends early start on them at once. It ends as a barrier does.
    #[inline(always)]
    pub fn task_scope<T>(&mut self, body: impl FnOnce(Tasks<'_, 'k>) -> T) -> T {
        scope::with_tasks(self.members, body)
    }

    /// Runs `body` with a barrier that any thread can cancel, and then waits for all threads.
    /// Fails in all of them if any has cancelled, or has returned `Err`.
    #[inline(always)]
    pub fn cancellable<T>(
        &mut self,
        body: impl FnOnce(&mut Cancellable) -> Result<T, Cancelled>,
    ) -> Result<T, Cancelled> {
        scope::with_cancellation(self.members, body)
    }
}

impl Team<'_, First> {
    /// Counts this warp in at the [`barrier`](Self::barrier) at which other members wait, and goes
    /// on without waiting. They see its earlier writes.
    #[inline(always)]
    pub fn arrive(self) {
        // SAFETY: these are the first threads, and this gives up the handle for good.
        unsafe { self.members.arrive() }
    }
}

impl<Part> Team<'_, Part> {
    /// The number of members.
    #[inline(always)]
    pub fn size(&self) -> u32 {
        self.members.size()
    }

    /// This thread's number among them.
    #[inline(always)]
    pub fn rank(&self) -> u32 {
        self.members.rank()
    }

    /// The members in this thread's warp.
    #[inline(always)]
    pub fn warp(&self) -> Group {
        self.members.warp()
    }

    /// Waits for all members, and makes their writes visible to each other. The barrier of the
    /// whole team does not wait for threads that have exited.
    #[inline(always)]
    pub fn barrier(&mut self) {
        self.members.wait();
    }

    /// A barrier that returns whether the predicate is true for every member.
    #[inline(always)]
    pub fn barrier_all(&mut self, predicate: bool) -> bool {
        self.members.vote(Vote::All, predicate) != 0
    }

    /// A barrier that returns whether the predicate is true for some member.
    #[inline(always)]
    pub fn barrier_any(&mut self, predicate: bool) -> bool {
        self.members.vote(Vote::Any, predicate) != 0
    }

    /// A barrier that returns for how many members the predicate is true.
    #[inline(always)]
    pub fn barrier_count(&mut self, predicate: bool) -> u32 {
        self.members.vote(Vote::Count, predicate)
    }

    /// Combines all members' values, in rank order. Every member gets the result.
    #[inline(always)]
    pub fn reduce<T: Pod>(&mut self, value: T, op: impl Operator<T>) -> T {
        value::reduce(self.members, value, op)
    }

    /// Combines the values of the members up to and including this one.
    #[inline(always)]
    pub fn inclusive_scan<T: Pod>(&mut self, value: T, op: impl Operator<T>) -> T {
        value::scan(self.members, value, op).1
    }

    /// Combines the values of the members before this one.
    #[inline(always)]
    pub fn exclusive_scan<T: Pod>(&mut self, value: T, op: impl Monoid<T>) -> T {
        value::scan(self.members, value, op)
            .0
            .unwrap_or(op.identity())
    }

    /// Combines the values of all members of all teams. One thread of the grid gets the result.
    ///
    /// # Safety
    /// Every team makes this call once with the same `memory`, which no other call uses until the
    /// kernel ends.
    ///
    /// # Panics
    /// If there are more teams than `RECORDS`, and the operator does not commute.
    #[inline(always)]
    pub unsafe fn reduce_grid<T: Pod, const RECORDS: usize>(
        &mut self,
        value: T,
        op: impl Operator<T>,
        memory: &GridReduction<T, RECORDS>,
    ) -> Option<T> {
        // SAFETY: the caller vouches for the memory.
        unsafe { memory.reduce(self.members, value, op) }
    }
}
