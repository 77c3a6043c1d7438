//! Reductions and scans of a slice by the whole grid.
//!
//! A team takes a batch of elements, and each of its warps a part of that. In each round, the lanes
//! take neighbouring vectors of the part, or neighbouring elements if it is short or not aligned.

use super::rake;
use super::records::{Records, Scratch};
use super::vector::{Bits, Vector};
use crate::arch;
use crate::barrier::Members;
use crate::mapping::{self, lane_id, lane_of, team_count, team_rank, warp_size};
use crate::op::Monoid;
use crate::sync::{Atomic, Ordering::Relaxed, Scalar, scope::Device};
use crate::warp::{Group, MOST_ROUNDS, unrolled};
use bytemuck::Pod;
use core::ops::{Range, RangeInclusive};

/// The vectors of a thread in a batch. A scan's must also cover its wait for other teams.
const REDUCE_ROUNDS: usize = 2;
const SCAN_ROUNDS: usize = MOST_ROUNDS;

/// How far ahead a scan prefetches: somewhat less than a large GPU's teams hold at once.
const PREFETCH_BYTES: usize = 4 << 20;

/// A reduction is fastest with about the threads that a large GPU runs at once. Only where each
/// team would have many batches do more pay, by evening out the end.
const REDUCE_THREADS: RangeInclusive<usize> = 1 << 17..=1 << 19;
const MANY_BATCHES: usize = 64;
/// One team reads this many sooner than several could exchange their totals.
const FEW_BATCHES: usize = 2;

/// A good number of teams to reduce `len` elements with. Any number gives the result.
pub fn teams_to_reduce<T>(len: usize, team_size: u32) -> u32 {
    let batches = len.div_ceil(batch_len::<T>(team_size.max(1), REDUCE_ROUNDS));
    if batches <= FEW_BATCHES {
        return 1;
    }
    let [fewest, most] = [REDUCE_THREADS.start(), REDUCE_THREADS.end()]
        .map(|threads| threads.div_ceil(team_size.max(1) as usize));
    batches.min((batches / MANY_BATCHES).clamp(fewest, most)) as u32
}

/// The fewest teams that can scan `len` elements, or `u32::MAX` if that is more.
pub fn teams_to_scan<T>(len: usize, team_size: u32) -> u32 {
    let batches = len.div_ceil(batch_len::<T>(team_size.max(1), SCAN_ROUNDS));
    batches.clamp(1, u32::MAX as usize) as u32
}

#[inline(always)]
fn batch_len<T>(threads: u32, rounds: usize) -> usize {
    threads as usize * rounds * Vector::<T>::LEN
}

/// This warp's part of a batch of a slice of `len`.
#[inline(always)]
fn part<T>(members: Members, batch: usize, rounds: usize, len: usize) -> Range<usize> {
    let (size, first) = (members.size(), members.rank() - lane_of(members.rank()));
    let at = |rank| len.min(batch * batch_len::<T>(size, rounds) + batch_len::<T>(rank, rounds));
    at(first)..at(size.min(first + warp_size()))
}

/// This lane's first vector of a part, if that is a whole warp's and is aligned.
#[inline(always)]
fn first_vector<T>(part: &[T], rounds: usize) -> Option<*const Bits> {
    let start = part.as_ptr().cast::<Bits>();
    (Vector::<T>::FITS && part.len() == batch_len::<T>(warp_size(), rounds) && start.is_aligned())
        .then(|| start.wrapping_add(lane_id() as usize))
}

/// This lane's vectors of a part, if it has [a first](first_vector).
#[inline(always)]
fn load<T: Pod, const ROUNDS: usize>(part: &[T]) -> Option<[Vector<T>; ROUNDS]> {
    let (first, mut vectors) = (first_vector(part, ROUNDS)?, [Vector::new(0); ROUNDS]);
    unrolled!(ROUNDS, |round| {
        // SAFETY: the vector is aligned and in the part.
        vectors[round].bits = unsafe { *first.add(round * warp_size() as usize) };
    });
    Some(vectors)
}

