//! Reductions and scans over a group, in rank order, with one exchange per doubling of its span.
//!
//! A full warp or tile uses the fixed patterns that the hardware has within a row: shuffles on NVIDIA
//! and DPP on AMD. In a sparse group, a lane works out from the mask which member speaks for the
//! neighbouring block of lanes, which takes no more exchanges.

use super::group::{Group, Kind};
use super::{LaneMask, unrolled, words::map_words};
use crate::arch::{self, LaneBits, ROW_SIZE};
use crate::mapping::{lane_id, warp_size};
use crate::op::{Monoid, Operator};
use bytemuck::Pod;

/// Calls a closure with each power of two below `$span`.
macro_rules! for_block_sizes {
    ($span:expr, |$size:ident| $body:expr $(,)?) => {
        unrolled!(LaneBits::BITS.ilog2() as usize, |step| {
            let $size: u32 = 1 << step;
            if $size < $span {
                $body
            }
        })
    };
}

impl Group {
    /// Combines all members' values. Every member gets the result.
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: Pod, O: Operator<T>>(self, value: T, op: O) -> T {
        self.check();
        // The instruction would serve a warp's tiles one after another.
        if let Some(reduction) = O::ON_WORDS.filter(|_| self.span == warp_size()) {
            // SAFETY: all members make this call.
            let word = unsafe { arch::reduce(self.awaited(), bytemuck::cast(value), reduction) };
            if let Some(word) = word {
                return bytemuck::cast(word);
            }
        }
        if self.is_full && self.follows_rows() {
            reduce_rows(self.span, value, op)
        } else if self.kind >= Kind::Prefix && self.follows_rows() {
            core::hint::cold_path();
            self.last(self.scan_tiles(self.span, value, op))
        } else {
            self.reduce_among(self.mask, value, op)
        }
    }

    /// Combines the values of the members up to and including this one.
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan<T: Pod>(self, value: T, op: impl Operator<T>) -> T {
        self.check();
        if self.kind >= Kind::Prefix && self.follows_rows() {
            self.scan_tiles(self.span, value, op)
        } else if self.is_full && self.follows_rows() {
            scan_rows(LaneMask::block(lane_id(), self.span), self.span, value, op)
        } else {
            self.scan_among(self.mask, value, op)
        }
    }

    /// Scans each tile of `width` lanes: a warp, or at most a row. The members are the first lanes
    /// of their span.
    #[inline(always)]
    pub(crate) fn scan_tiles<T: Pod>(self, width: u32, value: T, op: impl Operator<T>) -> T {
        scan_rows(LaneMask(self.awaited()), width, value, op)
    }

    /// Combines the values of the members below this one.
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan<T: Pod>(self, value: T, op: impl Monoid<T>) -> T {
        self.previous(self.inclusive_scan(value, op))
            .unwrap_or(op.identity())
    }

    /// A [`reduce`](Self::reduce) of each segment. A segment starts at the leader, and at each
    /// member that says so.
    #[inline(always)]
    #[track_caller]
    pub fn segmented_reduce<T: Pod>(self, value: T, starts: bool, op: impl Operator<T>) -> T {
        self.reduce_among(self.segment(starts), value, op)
    }

    /// An [`inclusive_scan`](Self::inclusive_scan) that begins anew at each member that says so.
    #[inline(always)]
    #[track_caller]
    pub fn segmented_inclusive_scan<T: Pod>(
        self,
        value: T,
        starts: bool,
        op: impl Operator<T>,
    ) -> T {
        self.scan_among(self.segment(starts), value, op)
    }

    /// An [`exclusive_scan`](Self::exclusive_scan) that begins anew at each member that says so.
    #[inline(always)]
    #[track_caller]
    pub fn segmented_exclusive_scan<T: Pod>(self, value: T, starts: bool, op: impl Monoid<T>) -> T {
        self.previous(self.segmented_inclusive_scan(value, starts, op))
            .filter(|_| !starts)
            .unwrap_or(op.identity())
    }

    /// The value of the nearest member below this one.
    #[inline(always)]
    pub(crate) fn previous<T: Pod>(self, value: T) -> Option<T> {
        if self.kind >= Kind::Prefix && self.span == ROW_SIZE {
            // SAFETY: all members make this call.
            let fetched = map_words(value, |word| unsafe {
                arch::row_shift_up(self.awaited(), word, 1)
            });
            return (!lane_id().is_multiple_of(ROW_SIZE)).then_some(fetched);
        }
        let lane = (self.mask & LaneMask::below(lane_id())).last();
        let fetched = self.fetch(value, lane.unwrap_or(lane_id()));
        lane.map(|_| fetched)
    }

    /// The value of the highest member.
    #[inline(always)]
    pub(crate) fn last<T: Pod>(self, value: T) -> T {
        self.fetch(value, self.mask.highest())
    }

    /// The value of the highest of some members.
    #[inline(always)]
    pub(crate) fn fetch_last<T: Pod>(self, value: T, lanes: LaneMask) -> Option<T> {
        let fetched = self.fetch(value, lanes.highest());
        (!lanes.is_empty()).then_some(fetched)
    }

