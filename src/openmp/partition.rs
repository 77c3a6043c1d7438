//! Static schedules: who runs which iterations, with no communication.
//!
//! Compilers count every loop upwards in steps of 1, from 0 or from the start of a team's chunk,
//! in a type that has room for the number of iterations.

use super::{composite, doacross, escaping, region};
use crate::arch;
use crate::mapping::{MAX_TEAM_SIZE, lane_of, warp_of, warps_for};
use num_traits::{AsPrimitive, PrimInt, Unsigned};

/// The unsigned form of a loop's index.
pub trait Index: PrimInt + Unsigned + AsPrimitive<u64> + From<u32> {
    /// The low bits of `wide`.
    fn truncate(wide: u64) -> Self;
}

impl Index for u32 {
    #[inline(always)]
    fn truncate(wide: u64) -> Self {
        wide as Self
    }
}

impl Index for u64 {
    #[inline(always)]
    fn truncate(wide: u64) -> Self {
        wide
    }
}

/// A loop over `first..=last`, in a type whose largest value is `max`.
#[derive(Clone, Copy)]
pub struct Iterations<T> {
    pub first: T,
    pub last: T,
    pub max: T,
}

/// A first chunk, and the step to the next. With no work, `first` is just past the loop's end.
pub struct Share<T> {
    pub first: T,
    pub last: T,
    pub stride: T,
    pub has_last_iteration: bool,
}

/// One of `count` threads or teams.
#[derive(Clone, Copy)]
pub struct Sharer {
    pub number: u32,
    pub count: u32,
}

impl Sharer {
    #[inline(always)]
    fn one_of(number: u32, count: u32) -> Self {
        // SAFETY: both callers pass a number and the count that it is from.
        unsafe { core::hint::assert_unchecked(number < count) };
        Self { number, count }
    }

    #[inline(always)]
    pub fn team() -> Self {
        Self::one_of(region::team_number(), region::team_count())
    }

    /// Gives work only to the first lane of each warp, for iterations that wait for each other.
    #[inline(always)]
    fn one_per_warp(self) -> Self {
        let count = warps_for(self.count);
        Self {
            number: if lane_of(self.number) == 0 {
                warp_of(self.number)
            } else {
                count
            },
            count,
        }
    }

    #[inline(always)]
    pub fn thread() -> Self {
        let (number, count) = region::members().map_or((0, 1), |all| (all.rank(), all.size()));
        // SAFETY: a region's threads are those of one team.
        unsafe { core::hint::assert_unchecked(count <= MAX_TEAM_SIZE) };
        Self::one_of(number, count)
    }
}

impl<T: Index> Iterations<T> {
    /// This team's share of a `distribute` loop.
    ///
    /// # Safety
    /// All threads of the serial code make this call.
    #[inline(always)]
    pub unsafe fn for_team(self, chunk: Option<T>) -> Share<T> {
        let team = Sharer::team();
        let Some(chunk) = self.workable(team, chunk) else {
            return self.in_one_round(team, chunk);
        };
        // SAFETY: the caller vouches for who is here.
        unsafe { composite::begin(chunk.as_(), self.last.as_()) };
        self.round_robin(team, chunk)
    }

    /// This thread's share of a worksharing loop.
    #[inline(always)]
    pub fn for_thread(self, chunk: Option<T>) -> Share<T> {
        let thread = Sharer::thread();
        let thread = if !arch::INDEPENDENT_LANES && doacross::is_running() {
            thread.one_per_warp()
        } else {
            thread
        };
        let share = if chunk == Some(T::one()) {
            self.one_at_a_time(thread)
        } else if let Some(own) = composite::own_chunk(self) {
            // No thread has a second chunk here, and its step must pass the extended end.
            let share = own.in_chunks(thread, chunk.map(|chunk| chunk.min(thread.count.into())));
            let share = if share.first > own.last {
                self.nothing()
            } else {
                Share {
                    last: share.last.min(own.last),
                    ..share
                }
            };
            Share {
                stride: self.last + T::one() - share.first.min(self.last),
                ..share
            }
        } else {
            self.in_chunks(thread, chunk)
        };
        if share.has_last_iteration {
            escaping::note_last_iteration();
        }
        share
    }