/// Visits this lane's element of each round with its index. Those past the end are `padding`.
#[inline(always)]
fn for_elements<T: Copy>(warp: Group, part: &[T], padding: T, mut visit: impl FnMut(usize, T)) {
    let mut start = 0;
    while start < part.len() {
        let index = start + lane_id() as usize;
        visit(index, part.get(index).copied().unwrap_or(padding));
        start += warp.size() as usize;
    }
}

/// The total of a warp's part.
#[inline(always)]
fn total_of_part<T: Pod, O: Monoid<T>, const ROUNDS: usize>(
    warp: Group,
    part: &[T],
    vector_totals: Option<[T; ROUNDS]>,
    op: O,
) -> T {
    let across_lanes = |is_due, own| if is_due { warp.reduce(own, op) } else { own };
    let mut total = op.identity();
    let mut add = |own| total = op.apply(total, across_lanes(!O::COMMUTATIVE, own));
    match vector_totals {
        Some(totals) => unrolled!(ROUNDS, |round| add(totals[round])),
        None => for_elements(warp, part, op.identity(), |_, element| add(element)),
    }
    across_lanes(O::COMMUTATIVE, total)
}

/// Combines the elements in thread 0 of the last team.
#[inline(always)]
#[track_caller]
pub fn reduce<T: Pod, O: Monoid<T>>(
    members: Members,
    input: &[T],
    op: O,
    scratch: &Scratch,
) -> Option<T> {
    let records = Records::for_reduce(members, scratch);
    let total = if O::COMMUTATIVE {
        total_in_any_order(members, input, op)
    } else {
        total_in_order(members, input, op)
    };
    records.reduce(members, total, op)
}

/// This thread's share of the total. The teams take turns, batch by batch.
#[inline(always)]
fn total_in_any_order<T: Pod>(members: Members, input: &[T], op: impl Monoid<T>) -> T {
    let (head, vectors, tail) = if Vector::<T>::FITS {
        bytemuck::pod_align_to::<T, Bits>(input)
    } else {
        (input, &[][..], &[][..])
    };
    let (size, mut total) = (members.size() as usize, op.identity());
    let mut next = team_rank() as usize * size * REDUCE_ROUNDS + members.rank() as usize;
    while next < vectors.len() {
        let mut loaded = [None; REDUCE_ROUNDS];
        unrolled!(REDUCE_ROUNDS, |round| loaded[round] =
            vectors.get(next + round * size).copied());
        unrolled!(REDUCE_ROUNDS, |round| if let Some(bits) = loaded[round] {
            total = op.apply(total, Vector::new(bits).total(op));
        });
        next += mapping::global_size() * REDUCE_ROUNDS;
    }
    let mut next = mapping::global_rank();
    while let Some(&element) = head.get(next).or_else(|| tail.get(next - head.len())) {
        total = op.apply(total, element);
        next += mapping::global_size();
    }
    total
}

/// The total of this team's run of batches in thread 0, and the identity in the others.
#[inline(always)]
fn total_in_order<T: Pod>(members: Members, input: &[T], op: impl Monoid<T>) -> T {
    let batches = (input.len()).div_ceil(batch_len::<T>(members.size(), REDUCE_ROUNDS));
    let each = batches.div_ceil(team_count() as usize);
    let (first, mut total) = (team_rank() as usize * each, op.identity());
    for batch in first..batches.min(first + each) {
        let part = &input[part::<T>(members, batch, REDUCE_ROUNDS, input.len())];
        let totals = load::<T, REDUCE_ROUNDS>(part).map(|all| all.map(|one| one.total(op)));
        let of_warp = total_of_part(rake::warp(members), part, totals, op);
        let own = if lane_id() == 0 {
            of_warp
        } else {
            op.identity()
        };
        let in_batch = rake::reduce(members, own, op);
        if members.rank() == 0 {
            total = op.apply(total, in_batch);
        }
    }
    total
}

