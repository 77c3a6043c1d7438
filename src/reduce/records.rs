//! Reductions and scans across teams in one pass, with no fence and nothing to reset.
//!
//! Each word of a record carries the number of the launch that wrote it, so a reader polls the data
//! itself. A team waits only for teams of lower rank, which GPUs start first.

use super::rake;
use crate::arch;
use crate::barrier::Members;
use crate::mapping::{MAX_WARPS, lane_id, lane_of, team_count, team_rank, warp_of, warp_size};
use crate::op::Operator;
use crate::shared;
use crate::sync::{Atomic, Ordering::Relaxed, scope::Device};
use crate::warp::{Group, MOST_ROUNDS, map_words, unrolled};
use bytemuck::Pod;
use core::marker::PhantomData;

/// Global memory through which teams combine their values. It starts as zeroes, and then serves one
/// call in each launch, of any type and shape that it is [long enough](scratch_len) for.
pub type Scratch = [Atomic<u64, Device>];

/// A scan files one more record for each group of this many: teams, groups of teams, and so on.
const RADIX: u32 = 32;

/// The length of the [`Scratch`] that this many teams need to combine values of type `T`.
pub const fn scratch_len<T>(teams: u32) -> usize {
    let records = teams as usize + (teams / (RADIX - 1)) as usize;
    1 + records * size_of::<T>().div_ceil(4)
}

/// The records of one call. The first word of the scratch counts the calls before it.
#[derive(Clone, Copy)]
pub struct Records<'a, T> {
    scratch: &'a Scratch,
    /// That count, in the threads that use records. Nothing waits for it before they do.
    count: u32,
    values: PhantomData<T>,
}

impl<'a, T: Pod> Records<'a, T> {
    /// Starts to read the count, which can overlap with the caller's own loads.
    #[inline(always)]
    #[track_caller]
    fn open(scratch: &'a Scratch, uses_records: bool) -> Self {
        const { assert!(size_of::<T>() != 0, "the values have no size") };
        assert!(
            scratch.len() >= scratch_len::<T>(team_count()),
            "the scratch is shorter than `scratch_len` for this many teams"
        );
        let mut count = 0;
        if uses_records && team_count() > 1 {
            count = scratch[0].load(Relaxed) as u32;
        }
        Self {
            scratch,
            count,
            values: PhantomData,
        }
    }

    /// Readies [`Self::reduce`].
    #[inline(always)]
    #[track_caller]
    pub fn for_reduce(members: Members, scratch: &'a Scratch) -> Self {
        Self::open(scratch, members.rank() == 0 || is_last_team())
    }

    /// Readies [`Self::scan`].
    #[inline(always)]
    #[track_caller]
    pub fn for_scan(members: Members, scratch: &'a Scratch) -> Self {
        Self::open(scratch, members.rank() == 0)
    }

    /// Combines the values of all threads in thread 0 of the last team.
    #[inline(always)]
    pub fn reduce(self, members: Members, value: T, op: impl Operator<T>) -> Option<T> {
        let (teams, mut total) = (team_count(), None);
        let own = rake::reduce_in_first(members, None, value, op);
        if teams > 1 {
            own.inspect(|&own| self.file(team_rank() as usize, own));
        }
        rake::wait(members);
        if teams == 1 {
            return own;
        }
        if is_last_team() {
            let (holders, share) = self.share(members, op);
            total = rake::reduce_in_first(members, Some(holders), share, op);
            total.inspect(|_| self.close());
            rake::wait(members);
        }
        total
    }

    /// The combination of the threads up to this one: without it, if there is any, and with it.
    #[inline(always)]
    pub fn scan(self, members: Members, value: T, op: impl Operator<T>) -> (Option<T>, T) {
        let warp = rake::warp(members);
        let inclusive = warp.inclusive_scan(value, op);
        let before = self.before_warp(members, warp.last(inclusive), op);
        rake::after(before, (warp.previous(inclusive), inclusive), op)
    }

    /// The combination of the `total`s of the grid's earlier warps, if there are any.
    #[inline(always)]
    pub fn before_warp(self, members: Members, total: T, op: impl Operator<T>) -> Option<T> {
        let (warp, rank, warps) = (rake::warp(members), members.rank(), members.warp_count());
        let (slots, earlier_teams) = (shared!([T; MAX_WARPS as usize]).cast::<T>(), shared!(T));
        let slot = |index: u32| slots.wrapping_add(index as usize);
        // The other lanes may still be reading the last call's result.
        warp.sync();
        if lane_of(rank) == 0 {
            // SAFETY: outside the barriers, only a warp's own lanes use its slot.
            unsafe { slot(warp_of(rank)).write(total) };
        }
        rake::wait(members);
        if rank < warp_size() {
            // SAFETY: between the barriers, only the lane of that number uses a slot.
            let own = (rank < warps).then(|| unsafe { slot(rank).read() });
            let inclusive = warp.inclusive_scan(own.unwrap_or(total), op);
            if let Some(before) = warp.previous(inclusive).filter(|_| rank < warps) {
                // SAFETY: as above.
                unsafe { slot(rank).write(before) };
            }
            if team_count() > 1 {
                let (count, total) = (warp.broadcast(self.count), warp.fetch(inclusive, warps - 1));
                let before = Self { count, ..self }.look_back(warp, total, op);
                if let Some(before) = before.filter(|_| rank == 0) {
                    // SAFETY: there is a barrier before the write and one after it.
                    unsafe { earlier_teams.write(before) };
                }
            }
        }
        rake::wait(members);
        // SAFETY: each is read only if it was written before the barrier.
        let (teams, warps) = unsafe {
            (
                (team_rank() != 0).then(|| earlier_teams.read()),
                (rank >= warp_size()).then(|| slot(warp_of(rank)).read()),
            )
        };
        rake::after(teams, (warps, total), op).0
    }

