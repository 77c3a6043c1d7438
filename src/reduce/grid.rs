//! Reduction across teams in one pass: each team files a record, and the last one folds them.

use crate::barrier::Members;
use crate::sync::{Atomic, Ordering, fence, scope::Device};
use crate::warp::Group;
use crate::{arch, shared};

/// One thread's share of a reduction, which is combined in place and exchanged with an array of
/// records in global memory. It may be a Rust value, or a list that only a compiler's callbacks know.
///
/// # Safety of the unsafe methods
/// The index is in range, and no other thread's write races with the access.
pub trait Partial {
    /// Whether records may be combined in any order.
    const COMMUTES: bool;

    /// The bytes in a record.
    fn size(&self) -> usize;
    /// Combines the values of the first `holders` members in thread 0, and ends with a barrier. All
    /// members make this call.
    fn fold(&mut self, members: Members, holders: u32);
    /// Copies the value to a record.
    unsafe fn store(&self, record: u32);
    /// Combines the value into a record.
    unsafe fn merge_into(&self, record: u32);
    /// Replaces the value with a record.
    unsafe fn load(&mut self, record: u32);
    /// Combines a record into the value.
    unsafe fn absorb(&mut self, record: u32);
}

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
    /// Files the value that thread 0 holds. Returns, in all members, whether this team was the last.
    ///
    /// # Safety
    /// The members of every team make this call once, with the same counter, and their threads 0
    /// with the same records. Nothing else uses those meanwhile. The members have met at a barrier
    /// since any earlier call.
    #[inline(always)]
    pub unsafe fn file_for_team(self, members: Members, partial: &impl Partial) -> bool {
        let is_last = shared!(bool);
        // SAFETY: the caller vouches for the ledger, and for a barrier after the flag's last readers.
        unsafe {
            if members.rank() == 0 {
                is_last.write(self.file(partial));
            }
            members.wait();
            is_last.read()
        }
    }

    /// Combines all records in thread 0. The other members help, and their values are overwritten.
    ///
    /// # Safety
    /// The members of the last team make this call.
    #[inline(always)]
    pub unsafe fn fold_with_team(self, members: Members, partial: &mut impl Partial) {
        // SAFETY: the barrier has passed on what thread 0 saw.
        let helpers = unsafe { self.read_share(partial, members.rank(), members.size()) };
        partial.fold(members, helpers);
    }

    /// Combines the values of one thread from each team. Returns true in the one that then holds
    /// the result.
    ///
    /// # Safety
    /// One thread of every team makes this call once, with the same counter and records, which
    /// nothing else uses meanwhile.
    #[inline(always)]
    pub unsafe fn fold_alone(self, partial: &mut impl Partial) -> bool {
        // SAFETY: the caller vouches for the ledger, and the last team has seen all records.
        unsafe {
            let is_last = self.file(partial);
            if is_last {
                self.read_share(partial, 0, 1);
            }
            is_last
        }
    }

    /// Files this team's value, with a release fence. Returns whether it was the last to.
    ///
    /// With more teams than records, teams file in batches. A batch waits only for teams of lower
    /// rank, which GPUs start first.
    #[inline(always)]
    unsafe fn file(self, partial: &impl Partial) -> bool {
        let record = if self.team < self.records {
            self.team
        } else {
            self.team % self.records.max(1)
        };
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
        fence::<Device>(Ordering::Release);
        let is_last = self.filed.fetch_add(1, Ordering::Relaxed) + 1 == self.teams;
        if is_last {
            fence::<Device>(Ordering::Acquire);
            self.filed.store(0, Ordering::Relaxed);
        }
        is_last
    }

    /// Replaces the value with the combination of this thread's share of the records, if it has
    /// one. Returns how many of the threads do.
    #[inline(always)]
    unsafe fn read_share<P: Partial>(self, partial: &mut P, rank: u32, threads: u32) -> u32 {
        let used = self.teams.min(self.records);
        // To keep the order, each thread takes one run of records. Otherwise they go round the threads.
        let run = if P::COMMUTES {
            1
        } else {
            used.div_ceil(threads.max(1)).max(1)
        };
        let first = rank * run;
        if first < used {
            let (step, end) = if P::COMMUTES {
                (threads, used)
            } else {
                (1, used.min(first + run))
            };
            // SAFETY: the caller has seen all records, and these are in range.
            unsafe {
                partial.load(first);
                absorb_all(partial, first + step, step, end);
            }
        }
        used.div_ceil(run).min(threads)
    }
}

/// Combines every `step`th of the records `next..end` into the value.
#[inline(always)]
unsafe fn absorb_all(partial: &mut impl Partial, next: u32, step: u32, end: u32) {
    // SAFETY: the caller has seen these records.
    unsafe {
        // About 32 bytes of loads are in flight.
        match partial.size() {
            ..=8 => absorb_in_batches::<4>(partial, next, step, end),
            9..=16 => absorb_in_batches::<2>(partial, next, step, end),
            _ => absorb_in_batches::<1>(partial, next, step, end),
        }
    }
}

#[inline(always)]
unsafe fn absorb_in_batches<const BATCH: u32>(
    partial: &mut impl Partial,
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
            _ = absorb(BATCH) || BATCH > 1 && absorb(1);
            // Stops the compilers from unrolling further, which would double the kernel's registers.
            // UNTESTED(Barrier): it is not for order.
            Group::here().sync();
        }
    }
}
