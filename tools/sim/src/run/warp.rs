//! Warps, and the order in which their lanes run.
//!
//! Lanes that are at the same instruction form a strand. The earliest strand runs first, which
//! makes lanes reconverge. On AMD that rule is strict, and on structurized code it gives the
//! hardware's exec mask. On NVIDIA a strand that waits or spins gives way to the others.

use super::barrier::Arrival;
use super::nvidia::Request;
use super::registers::RegisterFile;
use crate::memory::Region;
use crate::race::History;
use rustc_hash::FxHashSet;

/// The numbers of the lanes in a mask, rising.
#[inline(always)]
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// One call in progress.
#[derive(Clone, Copy, Default, Eq, PartialEq)]
pub struct Frame {
    pub pc: u32,
    /// Its first row in the register file, and how many it has.
    pub base: u32,
    pub registers: u32,
    /// The end of the stack in use.
    pub stack_top: u32,
}

/// Whether a strand can run.
#[derive(Clone, Copy, Default)]
pub enum State {
    #[default]
    Ready,
    /// It could, but the warp's other strands go first.
    Yielded,
    /// It waits for the lanes that its masks name.
    AtMasked,
    AtBarrier(Arrival),
}

/// How long a strand has been reading atomic variables.
#[derive(Clone, Copy, Default)]
pub struct Polling {
    /// Reads since it last gave way.
    pub reads: u32,
    /// Reads of addresses that were read before, while the launch made no progress.
    pub repeats: u32,
    /// The launch's progress count at the last read.
    pub progress: u64,
    /// Whether it has lately slept or read a clock.
    pub pauses: bool,
    /// Whether it has come back to the very state that it was in.
    pub cycles: bool,
    pub sample: Sample,
}

/// A strand's state at one atomic read.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    /// The instruction and the address.
    pub read: (u32, u64),
    pub state_hash: u64,
    pub comparisons_left: u8,
}

/// Lanes that run together.
#[derive(Clone, Default)]
pub struct Strand {
    pub mask: u64,
    pub frame: Frame,
    pub callers: Vec<Frame>,
    pub state: State,
    pub polling: Polling,
}

impl Strand {
    pub fn is_waiting(&self) -> bool {
        matches!(self.state, State::AtMasked | State::AtBarrier(_))
    }

    /// The instruction that each call is at, outermost first.
    pub fn position(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.callers
            .iter()
            .chain([&self.frame])
            .map(|frame| frame.pc)
    }

    /// Moves the lanes in `mask` to a new strand.
    pub fn split_off(&mut self, mask: u64) -> Self {
        self.mask &= !mask;
        Self {
            mask,
            ..self.clone()
        }
    }

    /// Goes on after the instruction that it waited at.
    pub fn resume(&mut self) {
        self.state = State::Ready;
        self.frame.pc += 1;
    }
}

/// What belongs to one thread, apart from registers.
#[derive(Default)]
pub struct Lane {
    pub stack: Region,
    pub history: History,
    pub request: Option<Request>,
}

#[derive(Default)]
pub struct Warp {
    /// The thread number of lane 0.
    pub first_thread: u32,
    /// The lanes that have not ended.
    pub live: u64,
    pub lanes: Vec<Lane>,
    pub registers: RegisterFile,
    /// All but the strand that is running.
    pub strands: Vec<Strand>,
    /// The barrier that has counted it and not yet let it go.
    pub counted_at: Option<usize>,
    /// The addresses read atomically since the launch's progress count was `polled_since`.
    pub polled: FxHashSet<u64>,
    pub polled_since: u64,
}

impl Warp {
    pub fn can_run(&self, lockstep: bool) -> bool {
        let waiting = self.strands.iter().filter(|s| s.is_waiting()).count();
        waiting < self.strands.len() && !(lockstep && waiting > 0)
    }

    /// Takes the strand to run next, joined with all others that are at the same place.
    pub fn next_strand(&mut self, lockstep: bool) -> Option<Strand> {
        if !self.can_run(lockstep) {
            return None;
        }
        let is_ready = |strand: &Strand| matches!(strand.state, State::Ready);
        if !self.strands.iter().any(is_ready) {
            let yielded = self.strands.iter_mut().filter(|s| !s.is_waiting());
            yielded.for_each(|strand| strand.state = State::Ready);
        }
        let ready = self.strands.iter().enumerate().filter(|(_, s)| is_ready(s));
        let (index, _) = ready.min_by(|(_, a), (_, b)| a.position().cmp(b.position()))?;
        let mut next = self.strands.swap_remove(index);
        self.strands.retain(|other| {
            let joins = other.frame.pc == next.frame.pc
                && !other.is_waiting()
                && other.position().eq(next.position());
            if joins {
                next.mask |= other.mask;
                let frames = next.callers.iter_mut().chain([&mut next.frame]);
                for (ours, theirs) in frames.zip(other.callers.iter().chain([&other.frame])) {
                    ours.stack_top = ours.stack_top.max(theirs.stack_top);
                }
            }
            !joins
        });
        Some(next)
    }
}
