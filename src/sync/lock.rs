//! A lock in one word, which names its holder.
//!
//! Lockstep lanes cannot wait for each other, and a wave goes on only when all its lanes can. So
//! there a wait for a lane of the same wave is refused, and a wave that wants several locks at once
//! takes them in the order of their addresses, so that two waves cannot each hold what the other needs.

use super::{Atomic, Ordering, scope::Device};
use crate::arch::{self, INDEPENDENT_LANES};
use crate::mapping::{self, MAX_TEAM_SIZE, warp_size};
use crate::op;
use crate::warp::Group;
use core::cell::UnsafeCell;

/// The bits that name the holder. The next byte is its mark, and the last counts how often it has
/// taken the lock again.
const HOLDER: u64 = (1 << 48) - 1;
const MARK: u64 = HOLDER + 1;
const REENTRY: u64 = MARK << u8::BITS;
/// Stands for a holder that the word does not name.
const SOMEONE: u64 = 1;
/// The unit of a waiter's back-off, in the moments of a pause.
const NAP: u32 = 12;
/// Its longest back-off is one to two times this many, and differs between teams.
const MOST_NAPS: u32 = 32;
/// How many rounds, some ten seconds' worth, a lane that could go on waits for others of its wave.
/// It may hold an earlier lock that the holder of theirs is waiting for.
const PATIENCE: u32 = 1 << 18;

/// The holder is a lane of this wave, which cannot run until this one does.
#[derive(Debug)]
pub struct HeldInThisWave;

/// All zeroes is unlocked.
#[derive(Default)]
#[repr(transparent)]
pub struct Lock(UnsafeCell<u64>);

// SAFETY: all access to shared locks is atomic.
unsafe impl Sync for Lock {}

/// A number, never 0, that no other running thread has.
#[inline(always)]
fn identity() -> u64 {
    let launch = u64::from(arch::launch_id() % (1 << 15) + (1 << 15));
    launch << 32
        | u64::from(mapping::team_rank().wrapping_mul(MAX_TEAM_SIZE) + mapping::thread_rank())
}

/// At `-O0` the path for other memory stays in the code of a lock on the stack, and `ptxas` refuses
/// an atomic instruction that LLVM has traced to there.
#[inline(always)]
fn hide_origin(word: &Atomic<u64, Device>) -> &Atomic<u64, Device> {
    let address = word.as_ptr().expose_provenance() + arch::copy_word(0) as usize;
    // SAFETY: it is the same word.
    unsafe { Atomic::from_ptr(core::ptr::with_exposed_provenance_mut(address)) }
}

/// Pauses once for each bit of `naps`. NVIDIA ends a pause at a multiple of its length, so with a
/// single one all teams would look at once, and the lock would lie idle in between.
#[inline(always)]
fn back_off(mut naps: u32) {
    while let Some(bit) = naps.checked_ilog2() {
        arch::pause_for(NAP << bit);
        naps -= 1 << bit;
    }
}

impl Lock {
    pub const fn new() -> Self {
        Self(UnsafeCell::new(0))
    }

    /// The word as an atomic, unless it is on this thread's stack, where GPUs have none.
    #[inline(always)]
    fn atomic(&self) -> Option<&Atomic<u64, Device>> {
        // SAFETY: the word lives as long as the lock.
        (!arch::is_on_stack(self.0.get().cast())).then(|| unsafe { Atomic::from_ptr(self.0.get()) })
    }

    #[inline(always)]
    fn load(&self) -> u64 {
        // SAFETY: no other thread can reach this one's stack.
        self.atomic().map_or_else(
            || unsafe { self.0.get().read_volatile() },
            |word| word.load(Ordering::Relaxed),
        )
    }

    #[inline(always)]
    fn store(&self, value: u64) {
        // SAFETY: no other thread can reach this one's stack.
        self.atomic().map_or_else(
            || unsafe { *self.0.get() = value },
            |word| word.store(value, Ordering::Relaxed),
        );
    }

