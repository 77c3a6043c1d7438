//! Loops whose chunks the runtime hands out one by one: dynamic, guided, runtime and ordered.
//!
//! Each loop has a record in a small ring, so threads can pass `nowait` loops without a barrier.
//! Each thread fills the record in, with the same values, so none waits for another to, and LLVM can
//! keep them in registers. The last to leave clears it. The lanes of a warp take their chunks with
//! one atomic.

use super::partition::{Index, Iterations, Sharer};
use super::region::{self, thread};
use super::{cancel, composite, doacross, escaping, messages, settings};
use crate::arch::{self, INDEPENDENT_LANES};
use crate::sync::{Agreed, Atomic, Ordering::*, scope::Team};
use crate::warp::Group;
use crate::{op, shared};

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

/// What changes while a loop runs. It starts as zeroes.
#[repr(C, align(16))]
struct Progress {
    /// The lap of the ring that the record is free for, or used in.
    lap: Atomic<u32, Team>,
    left: Atomic<u32, Team>,
    chunks_taken: Atomic<u32, Team>,
    /// The iteration that may enter `ordered`.
    turn: Atomic<u32, Team>,
}

static_assertions::assert_eq_size!(Progress, u128);

/// A loop's progress, and the fields of its [`Loop`].
struct Record {
    progress: Progress,
    first: Agreed<u64>,
    last: Agreed<u64>,
    chunk: Agreed<u64>,
    chunks: Agreed<u32>,
    /// Twice the kind, plus 1 if it is ordered.
    manner: Agreed<u32>,
}

impl Record {
    #[inline(always)]
    fn fill_in(&self, shape: Loop) {
        self.first.set(shape.first);
        self.last.set(shape.last);
        self.chunk.set(shape.chunk);
        self.chunks.set(shape.chunks);
        let manner = 2 * shape.kind as u32 + u32::from(shape.is_ordered);
        self.manner.set(manner);
        if shape.kind != Kind::Dynamic || shape.is_ordered {
            has_other_manners().agreed().set(1);
        }
    }

    #[inline(always)]
    fn shape(&self) -> Loop {
        let (kind, is_ordered) = if has_other_manners().agreed().get() == 0 {
            (Kind::Dynamic, false)
        } else {
            let manner = self.manner.get();
            let kind = match manner / 2 {
                kind if kind == Kind::Static as u32 => Kind::Static,
                kind if kind == Kind::Guided as u32 => Kind::Guided,
                _ => Kind::Dynamic,
            };
            (kind, manner % 2 == 1)
        };
        Loop {
            first: self.first.get(),
            last: self.last.get(),
            chunk: self.chunk.get(),
            chunks: self.chunks.get(),
            kind,
            is_ordered,
        }
    }
}

team_state! {
    /// Whether the team has met a loop that is ordered or not dynamic. In a kernel that has none,
    /// this folds, and their code and state go.
    has_other_manners: u32;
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
    // SAFETY: the index is in range, and all access to a record in use is atomic.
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
        let progress = &raw const record_at(index).progress;
        // SAFETY: no thread is in a loop, and the fields are cells. LLVM would not delete an unused
        // atomic store, and takes long over each store to the ring.
        unsafe { progress.cast_mut().cast::<u128>().write(0) };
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
    has_other_manners().set(0);
    lone_first().set(0);
}

#[inline(always)]
pub(super) fn init_thread() {
    loops_done().mine().set(0);
}

/// The lanes here that are in the same loop as this one.
#[inline(always)]
fn lanes_in_loop() -> Group {
    Group::here_with(loops_done().mine().get().into())
}

/// Starts a loop, which has at least one iteration.
#[inline(always)]
pub fn begin<T: Index>(iterations: Iterations<T>, schedule: Schedule) {
    let done = loops_done().mine().get();
    let shape = await_record(iterations, schedule);
    arch::join_before_loop();
    // Nothing stands between these stores and the loop, so LLVM can forward them.
    if let Some(shape) = shape {
        loops_done().mine().set(done);
        record().fill_in(shape);
    }
}

