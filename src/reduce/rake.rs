//! Reductions and scans of Rust values over a team.
//!
//! Threads put their values in shared memory, and each lane of the first warp rakes in a run of
//! them. That takes a fraction of the exchanges of a fold in every warp. In a team with more threads
//! than slots, a tile of lanes combines its values first.

use crate::barrier::{Extent, Members};
use crate::mapping::{MAX_WARPS, lanes_among, warp_size};
use crate::op::Operator;
use crate::shared;
use crate::warp::{Group, MOST_ROUNDS, unrolled};
use bytemuck::Pod;
use core::mem::MaybeUninit;

/// The widest load.
const VECTOR_BYTES: usize = 16;
const LONGEST_RUN: u32 = MOST_ROUNDS as u32;
/// The slots for small values, with the gaps between them.
const PADDED_SLOTS: usize = (MAX_WARPS * (LONGEST_RUN + 1)) as usize;

#[repr(C, align(4))]
struct Slot<T>(T);

#[repr(C, align(16))]
struct SmallSlots<T>([Slot<T>; PADDED_SLOTS]);

/// Its alignment keeps it from being one variable with small slots of the same total size.
#[repr(C, align(32))]
struct LargeSlots<T>([Slot<T>; MAX_WARPS as usize]);

/// Shared memory of its own for each use of this macro. Threads that are not among a team's first
/// go on meanwhile, so the first have their own again.
macro_rules! scratch {
    ($members:expr, $ty:ty, $whole:ident, $first:ident) => {
        if $members.extent() == Extent::First {
            shared!($ty, $first)
        } else {
            shared!($ty, $whole)
        }
    };
}

macro_rules! slots {
    ($members:expr, $ty:ty, $whole:ident, $first:ident) => {
        if const { Rake::<$ty>::RUN == 1 } {
            scratch!($members, LargeSlots<$ty>, $whole, $first).cast()
        } else {
            scratch!($members, SmallSlots<$ty>, $whole, $first).cast()
        }
    };
}

/// The members in this thread's warp.
#[inline(always)]
pub fn warp(members: Members) -> Group {
    let (size, rank) = (members.size(), members.rank());
    // SAFETY: those lanes all come here, and a whole team has no other threads.
    unsafe {
        match members.extent() {
            Extent::First => Group::first_lanes(lanes_among(size, rank)),
            _ => Group::whole_warp(size, rank),
        }
    }
}

/// A barrier inside a collective, at which all members are at the same instruction.
#[inline(always)]
pub fn wait(members: Members) {
    if members.extent() == Extent::First {
        return members.wait();
    }
    // SAFETY: the members are the same, and are in one call.
    unsafe { Members::new(Extent::AlignedTeam, members.size(), members.rank()) }.wait();
}

/// The slots of the first `holders` threads.
struct Rake<T> {
    slots: *mut Slot<T>,
    holders: u32,
    /// How many lanes share a slot.
    width: u32,
}

impl<T: Pod> Rake<T> {
    /// The slots that a lane rakes. Large values have only one slot for each warp.
    const RUN: u32 = if size_of::<Slot<T>>() <= VECTOR_BYTES {
        LONGEST_RUN
    } else {
        1
    };
    const LAST: usize = Self::RUN as usize - 1;
    /// The slots in a vector. A gap of that many after every eight spreads the runs over the banks.
    const GAP: u32 = match VECTOR_BYTES.checked_div(size_of::<Slot<T>>()) {
        Some(gap) => gap as u32,
        None => 0,
    };

    #[inline(always)]
    fn new(slots: *mut Slot<T>, holders: u32) -> Self {
        let width = match holders {
            _ if Self::RUN == 1 => warp_size(),
            ..=256 => 1,
            257..=512 => 2,
            _ => 4,
        };
        Self {
            slots,
            holders,
            width,
        }
    }

