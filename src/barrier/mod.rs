//! Barriers over a team, or over its first threads while the others are idle, at another barrier
//! or gone.
//!
//! Hardware barriers count whole warps, and AMD has only one. Any other set of threads meets at a
//! word in shared memory.

pub mod grid;
mod software;

pub use crate::arch::Vote;

use crate::arch::{self, Attendance};
use crate::mapping::{MAX_WARPS, lane_of, lanes_among, warp_of, warp_size, warps_for};
use crate::shared;
use crate::warp::{Group, LaneMask};

/// Which threads of a team take part.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Extent {
    /// All that have not exited.
    Team,
    /// All, and they reach each barrier at the same instruction.
    AlignedTeam,
    /// Those of the lowest ranks.
    First,
    /// All lanes of the first warps, on a GPU that has a barrier for those.
    Warps,
}

/// The threads that meet at a barrier, as one of them sees it.
#[derive(Clone, Copy, Debug)]
pub struct Members {
    extent: Extent,
    size: u32,
    rank: u32,
}

/// Readies the barrier of [`Extent::First`].
///
/// # Safety
/// One thread makes this call, nobody is using the barrier, and a team barrier follows.
#[inline(always)]
pub unsafe fn prepare() {
    // SAFETY: the caller vouches that nothing races.
    unsafe { software::reset() }
}

/// Readies the barrier of [`Extent::First`], once nobody in the whole team is using it.
#[inline(always)]
pub fn prepare_together(team: Members) {
    team.wait();
    if team.rank == 0 {
        // SAFETY: barriers stand on both sides.
        unsafe { prepare() };
    }
    team.wait();
}

impl Members {
    /// Describes `size` threads, of which this one has `rank`.
    ///
    /// # Safety
    /// The description is true, and every member makes the same calls in the same order. For
    /// [`Extent::First`], [`prepare`] has run, and no other such set is in use.
    #[inline(always)]
    pub unsafe fn new(extent: Extent, size: u32, rank: u32) -> Self {
        // SAFETY: this thread is one of them.
        unsafe { core::hint::assert_unchecked(rank < size) };
        Self { extent, size, rank }
    }

    /// Which threads they are.
    #[inline(always)]
    pub fn extent(self) -> Extent {
        self.extent
    }

    /// The number of members.
    #[inline(always)]
    pub fn size(self) -> u32 {
        self.size
    }

    /// This thread's rank in the team.
    #[inline(always)]
    pub fn rank(self) -> u32 {
        self.rank
    }

    /// The number of warps that have members.
    #[inline(always)]
    pub fn warp_count(self) -> u32 {
        warps_for(self.size)
    }

    /// The members in this thread's warp.
    #[inline(always)]
    pub fn warp(self) -> Group {
        // SAFETY: those lanes all compute this mask.
        unsafe { Group::new(LaneMask::below(lanes_among(self.size, self.rank))) }
    }

    /// Waits for all members, and makes their writes visible to each other.
    #[inline(always)]
    pub fn wait(self) {
        // SAFETY: all members make this call, and the extent says how.
        unsafe {
            match self.extent {
                Extent::AlignedTeam => arch::aligned_barrier(),
                Extent::Team => _ = arch::barrier(Attendance::Team),
                Extent::Warps => _ = arch::barrier(Attendance::Warps(self.counted())),
                Extent::First
                    if self.are_whole_warps()
                        && arch::barrier(Attendance::Warps(self.counted())) => {}
                Extent::First if self.size <= warp_size() => self.warp().sync(),
                Extent::First => _ = software::meet(self.warp(), self.warp_count(), 0, true),
            }
        }
    }

    /// Counts this warp in at the barrier at which the other members [`wait`](Self::wait), and goes
    /// on. They see its earlier writes.
    ///
    /// # Safety
    /// The extent is [`Extent::First`]. All members of this warp make this call, and they do not
    /// come to the barrier again before they know that it has opened.
    #[inline(always)]
    pub unsafe fn arrive(self) {
        // SAFETY: the caller vouches for who arrives.
        unsafe {
            if self.size > warp_size() && !(self.are_whole_warps() && arch::arrive(self.counted()))
            {
                software::meet(self.warp(), self.warp_count(), 0, false);
            }
        }
    }

    /// A [`wait`](Self::wait) that also takes a vote. No member may have exited.
    #[inline(always)]
    pub fn vote(self, vote: Vote, predicate: bool) -> u32 {
        let who = match self.extent {
            Extent::Team | Extent::AlignedTeam => Some(Attendance::Team),
            Extent::Warps => Some(Attendance::Warps(self.counted())),
            Extent::First => self
                .are_whole_warps()
                .then_some(Attendance::Warps(self.counted())),
        };
        // SAFETY: all members make this call.
        let result = who.and_then(|who| unsafe { arch::voting_barrier(who, vote, predicate) });
        if let Some(result) = result {
            return result;
        }
        let count = self.count(predicate);
        match vote {
            Vote::All => (count == self.size).into(),
            Vote::Any => (count != 0).into(),
            Vote::Count => count,
        }
    }

    /// Whether the members are several warps, all full.
    #[inline(always)]
    fn are_whole_warps(self) -> bool {
        // From an equality, LLVM would pass the size itself to the barrier. `ptxas` refuses a
        // constant that is no multiple of a warp, even in code that cannot run.
        self.size > warp_size() && self.counted() <= self.size
    }

    /// The threads that a hardware barrier counts for the members' warps.
    #[inline(always)]
    fn counted(self) -> u32 {
        self.warp_count() * warp_size()
    }

    /// Counts the true predicates without the hardware's help.
    #[inline(always)]
    fn count(self, predicate: bool) -> u32 {
        let warp = self.warp();
        let here = warp.ballot(predicate).len();
        if self.size <= warp_size() {
            warp.sync();
            return here;
        }
        if self.extent == Extent::First {
            // SAFETY: all members make this call.
            return unsafe { software::meet(warp, self.warp_count(), here, true) };
        }
        let counts = shared!([u32; MAX_WARPS as usize]).cast::<u32>();
        if lane_of(self.rank) == 0 {
            // SAFETY: each warp has its own element, and the last vote's readers have left.
            unsafe { counts.add(warp_of(self.rank) as usize).write(here) };
        }
        self.wait();
        // SAFETY: every warp wrote its element before the barrier.
        let total = (0..self.warp_count())
            .map(|warp| unsafe { counts.add(warp as usize).read() })
            .sum();
        self.wait();
        total
    }
}