/// Waits until the loop's record is free, and returns what goes there, if it needs one.
#[inline(always)]
fn await_record<T: Index>(iterations: Iterations<T>, schedule: Schedule) -> Option<Loop> {
    let Iterations { first, last, .. } = composite::own_chunk(iterations).unwrap_or(iterations);
    let Some(members) = region::members() else {
        if !first.is_zero() {
            lone_first().set(first.as_());
        }
        lone_trips().mine().set(last.as_() - first.as_() + 1);
        return None;
    };
    if schedule.is_ordered && (last - first).as_() >= u32::MAX.into() {
        messages::stop(c"an ordered loop has more than 2^32 - 1 iterations");
    }
    rounds().mine().set(0);
    let (record, lap) = (record(), u32::from(loops_done().mine().get() / RING));
    // UNTESTED(Acquire): it orders only the record's atomics.
    wait_until(|| record.progress.lap.load(Acquire) == lap);
    let shape = Loop::new(first.as_(), last.as_(), schedule, members.size());
    (!cancel::is_region_cancelled()).then_some(shape)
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
    fn new(first: u64, last: u64, schedule: Schedule, threads: u32) -> Self {
        let (kind, span) = (schedule.kind, last - first);
        let is_ordered = schedule.is_ordered || doacross::is_running();
        if kind == Kind::Static && schedule.chunk == 0 {
            let chunks = span.min((threads - 1).into()) as u32 + 1;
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
    fn chunks_from<T: Index>(&self, index: u32, count: u32, sharer: Sharer) -> Chunk<T> {
        let (first, last, chunk) = (
            T::truncate(self.first),
            T::truncate(self.last),
            T::truncate(self.chunk),
        );
        if self.kind == Kind::Static && self.chunk == 0 {
            let share = Iterations {
                first,
                last,
                max: last,
            }
            .block(sharer);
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
    let Some(members) = region::members() else {
        return lone_chunk();
    };
    let sharer = Sharer {
        number: members.rank(),
        count: members.size(),
    };
    // A cancelled loop does not stop it: this thread may still be in an earlier one with `nowait`.
    if cancel::is_region_cancelled() {
        return None;
    }
    let record = record();
    let (shape, mut lanes) = (record.shape(), lanes_in_loop());
    let own_static_chunk = rounds()
        .mine()
        .get()
        .saturating_mul(sharer.count)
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
        take(&record.progress, shape, lanes, sharer.count)
    };
    let chunk = (index < shape.chunks).then(|| shape.chunks_from::<T>(index, count, sharer))?;
    if shape.is_ordered {
        iteration()
            .mine()
            .set((chunk.first.as_() - shape.first) as u32);
    }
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
        lone_first().set(0);
    }
    Some(Chunk {
        first: T::truncate(first),
        last: T::truncate(first + span),
        is_last: true,
    })
}

/// Takes chunks for each lane from the counter. Returns this lane's first, and how many it has.
#[inline(always)]
fn take(progress: &Progress, shape: Loop, lanes: Group, threads: u32) -> (u32, u32) {
    let (mut first, mut count) = (0, 1);
    if shape.kind == Kind::Guided {
        let remaining = shape
            .chunks
            .saturating_sub(progress.chunks_taken.load(Relaxed));
        count = lanes.broadcast((remaining / (2 * threads).max(1)).max(1));
    }
    if lanes.is_leader() {
        first = progress
            .chunks_taken
            .fetch_add(count * lanes.size(), Relaxed);
    }
    (lanes.broadcast(first) + count * lanes.rank(), count)
}

/// Ends this thread's part in the loop.
#[inline(always)]
pub fn end() {
    let Some(members) = region::members() else {
        return;
    };
    let (progress, done) = (&record().progress, loops_done().mine().get());
    let lanes = lanes_in_loop();
    // UNTESTED(Barrier): with the orderings below, it orders only the record's atomics.
    lanes.sync();
    if lanes.is_leader()
        // UNTESTED(Acquire, Release): as above.
        && progress.left.fetch_add(lanes.size(), AcqRel) + lanes.size() == members.size()
    {
        progress.left.store(0, Relaxed);
        progress.chunks_taken.store(0, Relaxed);
        progress.turn.store(0, Relaxed);
        progress
            .lap
            // UNTESTED(Release): as above.
            .store((done.wrapping_add(RING) / RING).into(), Release);
    }
    loops_done().mine().set(done.wrapping_add(1));
}

/// Waits until all earlier iterations have left `ordered`, or ended without it.
#[inline(always)]
pub fn enter_ordered() {
    if region::members().is_some() {
        wait_until(|| record().progress.turn.load(Acquire) >= iteration().mine().get());
    }
}

/// Lets the next iteration into `ordered`.
#[inline(always)]
pub fn leave_ordered() {
    if region::members().is_some() {
        record()
            .progress
            .turn
            .store(iteration().mine().get() + 1, Release);
        arch::keep_before_barrier();
    }
}

/// Ends an iteration of an ordered loop, and takes its turn if it has not.
#[inline(always)]
pub fn end_iteration() {
    if region::members().is_some() {
        enter_ordered();
        let mine = iteration().mine().get();
        if record().progress.turn.load(Relaxed) == mine {
            leave_ordered();
        }
        iteration().mine().set(mine + 1);
    }
}
