//! The team's queue: a ring of words in shared memory.
//!
//! A word names a task and how many runs of it are left, and a run is claimed by swapping the word.
//! So idle warps can take batches from the front while a waiting thread picks its own tasks from
//! the back. The front moves on over words that have no runs left.

use crate::arch::{self, INDEPENDENT_LANES};
use crate::mapping::{lane_of, thread_rank, warp_id, warp_of};
use crate::memory::heap;
use crate::shared;
use crate::sync::{Atomic, Ordering::*, scope::Team};
use crate::warp::{Group, LaneMask};
use core::ptr::NonNull;

const CAPACITY: u32 = 256;
/// The most runs that one entry can stand for.
pub const MAX_RUNS: u32 = (1 << 11) - 1;

/// Bits 0 to 10: runs left. 11 to 20: the thread that queued it. 21 to 23: the lap of the ring.
/// 24 to 37: a hash of the task's code. 38 to 63: the heap's number for the task.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct Entry(u64);

/// One run of a task, which the claiming thread must carry out.
#[derive(Clone, Copy)]
pub struct Claim {
    pub task: *mut u8,
    /// Which run it is, from 0.
    pub run: u32,
}

/// A zeroed word belongs to the lap before the first.
#[inline(always)]
fn lap_of(position: u32) -> u64 {
    ((position / CAPACITY + 1) % 8).into()
}

impl Entry {
    #[inline(always)]
    fn new(task: NonNull<u8>, code: usize, runs: u32, position: u32) -> Self {
        let hash = (code as u32).wrapping_mul(0x9e37_79b9) >> 18;
        Self(
            u64::from(heap::number_of(task)) << 38
                | u64::from(hash) << 24
                | lap_of(position) << 21
                | u64::from(thread_rank() << 11 | runs),
        )
    }

    /// The runs that are left, unless the word for this position has not been written yet.
    #[inline(always)]
    fn runs_at(self, position: u32) -> Option<u32> {
        (self.0 >> 21 & 7 == lap_of(position)).then_some(self.0 as u32 & MAX_RUNS)
    }

    #[inline(always)]
    fn owner(self) -> u32 {
        self.0 as u32 >> 11 & 0x3ff
    }

    #[inline(always)]
    fn code(self) -> u64 {
        self.0 >> 24 & 0x3fff
    }

    /// The claim of the run that comes `skipped` after the entry's next.
    #[inline(always)]
    fn claim(self, skipped: u32) -> Claim {
        Claim {
            task: heap::numbered((self.0 >> 38) as u32),
            run: (self.0 as u32 & MAX_RUNS) - 1 - skipped,
        }
    }

    #[inline(always)]
    fn try_take(self, position: u32, runs: u32) -> bool {
        slot(position)
            .compare_exchange(self.0, self.0 - u64::from(runs), Acquire)
            .is_ok()
    }

    /// Claims a run, unless others take them all first.
    #[inline(always)]
    fn take_one(mut self, position: u32) -> Option<Claim> {
        while self.runs_at(position)? != 0 {
            if self.try_take(position, 1) {
                return Some(self.claim(0));
            }
            self = Self(slot(position).load(Relaxed));
        }
        None
    }
}

#[inline(always)]
fn slot(position: u32) -> &'static Atomic<u64, Team> {
    // SAFETY: the index is in range, and after `prepare` all access is atomic.
    unsafe {
        Atomic::from_ptr(
            shared!([u64; CAPACITY as usize])
                .cast::<u64>()
                .add((position % CAPACITY) as usize),
        )
    }
}

#[inline(always)]
fn front() -> &'static Atomic<u32, Team> {
    // SAFETY: after `prepare`, all access is atomic.
    unsafe { Atomic::from_ptr(shared!(u32)) }
}

#[inline(always)]
fn back() -> &'static Atomic<u32, Team> {
    // SAFETY: after `prepare`, all access is atomic.
    unsafe { Atomic::from_ptr(shared!(u32)) }
}

/// The words that can still be written.
#[inline(always)]
fn room() -> &'static Atomic<i32, Team> {
    // SAFETY: after `prepare`, all access is atomic.
    unsafe { Atomic::from_ptr(shared!(i32)) }
}

/// # Safety
/// As for [`super::prepare`].
#[inline(always)]
pub(super) unsafe fn prepare(rank: u32, threads: u32) {
    // SAFETY: each word has one writer.
    unsafe {
        let mut position = rank;
        while position < CAPACITY {
            slot(position).as_ptr().write(0);
            position += threads;
        }
        if rank == 0 {
            front().as_ptr().write(0);
            back().as_ptr().write(0);
            room().as_ptr().write(CAPACITY as i32);
        }
    }
}

/// Marks the present: all that this thread queues from now on comes at or after it.
#[inline(always)]
pub fn now() -> u32 {
    back().load(Relaxed)
}