/// Gives each element of `output` the combination of the input before it, or up to it.
#[inline(always)]
#[track_caller]
pub fn scan<T: Scalar, const INCLUSIVE: bool>(
    members: Members,
    input: &[T],
    output: &[Atomic<T, Device>],
    op: impl Monoid<T>,
    scratch: &Scratch,
) {
    let records = Records::for_scan(members, scratch);
    assert!(
        output.len() == input.len(),
        "the output is not as long as the input"
    );
    assert!(
        input.len() <= team_count() as usize * batch_len::<T>(members.size(), SCAN_ROUNDS),
        "there are fewer teams than `teams_to_scan` for this input"
    );
    let range = part::<T>(members, team_rank() as usize, SCAN_ROUNDS, input.len());
    // SAFETY: a part lies within that length.
    let (part, output) = unsafe {
        (
            input.get_unchecked(range.clone()),
            output.get_unchecked(range),
        )
    };
    let (warp, target) = (rake::warp(members), first_vector(output, SCAN_ROUNDS));
    let mut vectors = target.and_then(|_| load::<T, SCAN_ROUNDS>(part));
    prefetch_later_batch(input);

    // The total goes first, since other teams wait for it.
    let mut totals = [op.identity(); SCAN_ROUNDS];
    if let Some(vectors) = &mut vectors {
        unrolled!(SCAN_ROUNDS, |round| totals[round] = vectors[round].scan(op));
    }
    let total = total_of_part(warp, part, vectors.is_some().then_some(totals), op);
    let before = records.before_warp(members, total, op);
    let mut progress = Progress::<_, _, INCLUSIVE> {
        before: before.unwrap_or(op.identity()),
        warp,
        op,
    };
    if let Some((mut vectors, target)) = vectors.zip(target) {
        unrolled!(SCAN_ROUNDS, |round| {
            progress.scan_round(vectors[round].elements());
            // SAFETY: the vector is aligned and in the part. On both vendors, a volatile store is a
            // relaxed atomic one of each of its elements.
            unsafe {
                let target = target.add(round * warp_size() as usize).cast_mut();
                target.write_volatile(vectors[round].bits);
            }
        });
    } else {
        for_elements(warp, part, op.identity(), |index, element| {
            let mut elements = [element];
            progress.scan_round(&mut elements);
            output
                .get(index)
                .inspect(|cell| cell.store(elements[0], Relaxed));
        });
    }
}

/// Keeps the memory busy while teams wait for each other, with the batch of one that is yet to
/// start. One prefetch brings in as much as a thread scans.
#[inline(always)]
fn prefetch_later_batch<T>(input: &[T]) {
    let own = mapping::global_rank() * batch_len::<T>(1, SCAN_ROUNDS);
    if let Some(element) = input.get(own + PREFETCH_BYTES / size_of::<T>()) {
        arch::prefetch(core::ptr::from_ref(element).cast());
    }
}

/// A warp's way through the rounds of its part.
struct Progress<T, O, const INCLUSIVE: bool> {
    /// The combination of all that comes before the next round.
    before: T,
    warp: Group,
    op: O,
}

impl<T: Pod, O: Monoid<T>, const INCLUSIVE: bool> Progress<T, O, INCLUSIVE> {
    /// Replaces this lane's `elements`, which hold their own inclusive scan, with their results.
    #[inline(always)]
    fn scan_round(&mut self, elements: &mut [T]) {
        let Self { before, warp, op } = *self;
        let lanes = warp.inclusive_scan(elements[elements.len() - 1], op);
        let start = (warp.previous(lanes)).map_or(before, |lanes| op.apply(before, lanes));
        self.before = op.apply(before, warp.last(lanes));
        let mut without = start;
        for element in elements {
            let with = op.apply(start, *element);
            *element = if INCLUSIVE { with } else { without };
            without = with;
        }
    }
}
