//! Rust values in the reduction across teams that OpenMP uses, which needs only a few records.

use super::grid::{Ledger, Partial};
use super::rake;
use crate::barrier::Members;
use crate::mapping;
use crate::op::Operator;
use crate::sync::{Atomic, scope::Device};
use bytemuck::Pod;
use core::{cell::UnsafeCell, mem::MaybeUninit};

struct Value<T, O> {
    value: T,
    op: O,
    records: *mut T,
}

#[allow(
    unsafe_op_in_unsafe_fn,
    reason = "each body is the access that its caller vouches for"
)]
impl<T: Pod, O: Operator<T>> Partial for Value<T, O> {
    const COMMUTES: bool = O::COMMUTATIVE;

    #[inline(always)]
    fn size(&self) -> usize {
        size_of::<T>()
    }

    #[inline(always)]
    fn fold(&mut self, members: Members, holders: u32) {
        let total = rake::reduce_in_first(members, Some(holders), self.value, self.op);
        self.value = total.unwrap_or(self.value);
        rake::wait(members);
    }

    #[inline(always)]
    unsafe fn store(&self, record: u32) {
        self.records.add(record as usize).write(self.value);
    }

    #[inline(always)]
    unsafe fn merge_into(&self, record: u32) {
        let record = self.records.add(record as usize);
        record.write(self.op.apply(record.read(), self.value));
    }

    #[inline(always)]
    unsafe fn load(&mut self, record: u32) {
        self.value = self.records.add(record as usize).read();
    }

    #[inline(always)]
    unsafe fn absorb(&mut self, record: u32) {
        self.value = self
            .op
            .apply(self.value, self.records.add(record as usize).read());
    }
}

/// Global memory for [`Team::reduce_grid`](crate::Team::reduce_grid). All zeroes is a valid state,
/// and a reduction leaves it ready for the next launch.
///
/// With more than `RECORDS` teams, later ones wait for earlier ones, and the operator must commute.
#[repr(C)]
pub struct GridReduction<T, const RECORDS: usize> {
    filed: Atomic<u32, Device>,
    records: UnsafeCell<MaybeUninit<[T; RECORDS]>>,
}

// SAFETY: the only access is through an unsafe function, which orders it by the counter.
unsafe impl<T: Pod, const RECORDS: usize> Sync for GridReduction<T, RECORDS> {}

impl<T: Pod, const RECORDS: usize> Default for GridReduction<T, RECORDS> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Pod, const RECORDS: usize> GridReduction<T, RECORDS> {
    /// Memory that no reduction is using.
    pub const fn new() -> Self {
        const { assert!(RECORDS > 0 && RECORDS <= u32::MAX as usize) };
        Self {
            filed: Atomic::new(0),
            records: UnsafeCell::new(MaybeUninit::zeroed()),
        }
    }

    /// # Safety
    /// As for [`Team::reduce_grid`](crate::Team::reduce_grid).
    #[inline(always)]
    pub(crate) unsafe fn reduce<O: Operator<T>>(
        &self,
        members: Members,
        value: T,
        op: O,
    ) -> Option<T> {
        let ledger = Ledger {
            filed: &self.filed,
            records: RECORDS as u32,
            teams: mapping::team_count(),
            team: mapping::team_rank(),
        };
        assert!(
            O::COMMUTATIVE || ledger.teams <= ledger.records,
            "an operator that does not commute needs a record for each team"
        );
        let mut partial = Value {
            value,
            op,
            records: self.records.get().cast(),
        };
        partial.fold(members, members.size());
        // SAFETY: the caller vouches that the whole grid is here, alone.
        unsafe {
            if !ledger.file_for_team(members, &partial) {
                return None;
            }
            ledger.fold_with_team(members, &mut partial);
        }
        (members.rank() == 0).then_some(partial.value)
    }
}