/// Queues up to [`MAX_RUNS`] runs of a task on the heap, unless the queue is full. Tasks with the
/// same `code` are run together.
#[inline(always)]
pub fn push(task: NonNull<u8>, code: usize, runs: u32) -> bool {
    // UNTESTED(Acquire): it orders only atomics: a word's last use, and its next.
    let has_room = room().fetch_sub(1, Acquire) > 0;
    if has_room {
        let position = back().fetch_add(1, Relaxed);
        slot(position).store(Entry::new(task, code, runs, position).0, Release);
    } else {
        room().fetch_add(1, Relaxed);
    }
    has_room
}

/// Moves the front over words that have no runs left, unless another thread already has.
#[inline(always)]
fn advance(start: u32, words: u32) {
    if words != 0
        && front()
            .compare_exchange(start, start.wrapping_add(words), Relaxed)
            .is_ok()
    {
        // UNTESTED(Release): as in `push`.
        room().fetch_add(words as i32, Release);
    }
}

/// Claims the oldest tasks for the lanes that are here. All that get one get the same code, so
/// none holds a task while it waits for the others to run theirs.
#[inline(always)]
pub fn take_batch() -> Option<Claim> {
    let lanes = Group::here();
    let [start, end] = lanes.broadcast([front().load(Relaxed), now()]);
    if start == end {
        return None;
    }
    let position = start.wrapping_add(lanes.rank());
    let entry = Entry(slot(position).load(Relaxed));
    let mut runs = entry.runs_at(position);
    let mut claim = None;
    if let Some(first_lane) = lanes.ballot(runs.is_some_and(|runs| runs != 0)).first() {
        let (first, first_runs) = (
            lanes.fetch(entry, first_lane),
            lanes.fetch(runs.unwrap_or(0), first_lane),
        );
        let wanted = if first_runs > 1 {
            if crate::mapping::lane_id() == first_lane {
                first_runs.min(lanes.size())
            } else {
                0
            }
        } else {
            (runs == Some(1) && entry.code() == first.code()).into()
        };
        let taken = if wanted != 0 && entry.try_take(position, wanted) {
            wanted
        } else {
            0
        };
        runs = runs.map(|runs| runs - taken);
        claim = if first_runs > 1 {
            (lanes.rank() < lanes.fetch(taken, first_lane)).then(|| first.claim(lanes.rank()))
        } else {
            (taken != 0).then(|| entry.claim(0))
        };
    }
    let unspent = lanes.ballot(runs != Some(0));
    let spent = (lanes.mask() & LaneMask::below(unspent.first().unwrap_or(u32::MAX))).len();
    // What one lane has acquired, it passes on to all.
    // UNTESTED(Barrier): `together` does so too. This also orders the lanes' atomics ahead of the
    // release in `advance`.
    lanes.sync();
    if lanes.is_leader() {
        advance(start, spent);
    }
    claim
}

/// Waits while another lane of this warp makes tasks that other warps keep up with. A warp runs one
/// branch at a time, so lanes that took those would hold up the supply for all.
#[inline(always)]
pub fn let_own_warp_fill() {
    /// Longer than a lane takes to make a task.
    const PATIENCE: u32 = 200;
    let (here, mut end) = (Group::here().mask(), now());
    let is_from_sibling = |position| {
        let entry = Entry(slot(position).load(Relaxed));
        warp_of(entry.owner()) == warp_id()
            && !here.contains(lane_of(entry.owner()))
            && entry.runs_at(position).is_some_and(|runs| runs <= 1)
    };
    while INDEPENDENT_LANES
        && room().load(Relaxed) > CAPACITY as i32 / 2
        && is_from_sibling(end.wrapping_sub(1))
    {
        arch::pause_for(PATIENCE);
        if core::mem::replace(&mut end, now()) == end {
            break;
        }
    }
}

/// Claims the newest task that this thread has queued [since](now) some moment, which it moves on
/// if there is none.
#[inline(always)]
pub fn take_own(since: &mut u32) -> Option<Claim> {
    let (start, end) = (front().load(Relaxed), now());
    let candidates = end
        .wrapping_sub(start)
        .min(end.wrapping_sub(*since))
        .min(CAPACITY);
    let claim = (1..candidates + 1).find_map(|age| {
        let position = end.wrapping_sub(age);
        let entry = Entry(slot(position).load(Relaxed));
        let is_own =
            entry.owner() == thread_rank() && entry.runs_at(position).is_some_and(|runs| runs != 0);
        is_own.then(|| entry.take_one(position))?
    });
    if claim.is_none() {
        *since = end;
    }
    // There may be no idle warp to move the front on.
    let mut next = start;
    while Entry(slot(next).load(Relaxed)).runs_at(next) == Some(0) {
        next = next.wrapping_add(1);
    }
    advance(start, next.wrapping_sub(start));
    claim
}