    /// The members from the nearest start at or below this lane, up to the next start.
    #[inline(always)]
    #[track_caller]
    fn segment(self, starts: bool) -> LaneMask {
        let (starts, so_far) = (self.ballot(starts), LaneMask::below(lane_id() + 1));
        let first = (starts & so_far).last().unwrap_or(0);
        let end = (starts - so_far).first().unwrap_or(warp_size());
        self.mask & (LaneMask::below(end) - LaneMask::below(first))
    }

    /// Whether the span is a warp or lies within a row.
    #[inline(always)]
    fn follows_rows(self) -> bool {
        self.span <= ROW_SIZE || self.span == warp_size()
    }

    /// Calls `step` with the block sizes that a sparse fold needs.
    #[inline(always)]
    fn for_sparse_steps(self, mut step: impl FnMut(u32)) {
        if LaneBits::BITS == u32::BITS {
            return for_block_sizes!(self.span, |size| step(size));
        }
        // Unrolled, each step's wide mask would take two registers throughout the caller's loop.
        let (spread, mut size) = (self.mask.highest() ^ self.leader(), 1);
        while size <= spread {
            step(size);
            size *= 2;
        }
    }

    /// Reduces each of the `part`s into which the members are divided. Before each step, all lanes
    /// of a part that are in one block hold their total.
    #[inline(always)]
    fn reduce_among<T: Pod>(self, part: LaneMask, mut value: T, op: impl Operator<T>) -> T {
        self.for_sparse_steps(
            #[inline(always)]
            |size| {
                let sibling = part & LaneMask::block(lane_id() ^ size, size);
                if let Some(other) = self.fetch_last(value, sibling) {
                    value = join_siblings(value, other, size, op);
                }
            },
        );
        value
    }

    /// Scans each of the `part`s into which the members are divided. Before each step, the lanes
    /// hold the scan of their own block.
    #[inline(always)]
    pub(crate) fn scan_among<T: Pod>(
        self,
        part: LaneMask,
        mut value: T,
        op: impl Operator<T>,
    ) -> T {
        let earlier = part & LaneMask::below(lane_id());
        self.for_sparse_steps(
            #[inline(always)]
            |size| {
                let sibling = earlier & LaneMask::block(lane_id() ^ size, size);
                if let Some(before) = self.fetch_last(value, sibling) {
                    value = op.apply(before, value);
                }
            },
        );
        value
    }
}

/// Combines the totals of this lane's block of `size` lanes and of its sibling.
#[inline(always)]
fn join_siblings<T, O: Operator<T>>(own: T, other: T, size: u32, op: O) -> T {
    let is_left = O::COMMUTATIVE || lane_id() & size == 0;
    let (left, right) = if is_left { (own, other) } else { (other, own) };
    op.apply(left, right)
}

/// Reduces over a whole warp, or a whole tile within a row.
#[inline(always)]
fn reduce_rows<T: Pod>(span: u32, mut value: T, op: impl Operator<T>) -> T {
    let mask = LaneMask::block(lane_id(), span);
    for_block_sizes!(span.min(ROW_SIZE), |size| {
        // SAFETY: all lanes of the mask are here, and the size is in range.
        let other = map_words(value, |word| unsafe {
            arch::row_sibling(mask.0, word, size)
        });
        value = join_siblings(value, other, size, op);
    });
    if span <= ROW_SIZE {
        return value;
    }
    let row = |index| read_lane(mask, value, index * ROW_SIZE);
    (1..warp_size() / ROW_SIZE).fold(row(0), |total, index| op.apply(total, row(index)))
}

/// Scans each warp, or each tile within a row, of which `mask` has the first lanes.
#[inline(always)]
fn scan_rows<T: Pod, O: Operator<T>>(mask: LaneMask, span: u32, mut value: T, op: O) -> T {
    let (lane, width) = (lane_id(), span.min(ROW_SIZE));
    for_block_sizes!(width, |delta| {
        // SAFETY: all lanes of the mask are here, and the distance is in range.
        let before = map_words(value, |word| unsafe {
            arch::row_shift_up(mask.0, word, delta)
        });
        if lane & (width - 1) >= delta {
            value = op.apply(before, value);
            // This stays one predicated instruction, which LLVM would make a choice and an operation.
            if O::ON_WORDS.is_some() {
                value = map_words(value, arch::copy_word);
            }
        }
    });
    if span > ROW_SIZE {
        for row in 1..warp_size() / ROW_SIZE {
            let before = read_lane(mask, value, row * ROW_SIZE - 1);
            if lane / ROW_SIZE == row {
                value = op.apply(before, value);
            }
        }
    }
    value
}

#[inline(always)]
fn read_lane<T: Pod>(mask: LaneMask, value: T, lane: u32) -> T {
    // SAFETY: both callers have all lanes of the mask here, and pass them the same lane.
    map_words(value, |word| unsafe { arch::read_lane(mask.0, word, lane) })
}
