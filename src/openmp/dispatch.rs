//! Loops whose chunks the runtime hands out one by one: dynamic, guided, runtime and ordered.
//!
//! Each loop has a record in a small ring, so threads can pass `nowait` loops without a barrier.
//! The first to come fills the record in, and the last to leave frees it. The lanes of a warp take
//! their chunks with one atomic.

use super::partition::{Index, Iterations, Sharer};
use super::region::{self, thread};
use super::{cancel, composite, doacross, escaping, messages, settings};
use crate::arch::{self, INDEPENDENT_LANES};
use crate::sync::{Atomic, Ordering::*, scope::Team};
use crate::warp::Group;
use crate::{op, shared};
use core::cell::UnsafeCell;

/// How many loops the fastest thread can be ahead of the slowest.
const RING: u8 = 8;
/// Chunks are merged to stay below this, so that the counter has room to run past the end.
const MAX_CHUNKS: u64 = 1 << 31;

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Kind {
    Static,
    Dynamic,
    Guided,
}

#[derive(Clone, Copy)]
pub struct Schedule {
    pub kind: Kind,
    /// 0 asks for the default: equal blocks if static, and otherwise 1.
    pub chunk: u64,
    pub is_ordered: bool,
}

impl Schedule {
    /// What `schedule(runtime)` stands for.
    #[inline(always)]
    pub fn from_settings(is_ordered: bool) -> Self {
        let (kind, chunk) = settings::get().schedule();
        let kind = match kind {
            settings::DYNAMIC => Kind::Dynamic,
            settings::GUIDED => Kind::Guided,
            _ => Kind::Static,
        };
        Self {
            kind,
            chunk: chunk as u64,
            is_ordered,
        }
    }
}

/// What a thread gets to run. It may be empty.
pub struct Chunk<T> {
    pub first: T,
    pub last: T,
    pub is_last: bool,
}

#[derive(Clone, Copy)]
struct Loop {
    first: u64,
    last: u64,
    /// Iterations in each chunk, or 0 for one block each.
    chunk: u64,
    chunks: u32,
    kind: Kind,
    /// Whether its iterations wait for earlier ones.
    is_ordered: bool,
}

struct Record {
    /// Twice the lap of the ring that it is in, plus 1 once it is filled in.
    stage: Atomic<u32, Team>,
    arrived: Atomic<u32, Team>,
    left: Atomic<u32, Team>,
    chunks_taken: Atomic<u32, Team>,
    /// The iteration that may enter `ordered`.
    turn: Atomic<u32, Team>,
    shape: UnsafeCell<Loop>,
}

team_state! {
    /// The loops that a thread has finished in this region, wrapping.
    loops_done: [u8];
    /// The chunks that it has taken from a static schedule.
    rounds: [u32];
    /// The iteration of an ordered loop that it is in, counted from the loop's first.
    iteration: [u32];
    /// In a one-thread region, the iterations of a loop from its start until its one chunk.
    lone_trips: [u64];
    /// Where that loop starts. Only a team's chunk does not start at 0, and one thread runs that.
    lone_first: u64;
}

#[inline(always)]
fn record_at(index: u32) -> &'static Record {
    // SAFETY: the index is in range, and the record's atomics guard its shape.
    unsafe {
        &*shared!([Record; RING as usize])
            .cast::<Record>()
            .add(index as usize % RING as usize)
    }
}

#[inline(always)]
fn record() -> &'static Record {
    record_at(loops_done().mine().get().into())
}

/// Empties the ring. One thread makes this call, and a barrier follows.
#[inline(always)]
pub(super) fn init_region() {
    for index in 0..RING.into() {
        let record = record_at(index);
        // SAFETY: no thread is in a loop. LLVM would not delete an unused atomic store.
        unsafe {
            record.stage.as_ptr().write(0);
            record.arrived.as_ptr().write(0);
            record.left.as_ptr().write(0);
        }
    }
}

