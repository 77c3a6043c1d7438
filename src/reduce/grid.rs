//! Reduction across teams in one pass: each team files a record, and the last one folds them.

use super::{Recorded, team};
use crate::arch;
use crate::barrier::{Members, Vote};
use crate::sync::{Atomic, Ordering, fence, scope::Device};
use crate::warp::Group;

/// What the teams of one reduction share.
#[derive(Clone, Copy)]
pub struct Ledger<'a> {
    /// The number of teams that have filed their value: 0 before and after the reduction.
    pub filed: &'a Atomic<u32, Device>,
    /// The number of records, at least 1.
    pub records: u32,
    /// The number of teams.
    pub teams: u32,
    /// This team's rank.
    pub team: u32,
}

impl Ledger<'_> {
    /// Combines all teams' values, which their threads 0 hold. Returns true in the one thread that
    /// then holds the result. The other members help, and their values are overwritten.
    ///
    /// # Safety
    /// The members of every team make this call once, with the same counter and records, which
    /// nothing else uses meanwhile.
    #[inline(always)]
    pub unsafe fn fold_with_team(self, members: Members, partial: &mut impl Recorded) -> bool {
        // SAFETY: the caller vouches for the ledger, and the vote passes on what thread 0 has seen.
        unsafe {
            let is_last = members.rank() == 0 && self.file(partial);
            if members.vote(Vote::Any, is_last) == 0 {
                return false;
            }
            // Each helper takes a run of records, which keeps them in order.
            let used = self.teams.min(self.records);
            let run = used.div_ceil(members.size().max(1)).max(1);
            let helpers = used.div_ceil(run);
            if members.rank() < helpers {
                let first = members.rank() * run;
                read_run(partial, first, used.min(first + run));
            }
            team::fold(members, helpers, partial, |_| {});
            members.rank() == 0
        }
    }

    /// Combines the values of one thread from each team. Returns true in the one that then holds
    /// the result.
    ///
    /// # Safety
    /// One thread of every team makes this call once, with the same counter and records, which
    /// nothing else uses meanwhile.
    #[inline(always)]
    pub unsafe fn fold_alone(self, partial: &mut impl Recorded) -> bool {
        // SAFETY: the caller vouches for the ledger, and the last team has seen all records.
        unsafe {
            let is_last = self.file(partial);
            if is_last {
                read_run(partial, 0, self.teams.min(self.records));
            }
            is_last
        }
    }

    /// Files this team's value. Returns whether it was the last to.
    ///
    /// With more teams than records, teams file in batches. A batch waits only for teams of lower
    /// rank, which GPUs start first.
    #[inline(always)]
    unsafe fn file(self, partial: &impl Recorded) -> bool {
        let record = self.team % self.records.max(1);
        let batch_start = self.team - record;
        // SAFETY: within a batch each team has its own record, and earlier batches are done.
        unsafe {
            if batch_start == 0 {
                partial.store(record);
            } else {
                while self.filed.load(Ordering::Relaxed) < batch_start {
                    arch::pause();
                }
                fence::<Device>(Ordering::Acquire);
                partial.merge_into(record);
            }
        }
        let is_last = self.filed.fetch_add(1, Ordering::Release) + 1 == self.teams;
        if is_last {
            fence::<Device>(Ordering::Acquire);
            self.filed.store(0, Ordering::Relaxed);
        }
        is_last
    }
}

/// Replaces the value with the combination of the records `first..end`.
#[inline(always)]
unsafe fn read_run<P: Recorded>(partial: &mut P, first: u32, end: u32) {
    /// What one load brings into the cache.
    const SECTOR_BYTES: usize = 32;
    // Where the order is free, a first pass takes one record of each sector, so that all the slow
    // loads overlap and the later passes hit the cache.
    let passes = if P::COMMUTES {
        (SECTOR_BYTES / partial.size().max(1)).max(1) as u32
    } else {
        1
    };
    // SAFETY: the caller has seen all records, and these are in range.
    unsafe {
        // Taking the last record apart leaves the first pass whole batches.
        let (first, end) = if P::COMMUTES {
            partial.load(end - 1);
            (first, end - 1)
        } else {
            partial.load(first);
            (first + 1, end)
        };
        for pass in 0..passes {
            // About 64 bytes of loads are in flight.
            match partial.size() {
                ..=8 => absorb_in_batches::<8>(partial, first + pass, passes, end),
                9..=32 => absorb_in_batches::<3>(partial, first + pass, passes, end),
                _ => absorb_in_batches::<1>(partial, first + pass, passes, end),
            }
        }
    }
}

#[inline(always)]
unsafe fn absorb_in_batches<const BATCH: u32>(
    partial: &mut impl Recorded,
    mut next: u32,
    step: u32,
    end: u32,
) {
    // SAFETY: the caller has seen all records, and these are in range.
    unsafe {
        while next < end {
            let mut absorb = |count: u32| {
                let fits = next + (count - 1) * step < end;
                if fits {
                    (0..count).for_each(|index| partial.absorb(next + index * step));
                    next += count * step;
                }
                fits
            };
            _ = absorb(BATCH) || BATCH > 3 && absorb(3) || BATCH > 1 && absorb(1);
            // Stops the compilers from unrolling further, which would double the kernel's registers.
            Group::here().sync();
        }
    }
}
