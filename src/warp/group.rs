//! Groups of lanes, and their shuffles and votes.

use super::{LaneMask, words::map_words};
use crate::arch;
use crate::mapping::{lane_id, lane_of};
use bytemuck::Pod;
use core::marker::PhantomData;

/// Some lanes of a warp, this one among them.
///
/// Every member must make the same calls on its group, in the same order.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    pub(super) mask: LaneMask,
    not_send: PhantomData<*const ()>,
}

impl Group {
    /// The group of these lanes.
    ///
    /// # Safety
    /// `mask` holds this lane, and each of its lanes makes a group of the same mask.
    #[inline(always)]
    pub unsafe fn new(mask: LaneMask) -> Self {
        Self {
            mask,
            not_send: PhantomData,
        }
    }

    /// The lanes that happen to execute this call together. On NVIDIA that can be fewer than
    /// took the same branch.
    #[inline(always)]
    pub fn here() -> Self {
        // SAFETY: the hardware gives each of these lanes the same mask.
        unsafe { Self::new(LaneMask(arch::active_lanes())) }
    }

    /// The members.
    #[inline(always)]
    pub fn mask(self) -> LaneMask {
        self.mask
    }

    /// The number of members.
    #[inline(always)]
    pub fn size(self) -> u32 {
        self.mask.len()
    }

    /// The number of members below this lane.
    #[inline(always)]
    pub fn rank(self) -> u32 {
        (self.mask & LaneMask::below(lane_id())).len()
    }

    /// The lowest member.
    #[inline(always)]
    pub fn leader(self) -> u32 {
        self.mask.0.trailing_zeros()
    }

    /// Whether this lane is the lowest member.
    #[inline(always)]
    pub fn is_leader(self) -> bool {
        lane_id() == self.leader()
    }

    /// Waits for all members, and makes their writes visible to each other.
    #[inline(always)]
    pub fn sync(self) {
        // SAFETY: all members make this call.
        unsafe { arch::sync_lanes(self.mask.0) }
    }

    /// The members whose predicate is true.
    #[inline(always)]
    pub fn ballot(self, predicate: bool) -> LaneMask {
        // SAFETY: all members make this call.
        LaneMask(unsafe { arch::ballot(self.mask.0, predicate) })
    }

    /// Whether the predicate is true for some member.
    #[inline(always)]
    pub fn any(self, predicate: bool) -> bool {
        !self.ballot(predicate).is_empty()
    }

    /// Whether the predicate is true for every member.
    #[inline(always)]
    pub fn all(self, predicate: bool) -> bool {
        !self.any(!predicate)
    }

    /// The value of `lane`, or `None` if that is no member.
    #[inline(always)]
    pub fn shuffle<T: Pod>(self, value: T, lane: u32) -> Option<T> {
        let fetched = self.fetch(value, lane_of(lane));
        self.mask.contains(lane).then_some(fetched)
    }

    /// The value of the lane `delta` below this one, if that is a member.
    #[inline(always)]
    pub fn shuffle_up<T: Pod>(self, value: T, delta: u32) -> Option<T> {
        self.shuffle(value, lane_id().checked_sub(delta).unwrap_or(u32::MAX))
    }

    /// The value of the lane `delta` above this one, if that is a member.
    #[inline(always)]
    pub fn shuffle_down<T: Pod>(self, value: T, delta: u32) -> Option<T> {
        let fetched = self.fetch_down(value, delta);
        self.mask
            .contains(lane_id().saturating_add(delta))
            .then_some(fetched)
    }

    /// The value of the lane `delta` above this one, if that is in the same run of `width` lanes,
    /// and otherwise this lane's own. It is arbitrary if that lane is no member.
    #[cfg(feature = "openmp")]
    #[inline(always)]
    pub(crate) fn shuffle_down_within<T: Pod>(self, value: T, delta: u32, width: u32) -> T {
        let room = width.min(crate::mapping::warp_size()) - (lane_id() & width.wrapping_sub(1));
        self.fetch_down(value, if delta < room { delta } else { 0 })
    }

    /// The value of the lane whose number differs from this one's in the bits `flip`, if that is
    /// a member.
    #[inline(always)]
    pub fn shuffle_xor<T: Pod>(self, value: T, flip: u32) -> Option<T> {
        self.shuffle(value, lane_id() ^ flip)
    }

    /// The leader's value.
    #[inline(always)]
    pub fn broadcast<T: Pod>(self, value: T) -> T {
        self.fetch(value, self.leader())
    }

    /// The members whose value has the same bits as this lane's.
    #[inline(always)]
    pub fn match_any<T: Pod>(self, value: T) -> LaneMask {
        let mut same = self.mask;
        map_words(value, |word| {
            // SAFETY: all members make this call.
            let matched = unsafe { arch::match_any(self.mask.0, word) };
            same = same & matched.map_or_else(|| self.match_by_ballots(word), LaneMask);
            word
        });
        same
    }

    /// Whether all members' values have the same bits.
    #[inline(always)]
    pub fn match_all<T: Pod>(self, value: T) -> bool {
        let mut same = true;
        map_words(value, |word| {
            same &= self.broadcast(word) == word;
            word
        });
        self.all(same)
    }

    /// The group of the members whose predicate is the same as this lane's.
    #[inline(always)]
    pub fn partition(self, predicate: bool) -> Self {
        let yes = self.ballot(predicate);
        Self {
            mask: if predicate { yes } else { self.mask - yes },
            ..self
        }
    }

    /// The group of the members whose key is the same as this lane's.
    #[inline(always)]
    pub fn partition_by<T: Pod>(self, key: T) -> Self {
        Self {
            mask: self.match_any(key),
            ..self
        }
    }

    /// The value of `lane`, which is arbitrary if that is no member.
    #[inline(always)]
    pub(crate) fn fetch<T: Pod>(self, value: T, lane: u32) -> T {
        // SAFETY: all members make this call.
        map_words(value, |word| unsafe {
            arch::shuffle(self.mask.0, word, lane)
        })
    }

    /// The value of the lane `delta` above this one, which is arbitrary if that is no member.
    #[inline(always)]
    pub(crate) fn fetch_down<T: Pod>(self, value: T, delta: u32) -> T {
        // SAFETY: all members make this call.
        map_words(value, |word| unsafe {
            arch::shuffle_down(self.mask.0, word, delta)
        })
    }

    /// Takes one round for each distinct word. All members stay in the loop until it ends.
    #[inline]
    fn match_by_ballots(self, word: u32) -> LaneMask {
        let (mut unmatched, mut mine) = (self.mask, LaneMask::EMPTY);
        while let Some(lane) = unmatched.first() {
            let is_same = self.fetch(word, lane) == word;
            let same = self.ballot(is_same);
            if is_same {
                mine = same;
            }
            unmatched = unmatched - same;
        }
        mine
    }
}
