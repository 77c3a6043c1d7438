//! The handle through which a Rust kernel works with its team.

use crate::barrier::{self, Extent, Members, Vote};
use crate::mapping;
use crate::op::{Monoid, Operator};
use crate::reduce::value::{self, GridReduction};
use crate::warp::Group;
use bytemuck::Pod;
use core::marker::PhantomData;

/// The threads of a team, or [the first of them](Self::first), as one thread sees them.
///
/// Every member must make the same calls on it, in the same order.
#[derive(Debug)]
pub struct Team<'a> {
    members: Members,
    exclusive: PhantomData<(&'a mut (), *const ())>,
}

impl Team<'_> {
    /// The whole team. The kernel and test attributes make this for their first parameter.
    ///
    /// # Safety
    /// This thread has no other.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        // SAFETY: this is what the launch gave.
        let members =
            unsafe { Members::new(Extent::Team, mapping::team_size(), mapping::thread_rank()) };
        Self {
            members,
            exclusive: PhantomData,
        }
    }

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

    /// Makes a team of the first `count` members, and gives the others `None`. They are free to
    /// exit, or to go on to this team's next barrier.
    ///
    /// # Panics
    /// If this is not the whole team.
    #[inline(always)]
    pub fn first(&mut self, count: u32) -> Option<Team<'_>> {
        assert!(
            self.members.extent() == Extent::Team,
            "only the whole team can be narrowed"
        );
        let (rank, size) = (self.rank(), count.min(self.size()));
        self.barrier();
        if rank == 0 {
            // SAFETY: barriers stand on both sides.
            unsafe { barrier::prepare() };
        }
        self.barrier();
        // SAFETY: the barrier is prepared, and the borrow keeps a second subset from being made.
        let members = (rank < size).then(|| unsafe { Members::new(Extent::First, size, rank) })?;
        Some(Team {
            members,
            exclusive: PhantomData,
        })
    }

    /// Waits for all members, and makes their writes visible to each other. The barrier of the
    /// whole team does not wait for threads that have exited.
    #[inline(always)]
    pub fn barrier(&mut self) {
        self.members.wait();
    }

    /// Counts this warp in at the [`barrier`](Self::barrier) at which other members wait, and goes
    /// on without waiting. They see its earlier writes.
    ///
    /// # Panics
    /// If this team was not made by [`first`](Self::first).
    #[inline(always)]
    pub fn arrive(self) {
        assert!(
            self.members.extent() == Extent::First,
            "only a team made by `first` can arrive"
        );
        // SAFETY: the extent is checked, and this gives up the handle for good.
        unsafe { self.members.arrive() }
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
