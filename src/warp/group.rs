//! Groups of lanes, and their shuffles and votes.

use super::{LaneMask, words::map_words};
use crate::arch::{self, LaneBits};
use crate::mapping::{lane_id, lane_of, lanes_among, warp_size};
use bytemuck::Pod;
use core::marker::PhantomData;

/// Some lanes of a warp, this one among them.
///
/// Every member must make the same calls on its group, in the same order. With debug assertions, a
/// call that some member skips is a panic.
///
/// Only plain data moves between lanes, and so no reference to a lane's stack.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    pub(super) mask: LaneMask,
    /// The members lie in one aligned block of this many lanes. It is a constant after inlining.
    pub(super) span: u32,
    pub(super) kind: Kind,
    /// Whether every lane of the span is known to be a member. Where it can be, this is the same in
    /// the whole team, and `ptxas` then sees that a branch on it keeps the lanes together.
    pub(super) is_full: bool,
    pub(super) is_checked: bool,
    not_send: PhantomData<*const ()>,
}

/// What is known of a group's members. It too is a constant after inlining.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Kind {
    Any,
    /// They are the first lanes of their span.
    Prefix,
    /// They are all lanes that the warp has.
    Warp,
}

impl Group {
    /// The group of these lanes. Debug assertions do not check its calls.
    ///
    /// # Safety
    /// `mask` holds this lane, and each of its lanes makes a group of the same mask.
    #[inline(always)]
    pub unsafe fn new(mask: LaneMask) -> Self {
        Self {
            mask,
            span: warp_size(),
            kind: Kind::Any,
            is_full: mask == LaneMask::full(),
            is_checked: false,
            not_send: PhantomData,
        }
    }

    /// The group of the warp's first `count` lanes.
    ///
    /// # Safety
    /// This lane is one of them, and each of them makes that group.
    #[inline(always)]
    pub(crate) unsafe fn first_lanes(count: u32) -> Self {
        Self {
            kind: Kind::Prefix,
            // SAFETY: the caller vouches for the lanes.
            ..unsafe { Self::new(LaneMask::below(count)) }
        }
    }

    /// The group of all lanes in the warp of `rank`, in a team of `size`.
    ///
    /// # Safety
    /// Those are this thread's, and each of the lanes makes that group.
    #[inline(always)]
    pub(crate) unsafe fn whole_warp(size: u32, rank: u32) -> Self {
        let is_full = lane_of(size) == 0;
        let count = if is_full {
            warp_size()
        } else {
            lanes_among(size, rank)
        };
        Self {
            kind: Kind::Warp,
            is_full,
            // SAFETY: the caller vouches for the lanes.
            ..unsafe { Self::first_lanes(count) }
        }
    }

    /// The lanes that an instruction names. None waits for lanes that a warp lacks, and a constant
    /// spares NVIDIA's check that the lanes agree on it.
    #[inline(always)]
    pub(super) fn awaited(self) -> LaneBits {
        match self.kind {
            Kind::Warp => LaneMask::full().0,
            _ => self.mask.0,
        }
    }

    /// The same lanes, whose calls debug assertions check.
    #[inline(always)]
    pub(crate) fn checked(self) -> Self {
        Self {
            is_checked: true,
            ..self
        }
    }

    /// The same lanes, for the later steps of a call that has been checked.
    #[inline(always)]
    pub(crate) fn unchecked(self) -> Self {
        Self {
            is_checked: false,
            ..self
        }
    }

    /// The lanes that happen to execute this call together. On NVIDIA that can be fewer than
    /// took the same branch.
    #[inline(always)]
    pub fn here() -> Self {
        // SAFETY: the hardware gives each of these lanes the same mask.
        unsafe { Self::new(LaneMask(arch::active_lanes())) }.checked()
    }

    /// The lanes [here](Self::here) that pass the same key, as all usually do.
    #[cfg(feature = "openmp")]
    #[inline(always)]
    pub(crate) fn here_with(key: u32) -> Self {
        let lanes = Self::here();
        // SAFETY: the lanes that execute this together are the members, and have one leader.
        let leaders_key = || unsafe { arch::read_lane(lanes.awaited(), key, lanes.leader()) };
        // Matching takes a loop on AMD. This test spares it, and folds for a constant.
        if !arch::INDEPENDENT_LANES && lanes.all(leaders_key() == key) {
            lanes
        } else {
            lanes.partition_by(key)
        }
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
    #[track_caller]
    pub fn sync(self) {
        self.check();
        // SAFETY: all members make this call.
        unsafe { arch::sync_lanes(self.awaited()) }
    }

    /// The members whose predicate is true.
    #[inline(always)]
    #[track_caller]
    pub fn ballot(self, predicate: bool) -> LaneMask {
        self.check();
        // SAFETY: all members make this call.
        LaneMask(unsafe { arch::ballot(self.awaited(), predicate) })
    }

    /// Whether the predicate is true for some member.
    #[inline(always)]
    #[track_caller]
    pub fn any(self, predicate: bool) -> bool {
        !self.ballot(predicate).is_empty()
    }

    /// Whether the predicate is true for every member.
    #[inline(always)]
    #[track_caller]
    pub fn all(self, predicate: bool) -> bool {
        !self.any(!predicate)
    }

    /// The value of `lane`, or `None` if that is no member.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle<T: Pod>(self, value: T, lane: u32) -> Option<T> {
        self.check();
        let fetched = self.fetch(value, lane_of(lane));
        self.mask.contains(lane).then_some(fetched)
    }