    #[inline(always)]
    fn slot(&self, index: u32) -> *mut Slot<T> {
        let gaps = index.checked_div(LONGEST_RUN * Self::GAP).unwrap_or(0);
        (self.slots).wrapping_add((index + gaps * Self::GAP) as usize)
    }

    /// The number of the slot of this rank.
    #[inline(always)]
    fn index(&self, rank: u32) -> u32 {
        rank >> self.width.trailing_zeros()
    }

    /// Puts the total of this holder's tile in its slot, and gives the tile's inclusive scan.
    ///
    /// # Safety
    /// All holders make this call with those of their warp, and no other thread is using their slots.
    #[inline(always)]
    unsafe fn fill(&self, warp: Group, rank: u32, mut value: T, op: impl Operator<T>) -> T {
        if self.width > 1 {
            value = warp.scan_tiles(self.width, value, op);
            // The other lanes may have read the slot last.
            warp.sync();
        }
        if (rank + 1) & (self.width - 1) == 0 || rank + 1 == self.holders {
            // SAFETY: each slot has one writer.
            unsafe { self.slot(self.index(rank)).write(Slot(value)) };
        }
        value
    }

    /// If this thread has a run: the lanes that do, and the run with its length.
    #[inline(always)]
    fn run(&self, rank: u32) -> Option<(Group, *mut Slot<T>, usize)> {
        let (used, first) = (self.index(self.holders - 1) + 1, rank * Self::RUN);
        (first < used).then(|| {
            // SAFETY: those lanes all come here.
            let lanes = unsafe { Group::first_lanes(used.div_ceil(Self::RUN)) };
            // The first form folds for a constant number.
            let len = if used.is_multiple_of(Self::RUN) {
                Self::RUN
            } else {
                used - first
            };
            (lanes, self.slot(first), len as usize)
        })
    }

    /// The inclusive scan of a run. The last value stands for the slots that it lacks.
    ///
    /// # Safety
    /// Its first `len` slots are written, and no other thread is using it.
    #[inline(always)]
    unsafe fn read(run: *mut Slot<T>, len: usize, op: impl Operator<T>) -> [T; MOST_ROUNDS] {
        let mut slots = [MaybeUninit::<T>::uninit(); MOST_ROUNDS];
        unrolled!(Self::RUN as usize, |index| {
            // SAFETY: a whole run has room, however little of it is in use.
            slots[index] = unsafe { run.add(index).cast::<MaybeUninit<T>>().read() };
        });
        // SAFETY: the caller vouches that the first `len` slots are written.
        let mut values = [unsafe { slots[0].assume_init() }; MOST_ROUNDS];
        unrolled!(Self::LAST, |index| {
            values[index + 1] = if index + 1 < len {
                // SAFETY: as above.
                op.apply(values[index], unsafe { slots[index + 1].assume_init() })
            } else {
                values[index]
            };
        });
        values
    }
}

/// Combines the values of the first `holders` members, at least one, or else of all. Thread 0 gets
/// the result. All members make this call, and a barrier follows before the next.
#[inline(always)]
pub fn reduce_in_first<T: Pod>(
    members: Members,
    holders: Option<u32>,
    value: T,
    op: impl Operator<T>,
) -> Option<T> {
    let rank = members.rank();
    let rake = Rake::<T>::new(
        slots!(members, T, reduce, reduce_first),
        holders.unwrap_or(members.size()),
    );
    if holders.is_none_or(|holders| rank < holders) {
        // SAFETY: the holders all come here.
        let some = |holders| unsafe { Group::first_lanes(lanes_among(holders, rank)) };
        let warp = holders.map_or(warp(members), some);
        // SAFETY: the last call's readers have passed a barrier.
        unsafe { rake.fill(warp, rank, value, op) };
    }
    wait(members);
    let (lanes, run, len) = rake.run(rank)?;
    // SAFETY: the slots were written before the barrier.
    let values = unsafe { Rake::read(run, len, op) };
    let total = lanes.reduce(values[Rake::<T>::LAST], op);
    (rank == 0).then_some(total)
}

