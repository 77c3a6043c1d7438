//! Sets of lanes.

use crate::arch::LaneBits;
use crate::mapping::warp_size;
use core::ops::{BitAnd, BitOr, Sub};

/// A set of lanes of one warp, however wide the warp is.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct LaneMask(pub(super) LaneBits);

impl LaneMask {
    /// No lanes.
    pub const EMPTY: Self = Self(0);

    /// Every lane of a warp.
    #[inline(always)]
    pub fn full() -> Self {
        Self(LaneBits::MAX >> (LaneBits::BITS - warp_size()))
    }

    /// The lanes below `end`, which may be past the last lane.
    #[inline(always)]
    pub fn below(end: u32) -> Self {
        Self(Self::full().0 & !LaneBits::MAX.unbounded_shl(end))
    }

    /// Only `lane`, or nothing if a warp has no such lane.
    #[inline(always)]
    pub fn only(lane: u32) -> Self {
        Self(Self::full().0 & (1 as LaneBits).unbounded_shl(lane))
    }

    /// The lanes whose bits are set. Bits past the last lane are ignored.
    #[inline(always)]
    pub fn from_bits(bits: u64) -> Self {
        Self(Self::full().0 & bits as LaneBits)
    }

    /// One bit per lane, with lane 0 lowest.
    #[inline(always)]
    #[allow(
        clippy::useless_conversion,
        reason = "the width differs between vendors"
    )]
    pub fn bits(self) -> u64 {
        self.0.into()
    }

    /// The number of lanes.
    #[inline(always)]
    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// Whether it has no lanes.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether `lane` is in it.
    #[inline(always)]
    pub fn contains(self, lane: u32) -> bool {
        self.0.unbounded_shr(lane) & 1 != 0
    }

    /// The lowest lane.
    #[inline(always)]
    pub fn first(self) -> Option<u32> {
        (!self.is_empty()).then_some(self.0.trailing_zeros())
    }

    /// The highest lane.
    #[inline(always)]
    pub fn last(self) -> Option<u32> {
        self.0.checked_ilog2()
    }

    /// The highest lane, or `u32::MAX` if there is none, as one instruction gives it.
    #[inline(always)]
    pub(super) fn highest(self) -> u32 {
        (LaneBits::BITS - 1).wrapping_sub(self.0.leading_zeros())
    }

    /// The lane that has `rank` others below it.
    #[inline(always)]
    pub fn nth(self, rank: u32) -> Option<u32> {
        let mut lane = 0;
        for bit in (0..warp_size().ilog2()).rev() {
            if (self & Self::below(lane | 1 << bit)).len() <= rank {
                lane |= 1 << bit;
            }
        }
        (rank < self.len()).then_some(lane)
    }

    /// The block that holds `lane`, when the warp is cut into blocks of `size`, a power of two.
    #[inline(always)]
    pub(super) fn block(lane: u32, size: u32) -> Self {
        if size >= warp_size() {
            return Self::full();
        }
        Self(
            Self::below(size)
                .0
                .wrapping_shl(lane & !size.wrapping_sub(1)),
        )
    }
}

impl BitAnd for LaneMask {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for LaneMask {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for LaneMask {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
