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
use crate::mapping::{team_size, warp_size};
use crate::shared;

const TICKET_BITS: u32 = 20;
/// Other teams get their chance after this many turns.
const LONGEST_RUN: u32 = 64;

/// One end of the queue: a ticket, and a lock's key or 0.
#[derive(Clone, Copy)]
struct End(u64);

impl End {
    /// Tickets wrap around.
    #[inline(always)]
    fn new(key: u64, ticket: u32) -> Self {
        Self(key << TICKET_BITS | u64::from(ticket % (1 << TICKET_BITS)))
    }

    #[inline(always)]
    fn key(self) -> u64 {
        self.0 >> TICKET_BITS
    }

    #[inline(always)]
    fn ticket(self) -> u32 {
        self.0 as u32 % (1 << TICKET_BITS)
    }

    /// The number of turns from this end's until that of `ticket`.
    #[inline(always)]
    fn turns_until(self, ticket: u32) -> u32 {
        ticket.wrapping_sub(self.ticket()) % (1 << TICKET_BITS)
    }
}

/// The ticket whose turn it is, and the lock if the queue holds it. Only that ticket's thread writes.
#[inline(always)]
fn head() -> &'static Atomic<u64, Team> {
    // SAFETY: shared memory outlives the team's threads, and all access after `prepare` is atomic.
    unsafe { Atomic::from_ptr(shared!(u64)) }
}

/// The next ticket to draw, and the lock that those before it want.
#[inline(always)]
fn tail() -> &'static Atomic<u64, Team> {
    // SAFETY: as in `head`.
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
            head().as_ptr().write(0);
            tail().as_ptr().write(0);
        }
    }
}

/// What stands for a lock in the queue, if it can have one: its address, without the bits that its
/// alignment clears. All stacks have the same addresses.
#[inline(always)]
fn key_of(lock: &Lock) -> Option<u64> {
    let address = core::ptr::from_ref(lock);
    let key = (address.addr() / align_of::<Lock>()) as u64;
    let fits = key.leading_zeros() >= TICKET_BITS;
    // A global's constructor has one thread, and nothing has prepared its queue.
    (INDEPENDENT_LANES && team_size() > 1 && fits && !arch::is_on_stack(address.cast()))
        .then_some(key)
}

/// Draws a ticket, unless the queue serves another lock.
#[inline(always)]
fn join(key: u64) -> Option<u32> {
    let mut last = End(tail().load(Relaxed));
    while last.key() == key || End(head().load(Relaxed)).ticket() == last.ticket() {
        match tail().compare_exchange(last.0, End::new(key, last.ticket() + 1).0, Relaxed) {
            Ok(_) => return Some(last.ticket()),
            Err(found) => last = End(found),
        }
    }
    None
}

#[inline(always)]
fn await_turn(ticket: u32) -> End {
    loop {
        let turn = End(head().load(Relaxed));
        match turn.turns_until(ticket) {
            0 => return turn,
            ahead if ahead > warp_size() => arch::pause_for(ahead),
            _ => {}
        }
    }
}

/// Waits for the lock.
#[inline(always)]
pub fn lock(lock: &Lock, holder: Holder) -> Result<(), HeldInThisWave> {
    let queued = key_of(lock).and_then(|key| Some((key, await_turn(join(key)?))));
    if queued.is_some_and(|(key, turn)| turn.key() == key) {
        fence::<Team>(Acquire);
        if holder == Holder::Named {
            lock.adopt();
        }
        return Ok(());
    }
    lock.lock()?;
    if let Some((key, turn)) = queued {
        head().store(End::new(key, turn.ticket()).0, Relaxed);
    }
    Ok(())
}

/// Gives up a lock that this thread holds, however it took it.
#[inline(always)]
pub fn unlock(lock: &Lock, holder: Holder) {
    if let Some(key) = key_of(lock) {
        let (turn, last) = (End(head().load(Relaxed)), End(tail().load(Relaxed)));
        if turn.key() == key {
            let next = turn.ticket() + 1;
            // Nobody leaves the queue before their turn, so the next will be there to take it.
            if turn.turns_until(last.ticket()) > 1 && next % LONGEST_RUN != 0 {
                if holder == Holder::Named {
                    lock.disown();
                }
                fence::<Team>(Release);
                head().store(End::new(key, next).0, Relaxed);
                return arch::keep_before_barrier();
            }
            head().store(End::new(0, next).0, Relaxed);
        }
    }
    lock.unlock();
}
