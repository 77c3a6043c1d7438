//! The handle through which a Rust kernel works with its team.

mod across;
mod arrival;
mod contract;

pub use arrival::Arrival;

use crate::barrier::{self, Extent, Members, Vote};
use crate::mapping;
use crate::op::{Flagged, Monoid, Operator, Segmented};
use crate::reduce::{rake, value::GridReduction};
use crate::task::scope::{self, Cancellable, Cancelled, Tasks};
use crate::warp::Group;
use bytemuck::Pod;
use core::marker::PhantomData;

/// The threads of a team, or [the first of them](Self::first), as one thread sees them.
///
/// Every member must make the same calls on it, in the same order. With debug assertions, a call
/// that some member skips is a panic.
///
/// `'k` is the lifetime of the kernel's arguments, which is all that a task may borrow.
///
/// Only plain data moves between threads, and so no reference to a thread's stack.
#[derive(Debug)]
pub struct Team<'k, Part = Whole> {
    members: Members,
    /// How often warps have [arrived](Self::arrive), once any has.
    arrivals: Option<u32>,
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
            arrivals: None,
            marker: PhantomData,
        }
    }

    /// Makes a team of the first `count` members, and gives the others `None`. They are free to
    /// exit, or to go on to this team's next barrier.
    #[inline(always)]
    #[track_caller]
    pub fn first(&mut self, count: u32) -> Option<Team<'_, First>> {
        let (rank, size) = (self.rank(), count.min(self.size()));
        barrier::prepare_together(self.all());
        // SAFETY: the barrier is prepared, and the borrow keeps a second subset from being made.
        let members = (rank < size).then(|| unsafe { Members::new(Extent::First, size, rank) })?;
        Some(Team {
            members,
            arrivals: None,
            marker: PhantomData,
        })
    }

    /// Runs `body`, which may [spawn](Tasks::spawn) tasks, and then runs tasks until the team has
    /// none left. Threads whose `body` ends early start on them at once. It ends as a barrier does.
    #[inline(always)]
    #[track_caller]
    pub fn task_scope<T>(&mut self, body: impl FnOnce(Tasks<'_, 'k>) -> T) -> T {
        scope::with_tasks(self.all(), body)
    }

    /// Runs `body` with a barrier that any thread can cancel, and then waits for all threads.
    /// Fails in all of them if any has cancelled, or has returned `Err`.
    #[inline(always)]
    #[track_caller]
    pub fn cancellable<T>(
        &mut self,
        body: impl FnOnce(&mut Cancellable) -> Result<T, Cancelled>,
    ) -> Result<T, Cancelled> {
        scope::with_cancellation(self.all(), body)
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
        rake::warp(self.members).checked()
    }

    /// The members, all of which make the caller's call.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn all(&self) -> Members {
        contract::check(self.members);
        self.members
    }

    /// Waits for all members, and makes their writes visible to each other.
    #[inline(always)]
    #[track_caller]
    pub fn barrier(&mut self) {
        // Some of a team's first threads may only arrive.
        if self.members.extent() != Extent::First {
            contract::check(self.members);
        }
        self.members.wait();
    }

    /// A barrier that returns whether the predicate is true for every member.
    #[inline(always)]
    #[track_caller]
    pub fn barrier_all(&mut self, predicate: bool) -> bool {
        self.all().vote(Vote::All, predicate) != 0
    }

    /// A barrier that returns whether the predicate is true for some member.
    #[inline(always)]
    #[track_caller]
    pub fn barrier_any(&mut self, predicate: bool) -> bool {
        self.all().vote(Vote::Any, predicate) != 0
    }

    /// A barrier that returns for how many members the predicate is true.
    #[inline(always)]
    #[track_caller]
    pub fn barrier_count(&mut self, predicate: bool) -> u32 {
        self.all().vote(Vote::Count, predicate)
    }

    /// The value of the member of this rank, which is the same in all members.
    ///
    /// # Panics
    /// If there is no such member.
    #[inline(always)]
    #[track_caller]
    pub fn broadcast<T: Pod>(&mut self, value: T, rank: u32) -> T {
        assert!(rank < self.size(), "the team has no member of that rank");
        rake::broadcast(self.all(), (self.rank() == rank).then_some(value))
    }

    /// Combines all members' values, in rank order. Every member gets the result.
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: Pod>(&mut self, value: T, op: impl Operator<T>) -> T {
        rake::reduce(self.all(), value, op)
    }

    /// Combines the values of the members up to and including this one.
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan<T: Pod>(&mut self, value: T, op: impl Operator<T>) -> T {
        rake::scan(self.all(), value, op).1
    }

    /// Combines the values of the members before this one.
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan<T: Pod>(&mut self, value: T, op: impl Monoid<T>) -> T {
        rake::scan(self.all(), value, op).0.unwrap_or(op.identity())
    }

    /// An [`inclusive_scan`](Self::inclusive_scan) that begins anew at each member that says so.
    #[inline(always)]
    #[track_caller]
    pub fn segmented_inclusive_scan<T: Pod>(
        &mut self,
        value: T,
        starts: bool,
        op: impl Operator<T>,
    ) -> T {
        self.inclusive_scan(Flagged::new(value, starts), Segmented(op))
            .value()
    }

    /// An [`exclusive_scan`](Self::exclusive_scan) that begins anew at each member that says so.
    #[inline(always)]
    #[track_caller]
    pub fn segmented_exclusive_scan<T: Pod>(
        &mut self,
        value: T,
        starts: bool,
        op: impl Monoid<T>,
    ) -> T {
        let before = self.exclusive_scan(Flagged::new(value, starts), Segmented(op));
        if starts {
            op.identity()
        } else {
            before.value()
        }
    }

    /// Combines the values of all members of all teams. One thread of the grid gets the result.
    /// Unlike the safe [`grid_reduce`](Team::grid_reduce), it needs no memory for each team.
    ///
    /// # Safety
    /// Every team makes this call once with the same `memory`, which no other call uses until the
    /// kernel ends.
    ///
    /// # Panics
    /// If there are more teams than `RECORDS`, and the operator does not commute.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn reduce_grid<T: Pod, const RECORDS: usize>(
        &mut self,
        value: T,
        op: impl Operator<T>,
        memory: &GridReduction<T, RECORDS>,
    ) -> Option<T> {
        // SAFETY: the caller vouches for the memory.
        unsafe { memory.reduce(self.all(), value, op) }
    }
}