/// Starts afresh after a cancelled loop, which threads leave without calling [`end`]. One thread
/// makes this call while all are at the barrier.
#[inline(always)]
pub(super) fn forget_loops() {
    init_region();
    (0..region::thread_count()).for_each(|thread| loops_done().of(thread).set(0));
}

#[inline(always)]
pub(super) fn init_team() {
    lone_first().set(0);
}

#[inline(always)]
pub(super) fn init_thread() {
    loops_done().mine().set(0);
}

/// Starts a loop, which has at least one iteration.
#[inline(always)]
pub fn begin<T: Index>(iterations: Iterations<T>, schedule: Schedule) {
    let Iterations { first, last, .. } = composite::own_chunk(iterations).unwrap_or(iterations);
    if region::members().is_none() {
        if !first.is_zero() {
            lone_first().set(first.as_());
        }
        return lone_trips().mine().set(last.as_() - first.as_() + 1);
    }
    if schedule.is_ordered && (last - first).as_() >= u32::MAX.into() {
        messages::stop(c"an ordered loop has more than 2^32 - 1 iterations");
    }
    rounds().mine().set(0);
    let (record, lap) = (record(), u32::from(loops_done().mine().get() / RING));
    let lanes = Group::here().partition_by(loops_done().mine().get());
    if lanes.is_leader() {
        wait_until(|| record.stage.load(Acquire) / 2 == lap);
        if !cancel::is_region_cancelled() && record.arrived.fetch_add(1, Relaxed) == 0 {
            // SAFETY: the first to arrive has the record to itself until it says otherwise.
            unsafe {
                record
                    .shape
                    .get()
                    .write(Loop::new(first.as_(), last.as_(), schedule))
            };
            record.chunks_taken.store(0, Relaxed);
            record.turn.store(0, Relaxed);
            record.stage.store(2 * lap + 1, Release);
        }
        arch::reconverge();
        wait_until(|| record.stage.load(Acquire) % 2 == 1);
    }
    lanes.sync();
}

#[inline(always)]
pub(super) fn wait_until(is_ready: impl Fn() -> bool) {
    // Threads that have left a cancelled region will not do their part.
    while !is_ready() && !cancel::is_region_cancelled() {
        arch::pause();
    }
}

impl Loop {
    #[inline(always)]
    fn new(first: u64, last: u64, schedule: Schedule) -> Self {
        let (kind, span) = (schedule.kind, last - first);
        let is_ordered = schedule.is_ordered || doacross::is_running();
        if kind == Kind::Static && schedule.chunk == 0 {
            let chunks = span.min((region::thread_count() - 1).into()) as u32 + 1;
            return Self {
                first,
                last,
                chunk: 0,
                chunks,
                kind,
                is_ordered,
            };
        }
        let chunk = schedule.chunk.max(1);
        let chunk = chunk.saturating_mul(span / chunk / MAX_CHUNKS + 1).max(1);
        Self {
            first,
            last,
            chunk,
            chunks: (span / chunk) as u32 + 1,
            kind,
            is_ordered,
        }
    }

    /// The iterations of `count` chunks from `index` on, of which the first exists.
    #[inline(always)]
    fn chunks_from<T: Index>(&self, index: u32, count: u32) -> Chunk<T> {
        let (first, last, chunk) = (
            T::truncate(self.first),
            T::truncate(self.last),
            T::truncate(self.chunk),
        );
        if self.chunk == 0 {
            let share = Iterations {
                first,
                last,
                max: last,
            }
            .block(Sharer::thread());
            return Chunk {
                first: share.first,
                last: share.last,
                is_last: share.has_last_iteration,
            };
        }
        let is_last = count >= self.chunks - index;
        let first = first + chunk * index.into();
        Chunk {
            first,
            last: if is_last {
                last
            } else {
                first + chunk * count.into() - T::one()
            },
            is_last,
        }
    }
}