    /// The value of the member of this rank, if there is one.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_rank<T: Pod>(self, value: T, rank: u32) -> Option<T> {
        let lane = if self.kind >= Kind::Prefix {
            self.leader().saturating_add(rank)
        } else {
            self.mask.nth(rank).unwrap_or(u32::MAX)
        };
        self.shuffle(value, lane)
    }

    /// The value of the lane `delta` below this one, if that is a member.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_up<T: Pod>(self, value: T, delta: u32) -> Option<T> {
        self.shuffle(value, lane_id().checked_sub(delta).unwrap_or(u32::MAX))
    }

    /// The value of the lane `delta` above this one, if that is a member.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_down<T: Pod>(self, value: T, delta: u32) -> Option<T> {
        self.check();
        let fetched = self.fetch_down(value, delta);
        self.mask
            .contains(lane_id().saturating_add(delta))
            .then_some(fetched)
    }

    /// The value of the lane `delta` above this one, if that is in the same run of `width` lanes,
    /// and otherwise this lane's own. It is arbitrary if that lane is no member.
    #[cfg(all(feature = "c", any(gpu, feature = "openmp")))]
    #[inline(always)]
    pub(crate) fn shuffle_down_within<T: Pod>(self, value: T, delta: u32, width: u32) -> T {
        let room = width.min(warp_size()) - (lane_id() & width.wrapping_sub(1));
        self.fetch_down(value, if delta < room { delta } else { 0 })
    }

    /// The value of lane `index` of this lane's run of `width` lanes, if that is a member. The
    /// index wraps round.
    #[cfg(all(feature = "c", any(gpu, feature = "openmp")))]
    #[inline(always)]
    pub(crate) fn shuffle_within<T: Pod>(self, value: T, index: u32, width: u32) -> Option<T> {
        let within = width.wrapping_sub(1);
        self.shuffle(value, lane_of(lane_id() & !within | index & within))
    }

    /// The value of the lane whose number differs from this one's in the bits `flip`, if that is
    /// a member.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_xor<T: Pod>(self, value: T, flip: u32) -> Option<T> {
        self.shuffle(value, lane_id() ^ flip)
    }

    /// The leader's value.
    #[inline(always)]
    #[track_caller]
    pub fn broadcast<T: Pod>(self, value: T) -> T {
        self.check();
        self.fetch(value, self.leader())
    }

    /// The members whose value has the same bits as this lane's.
    #[inline(always)]
    #[track_caller]
    pub fn match_any<T: Pod>(self, value: T) -> LaneMask {
        self.check();
        let mut same = self.mask;
        map_words(value, |word| {
            // SAFETY: all members make this call.
            let matched = unsafe { arch::match_any(self.awaited(), word) };
            same = same & matched.map_or_else(|| self.match_by_ballots(word), LaneMask);
            word
        });
        same
    }

    /// Whether all members' values have the same bits.
    #[inline(always)]
    #[track_caller]
    pub fn match_all<T: Pod>(self, value: T) -> bool {
        self.check();
        let mut same = true;
        map_words(value, |word| {
            same &= self.fetch(word, self.leader()) == word;
            word
        });
        self.unchecked().all(same)
    }

    /// The group of the members in this lane's tile, when the warp is cut into tiles of `WIDTH`
    /// lanes. The width is a power of two that every warp has room for:
    ///
    /// ```compile_fail,E0080
    /// # fn kernel(team: gridrt::Team<'_>) {
    /// team.warp().tile::<64>();
    /// # }
    /// # let _ = kernel as fn(_);
    /// ```
    #[inline(always)]
    pub fn tile<const WIDTH: u32>(self) -> Self {
        const {
            assert!(
                WIDTH.is_power_of_two() && WIDTH <= 32,
                "a tile has 1, 2, 4, 8, 16 or 32 lanes"
            )
        };
        Self {
            mask: self.mask & LaneMask::block(lane_id(), WIDTH),
            span: self.span.min(WIDTH),
            kind: if WIDTH < self.span {
                self.kind.min(Kind::Prefix)
            } else {
                self.kind
            },
            ..self
        }
    }

    /// The group of the members whose predicate is the same as this lane's.
    #[inline(always)]
    #[track_caller]
    pub fn partition(self, predicate: bool) -> Self {
        let yes = self.ballot(predicate);
        self.part(if predicate { yes } else { self.mask - yes })
    }

    /// The group of the members whose key is the same as this lane's.
    #[inline(always)]
    #[track_caller]
    pub fn partition_by<T: Pod>(self, key: T) -> Self {
        self.part(self.match_any(key))
    }

    #[inline(always)]
    fn part(self, mask: LaneMask) -> Self {
        Self {
            mask,
            kind: Kind::Any,
            is_full: mask == LaneMask::block(lane_id(), self.span),
            ..self
        }
    }

    /// The value of `lane`, which is arbitrary if that is no member.
    #[inline(always)]
    pub(crate) fn fetch<T: Pod>(self, value: T, lane: u32) -> T {
        // SAFETY: all members make this call.
        map_words(value, |word| unsafe {
            arch::shuffle(self.awaited(), word, lane)
        })
    }

    /// The value of the lane `delta` above this one, which is arbitrary if that is no member.
    #[inline(always)]
    pub(crate) fn fetch_down<T: Pod>(self, value: T, delta: u32) -> T {
        // SAFETY: all members make this call.
        map_words(value, |word| unsafe {
            arch::shuffle_down(self.awaited(), word, delta)
        })
    }

    /// Takes one round for each distinct word. All members stay in the loop until it ends.
    #[inline]
    fn match_by_ballots(self, word: u32) -> LaneMask {
        let (mut unmatched, mut mine) = (self.mask, LaneMask::EMPTY);
        while let Some(lane) = unmatched.first() {
            let is_same = self.fetch(word, lane) == word;
            let same = self.unchecked().ballot(is_same);
            if is_same {
                mine = same;
            }
            unmatched = unmatched - same;
        }
        mine
    }
}
