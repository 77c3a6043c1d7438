//! The handle through which a Rust kernel works with all threads of its launch.

use crate::op::{Monoid, Operator};
use crate::sync::Atomic;
use crate::{Team, barrier, mapping, shared};
use bytemuck::Pod;
use gridrt_protocol::grid::{MAX_VALUE_BYTES, records_offset};

/// All threads of a launch, as one of them sees it.
///
/// A kernel takes this in place of its [`Team`]. The host then launches it cooperatively, and
/// refuses more teams than the GPU runs at once, so no team waits for one that cannot start.
///
/// Every thread must make the same calls on it, in the same order.
#[derive(Debug)]
pub struct Grid<'k> {
    team: Team<'k>,
    workspace: *mut u8,
    /// Which records the next collective writes. Those of the last one may still have readers.
    round: bool,
}

impl<'k> Grid<'k> {
    /// The kernel and test attributes make this for their first parameter.
    ///
    /// # Safety
    /// This thread has no other. All teams run at once, with the workspace that the host gave.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn new(team: Team<'k>, workspace: *mut u8) -> Self {
        Self {
            team,
            workspace,
            round: false,
        }
    }

    /// This thread's team.
    #[inline(always)]
    pub fn team(&mut self) -> &mut Team<'k> {
        &mut self.team
    }

    /// The number of threads.
    #[inline(always)]
    pub fn size(&self) -> usize {
        mapping::global_size()
    }

    /// This thread's number among them.
    #[inline(always)]
    pub fn rank(&self) -> usize {
        mapping::global_rank()
    }

    /// Waits for all threads, and makes their writes visible to each other.
    #[inline(always)]
    #[track_caller]
    pub fn barrier(&mut self) {
        self.team.barrier();
        if self.team.rank() == 0 {
            // SAFETY: the launch is cooperative, and the workspace starts with the barrier's word.
            unsafe { barrier::grid::meet(Atomic::from_ptr(self.workspace.cast())) };
        }
        self.team.barrier();
    }

    /// Combines all threads' values, in rank order. Every thread gets the result.
    ///
    /// Like the scans, it is also a [`barrier`](Self::barrier), and takes values of up to 64 bytes.
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: Pod>(&mut self, value: T, op: impl Operator<T>) -> T {
        let total = self.team.reduce(value, op);
        self.combine_teams(total, mapping::team_count(), op)
            .unwrap_or(total)
    }

    /// Combines the values of the threads up to and including this one.
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan<T: Pod>(&mut self, value: T, op: impl Operator<T>) -> T {
        let within = self.team.inclusive_scan(value, op);
        self.combine_teams(within, mapping::team_rank(), op)
            .map_or(within, |before| op.apply(before, within))
    }

    /// Combines the values of the threads before this one.
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan<T: Pod>(&mut self, value: T, op: impl Monoid<T>) -> T {
        let within = self.team.exclusive_scan(value, op);
        self.combine_teams(op.apply(within, value), mapping::team_rank(), op)
            .map_or(within, |before| op.apply(before, within))
    }

    /// Files the `total` of each team's last thread, and combines those of the first `teams`.
    #[inline(always)]
    #[track_caller]
    fn combine_teams<T: Pod>(&mut self, total: T, teams: u32, op: impl Operator<T>) -> Option<T> {
        const {
            assert!(
                size_of::<T>() <= MAX_VALUE_BYTES,
                "a grid reduces and scans values of at most 64 bytes"
            )
        };
        let offset = records_offset(self.round.into(), mapping::team_count());
        let records = self.workspace.wrapping_add(offset).cast::<T>();
        self.round = !self.round;
        if self.team.rank() + 1 == self.team.size() {
            // SAFETY: each team has its own record. Its last readers came to a barrier since.
            unsafe { records.add(mapping::team_rank() as usize).write(total) };
        }
        self.barrier();
        if teams == 0 {
            return None;
        }
        // To keep the order, each helper takes one run of records.
        let run = teams.div_ceil(self.team.size());
        let result = shared!(T);
        if let Some(mut helpers) = self.team.first(teams.div_ceil(run)) {
            // SAFETY: every team wrote its record before the barrier.
            let read = |team: u32| unsafe { records.add(team as usize).read() };
            let start = helpers.rank() * run;
            let rest = (start + 1..teams.min(start + run)).map(read);
            let share = rest.fold(read(start), |left, right| op.apply(left, right));
            let combined = helpers.reduce(share, op);
            if helpers.rank() == 0 {
                // SAFETY: barriers separate this from the last call's readers, and from this one's.
                unsafe { result.write(combined) };
            }
        }
        self.team.barrier();
        // SAFETY: as above.
        Some(unsafe { result.read() })
    }
}
