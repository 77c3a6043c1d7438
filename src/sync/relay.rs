//! Passes a contended lock on within a team.
//!
//! Taking a lock from another team costs two fences at device scope and three trips to the GPU's
//! last cache. So the threads of a team queue for it in shared memory, the first takes it for all,
//! and each hands it to the next at team scope. Only one thread of a team then polls the lock.
//!
//! A team has one queue, which serves one lock at a time. Other locks are taken directly, as are all
//! on GPUs whose lanes could not leave a queue one by one.

use super::lock::{HeldInThisWave, Lock};
use super::{Atomic, Ordering::*, fence, scope::Team};
use crate::arch::{self, INDEPENDENT_LANES};
use crate::mapping::{MAX_TEAM_SIZE, team_size, warp_size};
use crate::shared;

const TICKET_BITS: u32 = MAX_TEAM_SIZE.ilog2();
/// Other teams get their chance after this many turns.
const LONGEST_RUN: u32 = 64;

/// The threads that hold or await one lock. All zeroes has none.
#[derive(Clone, Copy)]
struct Queue {
    /// The lock's address, without the bits that its alignment clears.
    key: u64,
    /// The ticket whose turn it is.
    first: u32,
    /// The newest ticket.
    last: u32,
}

impl Queue {
    #[inline(always)]
    fn unpack(word: u64) -> Self {
        Self {
            key: word >> (2 * TICKET_BITS),
            first: (word as u32 >> TICKET_BITS) % MAX_TEAM_SIZE,
            last: word as u32 % MAX_TEAM_SIZE,
        }
    }

    /// Tickets wrap around.
    #[inline(always)]
    fn pack(self) -> u64 {
        let tickets = (self.first % MAX_TEAM_SIZE) << TICKET_BITS | (self.last % MAX_TEAM_SIZE);
        self.key << (2 * TICKET_BITS) | u64::from(tickets)
    }
}

#[inline(always)]
fn queue() -> &'static Atomic<u64, Team> {
    // SAFETY: shared memory outlives the team's threads, and all access after `prepare` is atomic.
    unsafe { Atomic::from_ptr(shared!(u64)) }
}

/// The key of the lock that the queue holds, or 0.
#[inline(always)]
fn held_key() -> &'static Atomic<u64, Team> {
    // SAFETY: as in `queue`.
    unsafe { Atomic::from_ptr(shared!(u64)) }
}

/// Whether a lock's word must say which thread has it.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Holder {
    Named,
    Anonymous,
}

/// Readies the team's queue.
///
/// # Safety
/// One thread makes this call, and a team barrier comes before another takes a lock.
#[inline(always)]
pub unsafe fn prepare() {
    if INDEPENDENT_LANES {
        // SAFETY: no other thread has access yet. LLVM would not delete unused atomic stores.
        unsafe {
            queue().as_ptr().write(0);
            held_key().as_ptr().write(0);
        }
    }
}

/// What stands for a lock in the queue, if it can have one. All stacks have the same addresses.
#[inline(always)]
fn key_of(lock: &Lock) -> Option<u64> {
    let address = core::ptr::from_ref(lock);
    let key = (address.addr() / align_of::<Lock>()) as u64;
    let fits = key.leading_zeros() >= 2 * TICKET_BITS;
    // A global's constructor has one thread, and nothing has prepared its queue.
    (INDEPENDENT_LANES && team_size() > 1 && fits && !arch::is_on_stack(address.cast()))
        .then_some(key)
}

/// Draws a ticket, unless the queue serves another lock.
#[inline(always)]
fn join(key: u64) -> Option<u32> {
    let mut word = queue().load(Relaxed);
    loop {
        let old = Queue::unpack(word);
        if word != 0 && old.key != key {
            return None;
        }
        let last = old.last + u32::from(word != 0);
        match queue().compare_exchange(word, Queue { key, last, ..old }.pack(), Relaxed) {
            Ok(_) => return Some(last),
            Err(found) => word = found,
        }
    }
}

#[inline(always)]
fn await_turn(ticket: u32) {
    loop {
        match ticket.wrapping_sub(Queue::unpack(queue().load(Relaxed)).first) % MAX_TEAM_SIZE {
            0 => return fence::<Team>(Acquire),
            ahead if ahead > warp_size() => arch::pause_for(ahead),
            _ => {}
        }
    }
}

/// Waits for the lock.
#[inline(always)]
pub fn lock(lock: &Lock, holder: Holder) -> Result<(), HeldInThisWave> {
    let queued = key_of(lock).filter(|&key| join(key).map(await_turn).is_some());
    if queued.is_some_and(|key| held_key().load(Relaxed) == key) {
        if holder == Holder::Named {
            lock.adopt();
        }
        return Ok(());
    }
    lock.lock()?;
    if let Some(key) = queued {
        held_key().store(key, Relaxed);
    }
    Ok(())
}

/// Gives up a lock that this thread holds, however it took it.
#[inline(always)]
pub fn unlock(lock: &Lock, holder: Holder) {
    if key_of(lock).is_some_and(|key| held_key().load(Relaxed) == key) {
        let word = queue().load(Relaxed);
        let Queue { first, last, .. } = Queue::unpack(word);
        // Nobody leaves the queue before their turn, so the next will be there to take it.
        if first != last && (first + 1) % LONGEST_RUN != 0 {
            if holder == Holder::Named {
                lock.disown();
            }
            end_turn(word);
            return arch::keep_before_barrier();
        }
        held_key().store(0, Relaxed);
        end_turn(word);
    }
    lock.unlock();
}

#[inline(always)]
fn end_turn(mut word: u64) {
    fence::<Team>(Release);
    loop {
        let mut rest = Queue::unpack(word);
        let is_empty = rest.first == rest.last;
        rest.first += 1;
        match queue().compare_exchange(word, if is_empty { 0 } else { rest.pack() }, Relaxed) {
            Ok(_) => return,
            Err(found) => word = found,
        }
    }
}