/// This thread's next chunk, or `None` once the loop has no more for it.
#[inline(always)]
pub fn next<T: Index>() -> Option<Chunk<T>> {
    if region::members().is_none() {
        return lone_chunk();
    }
    // A cancelled loop does not stop it: this thread may still be in an earlier one with `nowait`.
    if cancel::is_region_cancelled() {
        return None;
    }
    let record = record();
    // SAFETY: the shape does not change until this thread has left.
    let shape = unsafe { &*record.shape.get() };
    let mut lanes = Group::here().partition_by(loops_done().mine().get());
    let own_static_chunk = rounds()
        .mine()
        .get()
        .saturating_mul(region::thread_count())
        .saturating_add(thread());

    if !INDEPENDENT_LANES && shape.is_ordered {
        // Lockstep lanes cannot wait for each other, so only the earliest gets work each time.
        let is_earliest = own_static_chunk == lanes.reduce(own_static_chunk, op::Min);
        lanes = lanes.partition(is_earliest);
        if !is_earliest {
            return Some(Chunk {
                first: T::one(),
                last: T::zero(),
                is_last: false,
            });
        }
    }

    let (index, count) = if shape.kind == Kind::Static {
        rounds().mine().set(rounds().mine().get() + 1);
        (own_static_chunk, 1)
    } else {
        take(record, shape, lanes)
    };
    let chunk = (index < shape.chunks).then(|| shape.chunks_from::<T>(index, count))?;
    iteration()
        .mine()
        .set((chunk.first.as_() - shape.first) as u32);
    if chunk.is_last {
        escaping::note_last_iteration();
    }
    Some(chunk)
}

#[inline(always)]
fn lone_chunk<T: Index>() -> Option<Chunk<T>> {
    let span = lone_trips().mine().get().checked_sub(1)?;
    lone_trips().mine().set(0);
    let first = lone_first().get();
    if first != 0 {
        init_team();
    }
    Some(Chunk {
        first: T::truncate(first),
        last: T::truncate(first + span),
        is_last: true,
    })
}

/// Takes chunks for each lane from the counter. Returns this lane's first, and how many it has.
#[inline(always)]
fn take(record: &Record, shape: &Loop, lanes: Group) -> (u32, u32) {
    let mut taken = [0, 1];
    if lanes.is_leader() {
        if shape.kind == Kind::Guided {
            let remaining = shape
                .chunks
                .saturating_sub(record.chunks_taken.load(Relaxed));
            taken[1] = (remaining / (2 * region::thread_count()).max(1)).max(1);
        }
        taken[0] = record
            .chunks_taken
            .fetch_add(taken[1] * lanes.size(), Relaxed);
    }
    let [first, count] = lanes.broadcast(taken);
    (first + count * lanes.rank(), count)
}

/// Ends this thread's part in the loop.
#[inline(always)]
pub fn end() {
    let Some(members) = region::members() else {
        return;
    };
    let (record, done) = (record(), loops_done().mine().get());
    let lanes = Group::here().partition_by(done);
    lanes.sync();
    if lanes.is_leader()
        && record.left.fetch_add(lanes.size(), AcqRel) + lanes.size() == members.size()
    {
        record.arrived.store(0, Relaxed);
        record.left.store(0, Relaxed);
        record
            .stage
            .store(2 * u32::from(done.wrapping_add(RING) / RING), Release);
    }
    loops_done().mine().set(done.wrapping_add(1));
}

/// Waits until all earlier iterations have left `ordered`, or ended without it.
#[inline(always)]
pub fn enter_ordered() {
    if region::members().is_some() {
        wait_until(|| record().turn.load(Acquire) >= iteration().mine().get());
    }
}

/// Lets the next iteration into `ordered`.
#[inline(always)]
pub fn leave_ordered() {
    if region::members().is_some() {
        record().turn.store(iteration().mine().get() + 1, Release);
        arch::keep_before_barrier();
    }
}

/// Ends an iteration of an ordered loop, and takes its turn if it has not.
#[inline(always)]
pub fn end_iteration() {
    if region::members().is_some() {
        enter_ordered();
        let mine = iteration().mine().get();
        if record().turn.load(Relaxed) == mine {
            leave_ordered();
        }
        iteration().mine().set(mine + 1);
    }
}