    /// Files this team's `total`, and gives the warp the combination of the earlier teams', if
    /// there are any. Each digit of the team's rank says how many records of one level that takes,
    /// so the order of combination is fixed, and no chain of waits is longer than the digits.
    #[inline(always)]
    fn look_back(self, warp: Group, total: T, op: impl Operator<T>) -> Option<T> {
        let (mut level, mut level_len) = (0, team_count());
        let (mut index, mut before) = (team_rank(), None);
        // The total of this level's record `index`, while this team is the last in it.
        let mut unfiled = Some(total);
        loop {
            if warp.is_leader() {
                unfiled.inspect(|&total| self.file(level + index as usize, total));
            }
            if index == 0 {
                break;
            }
            let mut siblings = index % RADIX;
            unfiled = unfiled.filter(|_| siblings == RADIX - 1);
            // Only a team of less than a warp needs a second round.
            while siblings != 0 {
                let (lanes, mut sum) = (siblings.min(warp.size()), T::zeroed());
                siblings -= lanes;
                if lane_id() < lanes {
                    let record = index - index % RADIX + siblings + lane_id();
                    let value = self.wait_for(level + record as usize);
                    // SAFETY: the warp's members are its first lanes, and those all come here.
                    sum = unsafe { Group::first_lanes(lanes) }.reduce(value, op);
                }
                sum = warp.broadcast(sum);
                before = Some(before.map_or(sum, |later| op.apply(sum, later)));
                unfiled = unfiled.map(|own| op.apply(sum, own));
            }
            level += level_len as usize;
            (index, level_len) = (index / RADIX, level_len / RADIX);
        }
        if is_last_team() && warp.is_leader() {
            self.close();
        }
        before
    }

    /// Divides the teams' records among the members. Gives the number that have a share, and the
    /// combination of this one's.
    #[inline(always)]
    fn share(self, members: Members, op: impl Operator<T>) -> (u32, T) {
        let (last, rank) = (team_count() - 1, members.rank());
        // A power of two spares a division.
        let shift = u32::BITS - (last >> (members.size() | 1).ilog2()).leading_zeros();
        let holders = last.unbounded_shr(shift) + 1;
        let mut sum = T::zeroed();
        if rank < holders {
            let start = rank.unbounded_shl(shift);
            let last = last.min(start | !u32::MAX.unbounded_shl(shift));
            let mut next = start;
            while next <= last {
                // The first looks at a batch of records overlap.
                let mut batch = [None; MOST_ROUNDS];
                unrolled!(MOST_ROUNDS, |offset| {
                    let record = last.min(next.saturating_add(offset as u32));
                    batch[offset] = self.look_at(record as usize);
                });
                unrolled!(MOST_ROUNDS, |offset| if next <= last {
                    let value = batch[offset].unwrap_or_else(|| self.wait_for(next as usize));
                    sum = if next == start {
                        value
                    } else {
                        op.apply(sum, value)
                    };
                    next += 1;
                });
            }
        }
        (holders, sum)
    }

    /// The number of this call.
    #[inline(always)]
    fn stamp(self) -> u32 {
        self.count.wrapping_add(1)
    }

    /// Visits each word of a record with the same word of `value`, which it replaces.
    #[inline(always)]
    fn map_record(
        self,
        record: usize,
        value: T,
        mut visit: impl FnMut(&Atomic<u64, Device>, u32) -> u32,
    ) -> T {
        let mut index = record * size_of::<T>().div_ceil(4);
        map_words(value, |word| {
            index += 1;
            // SAFETY: `open` has checked that the scratch holds all levels.
            visit(unsafe { self.scratch.get_unchecked(index) }, word)
        })
    }

    #[inline(always)]
    fn file(self, record: usize, value: T) {
        self.map_record(record, value, |cell, word| {
            debug_assert!(
                cell.load(Relaxed) >> 32 != self.stamp().into(),
                "{USED_TWICE}"
            );
            cell.store(u64::from(self.stamp()) << 32 | u64::from(word), Relaxed);
            word
        });
    }

    /// A record's value, if all of it has been filed.
    #[inline(always)]
    fn look_at(self, record: usize) -> Option<T> {
        let mut is_filed = true;
        let value = self.map_record(record, T::zeroed(), |cell, _| {
            let word = cell.load(Relaxed);
            let stamp = (word >> 32) as u32;
            debug_assert!(stamp != self.stamp().wrapping_add(1), "{USED_TWICE}");
            is_filed &= stamp == self.stamp();
            word as u32
        });
        is_filed.then_some(value)
    }

    #[inline(always)]
    fn wait_for(self, record: usize) -> T {
        loop {
            if let Some(value) = self.look_at(record) {
                return value;
            }
            arch::pause();
        }
    }

    /// Counts this call. Every team has read the count, since its value has reached the last team.
    #[inline(always)]
    fn close(self) {
        self.scratch[0].store(self.stamp().into(), Relaxed);
    }
}

const USED_TWICE: &str = "a scratch serves one call in each launch";

#[inline(always)]
fn is_last_team() -> bool {
    team_rank() + 1 == team_count()
}