/// Combines all members' values in rank order, for every member.
#[inline(always)]
pub fn reduce<T: Pod>(members: Members, value: T, op: impl Operator<T>) -> T {
    if members.size() <= warp_size() {
        return warp(members).reduce(value, op);
    }
    let result = scratch!(members, Slot<T>, total, total_first);
    if let Some(total) = reduce_in_first(members, None, value, op) {
        // SAFETY: there is a barrier before the write and one after it.
        unsafe { result.write(Slot(total)) };
    }
    wait(members);
    // SAFETY: as above.
    unsafe { (*result).0 }
}

/// Gives every member the value of the one that has `Some`.
#[inline(always)]
pub fn broadcast<T: Pod>(members: Members, value: Option<T>) -> T {
    let slot = scratch!(members, Slot<T>, broadcast, broadcast_first);
    if let Some(value) = value {
        // SAFETY: there is one writer, and barriers stand between it and the readers.
        unsafe { slot.write(Slot(value)) };
    }
    wait(members);
    // SAFETY: as above.
    let value = unsafe { (*slot).0 };
    wait(members);
    value
}

/// The combination of the members up to this one: without it, if there is any, and with it.
#[inline(always)]
pub fn scan<T: Pod>(members: Members, value: T, op: impl Operator<T>) -> (Option<T>, T) {
    let (rank, size) = (members.rank(), members.size());
    if size <= warp_size() {
        let inclusive = warp(members).inclusive_scan(value, op);
        return (warp(members).previous(inclusive), inclusive);
    }
    let rake = Rake::<T>::new(slots!(members, T, scan, scan_first), size);
    // SAFETY: outside the barriers, only a tile's own lanes use its slot.
    let mut in_tile = (None, unsafe { rake.fill(warp(members), rank, value, op) });
    if rake.width > 1 {
        in_tile.0 = (warp(members).previous(in_tile.1)).filter(|_| rank & (rake.width - 1) != 0);
    }
    wait(members);
    if let Some((lanes, run, len)) = rake.run(rank) {
        // SAFETY: between the barriers, only this lane uses the run.
        unsafe { scan_run(lanes, run, len, op) };
    }
    wait(members);
    let index = rake.index(rank);
    // SAFETY: as for the write.
    let before = unsafe { (*rake.slot(index)).0 };
    after((index != 0).then_some(before), in_tile, op)
}

/// Replaces each slot but the very first with the combination of those before it.
///
/// # Safety
/// As for [`Rake::read`].
#[inline(always)]
unsafe fn scan_run<T: Pod>(lanes: Group, run: *mut Slot<T>, len: usize, op: impl Operator<T>) {
    // SAFETY: the caller vouches for the run.
    let mut values = unsafe { Rake::read(run, len, op) };
    let before = lanes.previous(lanes.inclusive_scan(values[Rake::<T>::LAST], op));
    if let Some(before) = before {
        unrolled!(Rake::<T>::LAST, |index| {
            values[index] = op.apply(before, values[index]);
        });
    }
    // SAFETY: a whole run has room, however little of it is in use.
    unsafe {
        run.write(Slot(before.unwrap_or(values[0])));
        unrolled!(Rake::<T>::LAST, |index| {
            run.add(index + 1).write(Slot(values[index]));
        });
    }
}

/// Puts `before` ahead of both results of a [`scan`].
#[inline(always)]
pub fn after<T: Copy>(
    before: Option<T>,
    (exclusive, inclusive): (Option<T>, T),
    op: impl Operator<T>,
) -> (Option<T>, T) {
    let Some(before) = before else {
        return (exclusive, inclusive);
    };
    let exclusive = exclusive.map_or(before, |exclusive| op.apply(before, exclusive));
    (Some(exclusive), op.apply(before, inclusive))
}