    /// Takes the lock, or says whether the wait would be for this wave.
    #[inline(always)]
    pub fn try_lock(&self) -> Result<(), Option<HeldInThisWave>> {
        let me = identity();
        let found = match self.atomic().map(hide_origin) {
            Some(word) => word.compare_exchange(0, me, Ordering::Acquire).map(drop),
            None if self.load() == 0 => {
                self.store(me);
                Ok(())
            }
            None => Err(self.load()),
        };
        found.map_err(|word| {
            (!INDEPENDENT_LANES && (word & HOLDER) ^ me < warp_size().into())
                .then_some(HeldInThisWave)
        })
    }

    /// Waits for the lock.
    #[inline]
    pub fn lock(&self) -> Result<(), HeldInThisWave> {
        let lockstep = (!INDEPENDENT_LANES).then(Group::here);
        let address = self.0.get().addr();
        let (mut is_held, mut naps, mut rounds_held_up) = (false, 1, 0);
        loop {
            let mut is_stuck = false;
            if !is_held {
                match self.try_lock() {
                    Ok(()) => is_held = true,
                    Err(holder) => is_stuck = holder.is_some(),
                }
            }
            rounds_held_up += u32::from(is_held);
            is_stuck |= rounds_held_up == PATIENCE;
            // The lanes give up together, since those that stayed could not consult the others.
            if lockstep.is_some_and(|lanes| lanes.any(is_stuck)) {
                if is_held {
                    self.unlock();
                }
                return Err(HeldInThisWave);
            }
            let awaited = if is_held { usize::MAX } else { address };
            let first_awaited = lockstep.map_or(awaited, |lanes| lanes.reduce(awaited, op::Min));
            if first_awaited == usize::MAX {
                return Ok(());
            }
            if is_held && address > first_awaited {
                self.unlock();
                is_held = false;
            }
            back_off(naps);
            naps = (2 * naps).min(MOST_NAPS + mapping::team_rank() % MOST_NAPS);
        }
    }

    /// Gives up a lock that this thread holds.
    #[inline(always)]
    pub fn unlock(&self) {
        super::fence::<Device>(Ordering::Release);
        self.store(0);
        arch::keep_before_barrier();
    }

    /// Keeps the lock taken, for a thread that will [`adopt`](Self::adopt) it.
    #[inline(always)]
    pub(super) fn disown(&self) {
        self.store(SOMEONE);
    }

    /// Becomes the holder of a lock that was handed to this thread.
    #[inline(always)]
    pub(super) fn adopt(&self) {
        self.store(identity());
    }

    /// Whether some thread holds it.
    #[inline(always)]
    pub fn is_locked(&self) -> bool {
        self.load() != 0
    }

    /// Whether this thread holds it.
    #[inline(always)]
    pub fn is_mine(&self) -> bool {
        self.load() & HOLDER == identity()
    }

    /// Leaves a mark on a lock that this thread has just taken.
    #[inline(always)]
    pub fn set_mark(&self, mark: u8) {
        self.store(identity() + MARK * u64::from(mark));
    }

    #[inline(always)]
    pub fn mark(&self) -> u8 {
        (self.load() / MARK) as u8
    }

    /// Takes a lock that this thread holds again. Returns how often it now holds it, unless that
    /// would be too often.
    #[inline(always)]
    pub fn reenter(&self) -> Option<u32> {
        let word = self.load().checked_add(REENTRY)?;
        self.store(word);
        Some((word / REENTRY) as u32 + 1)
    }

    /// Undoes one [`reenter`](Self::reenter), if there was one.
    #[inline(always)]
    pub fn leave(&self) -> bool {
        let word = self.load().checked_sub(REENTRY);
        word.map(|word| self.store(word)).is_some()
    }

    /// Runs `work` under the lock. The lanes of a warp take turns, so any of them may call this.
    #[inline(always)]
    pub fn with<T: Default>(&self, mut work: impl FnMut() -> T) -> T {
        let (lanes, mut result) = (Group::here(), T::default());
        for turn in 0..lanes.size() {
            if lanes.rank() == turn {
                // It cannot be held in this wave: every holder lets go before its turn ends.
                _ = self.lock();
                result = work();
                self.unlock();
            }
            // UNTESTED(Barrier): it only keeps the compiler from merging the turns.
            lanes.sync();
        }
        result
    }
}
