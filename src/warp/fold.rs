//! Reductions and scans over a group, in rank order and in a logarithmic number of steps.
//!
//! A full warp, and the first lanes of one, use the fixed patterns that the hardware has within a
//! row: shuffles on NVIDIA and DPP on AMD. Any other group follows links from member to member.

use super::{Group, LaneMask, words::map_words};
use crate::arch::{self, ROW_SIZE};
use crate::mapping::{lane_id, warp_size};
use crate::op::{Monoid, Operator};
use bytemuck::Pod;

impl Group {
    /// Combines all members' values. Every member gets the result.
    #[inline(always)]
    pub fn reduce<T: Pod, O: Operator<T>>(self, value: T, op: O) -> T {
        if let Some(reduction) = O::ON_WORDS {
            // SAFETY: all members make this call.
            let word = unsafe { arch::reduce(self.mask.0, bytemuck::cast(value), reduction) };
            if let Some(word) = word {
                return bytemuck::cast(word);
            }
        }
        if self.mask == LaneMask::full() {
            return reduce_warp(value, op);
        }
        let scanned = self.scan_part_of_warp(value, op);
        self.fetch(scanned, self.mask.last().unwrap_or(0))
    }

    /// Combines the values of the members up to and including this one.
    #[inline(always)]
    pub fn inclusive_scan<T: Pod>(self, value: T, op: impl Operator<T>) -> T {
        if self.mask == LaneMask::full() {
            // A constant mask spares NVIDIA's check that the lanes agree on it.
            scan_prefix(LaneMask::full(), value, op)
        } else {
            self.scan_part_of_warp(value, op)
        }
    }

    /// Combines the values of the members below this one.
    #[inline(always)]
    pub fn exclusive_scan<T: Pod>(self, value: T, op: impl Monoid<T>) -> T {
        self.previous(self.inclusive_scan(value, op))
            .unwrap_or(op.identity())
    }

    /// The value of the nearest member below this one.
    #[inline(always)]
    pub(crate) fn previous<T: Pod>(self, value: T) -> Option<T> {
        let lane = self.previous_lane();
        let fetched = self.fetch(value, lane.unwrap_or(lane_id()));
        lane.map(|_| fetched)
    }

    #[inline(always)]
    fn previous_lane(self) -> Option<u32> {
        (self.mask & LaneMask::below(lane_id())).last()
    }

    #[inline(always)]
    fn scan_part_of_warp<T: Pod>(self, mut value: T, op: impl Operator<T>) -> T {
        if self.mask.is_prefix() {
            return scan_prefix(self.mask, value, op);
        }
        // `link` is the member `distance` ranks below, or the leader if there are fewer.
        let (rank, mut link) = (self.rank(), self.previous_lane().unwrap_or(lane_id()));
        let mut distance = 1;
        while distance < self.size() {
            let before = self.fetch(value, link);
            link = self.fetch(link, link);
            if rank >= distance {
                value = op.apply(before, value);
            }
            distance *= 2;
        }
        value
    }
}

/// Reduces over the whole warp, all of which makes this call.
#[inline(always)]
fn reduce_warp<T: Pod, O: Operator<T>>(mut value: T, op: O) -> T {
    for step in 0..ROW_SIZE.ilog2() {
        let size = 1 << step;
        // SAFETY: the whole warp is here, and the size is in range.
        let other = map_words(value, |word| unsafe { arch::row_sibling(word, size) });
        let is_left = O::COMMUTATIVE || lane_id() & size == 0;
        let (left, right) = if is_left {
            (value, other)
        } else {
            (other, value)
        };
        value = op.apply(left, right);
    }
    if warp_size() == ROW_SIZE {
        return value;
    }
    let row = |index| read_lane(LaneMask::full(), value, index * ROW_SIZE);
    (1..warp_size() / ROW_SIZE).fold(row(0), |total, index| op.apply(total, row(index)))
}

/// Scans over the first lanes of the warp, all of which make this call.
#[inline(always)]
fn scan_prefix<T: Pod>(mask: LaneMask, mut value: T, op: impl Operator<T>) -> T {
    let lane = lane_id();
    for step in 0..ROW_SIZE.ilog2() {
        let delta = 1 << step;
        // SAFETY: all lanes of the mask are here, and the distance is in range.
        let before = map_words(value, |word| unsafe {
            arch::row_shift_up(mask.0, word, delta)
        });
        if lane % ROW_SIZE >= delta {
            value = op.apply(before, value);
        }
    }
    for row in 1..warp_size() / ROW_SIZE {
        let before = read_lane(mask, value, row * ROW_SIZE - 1);
        if lane / ROW_SIZE == row {
            value = op.apply(before, value);
        }
    }
    value
}

#[inline(always)]
fn read_lane<T: Pod>(mask: LaneMask, value: T, lane: u32) -> T {
    // SAFETY: both callers have all lanes of the mask here, and pass them the same lane.
    map_words(value, |word| unsafe { arch::read_lane(mask.0, word, lane) })
}