    #[inline(always)]
    fn one_at_a_time(self, thread: Sharer) -> Share<T> {
        if let Some(stride) = composite::take_all() {
            let first = self.first + thread.number.into();
            let has_last_iteration =
                (self.last - self.first) % T::max(stride, T::one()) == thread.number.into();
            return Share {
                first,
                last: first,
                stride,
                has_last_iteration,
            };
        }
        // In `distribute parallel for` clang takes single iterations whatever it is given, so
        // where its last step would overflow, only a shorter stride helps.
        let headroom: u64 = (self.max - self.last).as_();
        let count = headroom.min(thread.count.into()) as u32;
        self.round_robin(Sharer { count, ..thread }, T::one())
    }

    /// The chunk size, unless the compiler's step past the last chunk would overflow.
    #[inline(always)]
    fn workable(self, sharer: Sharer, chunk: Option<T>) -> Option<T> {
        chunk.filter(|chunk| {
            chunk
                .checked_mul(&sharer.count.into())
                .is_some_and(|stride| stride <= self.max - self.last)
        })
    }

    #[inline(always)]
    fn in_chunks(self, sharer: Sharer, chunk: Option<T>) -> Share<T> {
        self.workable(sharer, chunk).map_or_else(
            || self.in_one_round(sharer, chunk),
            |chunk| self.round_robin(sharer, chunk),
        )
    }

    #[inline(always)]
    fn round_robin(self, sharer: Sharer, chunk: T) -> Share<T> {
        let (number, count): (T, T) = (sharer.number.into(), sharer.count.into());
        // Both bounds stay below `last + stride`, which the callers have checked.
        let first = self.first + number.min(count) * chunk;
        let last_chunk = (self.last - self.first) / chunk.max(T::one());
        let has_last_iteration = last_chunk % count.max(T::one()) == number;
        if number < count {
            Share {
                first,
                last: first + (chunk - T::one()),
                stride: count * chunk,
                has_last_iteration,
            }
        } else {
            self.nothing()
        }
    }

    /// One chunk each, which needs no step. If those would not cover the loop, one block each.
    #[inline(always)]
    fn in_one_round(self, sharer: Sharer, chunk: Option<T>) -> Share<T> {
        let span = self.last - self.first;
        let before =
            |chunk: T, number: u32| chunk.checked_mul(&number.into()).filter(|&at| at <= span);
        let Some(chunk) = chunk.filter(|&chunk| before(chunk, sharer.count).is_none()) else {
            return self.block(sharer);
        };
        before(chunk, sharer.number).map_or(self.nothing(), |offset| {
            let first = self.first + offset;
            self.only(first, first + (chunk - T::one()).min(span - offset))
        })
    }

    /// One run of iterations each, whose lengths differ by at most 1.
    #[inline(always)]
    pub fn block(self, sharer: Sharer) -> Share<T> {
        let (number, count): (T, T) = (sharer.number.into(), sharer.count.max(1).into());
        let trips = self.last - self.first + T::one();
        let (length, longer) = (trips / count, trips % count);
        if number >= trips.min(count) {
            return self.nothing();
        }
        let first = self.first + number * length + number.min(longer);
        let last = first + length - if number < longer { T::zero() } else { T::one() };
        self.only(first, last)
    }

    #[inline(always)]
    fn only(self, first: T, last: T) -> Share<T> {
        Share {
            first,
            last,
            stride: self.last - first + T::one(),
            has_last_iteration: last == self.last,
        }
    }

    #[inline(always)]
    fn nothing(self) -> Share<T> {
        Share {
            first: self.last + T::one(),
            last: self.last,
            stride: T::one(),
            has_last_iteration: false,
        }
    }
}
