//! Recognises spin loops, and explains a launch that does not end.

use super::registers::Registers;
use super::report::{backtrace, numbered, threads};
use super::step::{Flow, Step};
use super::team::Team;
use super::warp::{Polling, Sample, State, Strand, Warp};
use super::{Grid, lanes};
use crate::program::{Reg, address};
use crate::{Fault, FaultKind};
use rustc_hash::FxHasher;
use std::{hash::Hasher, ops::Range};

/// A strand gives way after this many fruitless reads, or this many of any kind.
const REPEATS_TO_YIELD: u32 = 2;
const READS_TO_YIELD: u32 = 64;
/// A launch is deadlocked when each strand that can run has made this many fruitless reads...
const REPEATS_WHEN_STUCK: u32 = 64;
/// ...and this many warp instructions and atomic accesses have made no progress.
const IDLE_WORK: u64 = 2_000_000;
/// Time then skips ahead, from a microsecond to about an hour, in case a wait has a time limit.
const SKIPS_LOG2: Range<u32> = 10..42;
const MAX_GROUPS_SHOWN: usize = 12;

impl Step<'_, '_> {
    /// Notes an atomic read, and gives way if it looks like part of a spin loop.
    pub fn polled(&mut self, at: u64) -> Flow {
        if address::window(at) == address::PRIVATE {
            return Flow::Next;
        }
        let (polling, progress) = (&mut self.strand.polling, self.grid.progress);
        if std::mem::replace(&mut self.warp.polled_since, progress) != progress {
            self.warp.polled.clear();
        }
        if !self.warp.polled.insert(at) && polling.progress == progress {
            polling.repeats = polling.repeats.saturating_add(1);
        } else {
            *polling = Polling {
                reads: polling.reads,
                progress,
                ..Polling::default()
            };
        }
        polling.reads += 1;
        if polling.repeats >= REPEATS_WHEN_STUCK && !polling.cycles {
            self.look_for_cycle(at);
        }
        let polling = &self.strand.polling;
        match polling.repeats >= REPEATS_TO_YIELD || polling.reads >= READS_TO_YIELD {
            true => Flow::Yield,
            false => Flow::Next,
        }
    }

    /// Tells a spin loop from a computation that happens to read a flag. Samples get rarer as the
    /// loop goes on, since they are costly.
    fn look_for_cycle(&mut self, at: u64) {
        let (mut polling, read) = (self.strand.polling, (self.strand.frame.pc, at));
        if polling.repeats.is_power_of_two() {
            polling.pauses = false;
            polling.sample = Sample {
                read,
                state_hash: self.state_hash(),
                comparisons_left: 4,
            };
        } else if polling.sample.comparisons_left > 0 && polling.sample.read == read {
            polling.sample.comparisons_left -= 1;
            polling.cycles = polling.sample.state_hash == self.state_hash();
        }
        self.strand.polling = polling;
    }

    /// Covers the registers and stacks of the running lanes.
    fn state_hash(&self) -> u64 {
        let (mut hasher, frame) = (FxHasher::default(), self.strand.frame);
        let registers = Registers {
            base: 0,
            ..self.registers()
        };
        for lane in lanes(self.strand.mask) {
            for row in 0..frame.base + frame.registers {
                hasher.write_u64(registers.bits(Reg::local(row), lane));
            }
            hasher.write(&self.warp.lanes[lane].stack.bytes);
        }
        hasher.finish()
    }
}

/// Whether a strand keeps reading what has not changed.
fn polls(grid: &Grid<'_>, strand: &Strand) -> bool {
    strand.polling.progress == grid.progress && strand.polling.repeats >= REPEATS_TO_YIELD
}

/// Whether it has done so for long, and either gets nowhere or shows that it is waiting.
fn is_stuck(grid: &Grid<'_>, strand: &Strand) -> bool {
    let Polling {
        repeats,
        pauses,
        cycles,
        ..
    } = strand.polling;
    polls(grid, strand) && repeats >= REPEATS_WHEN_STUCK && (pauses || cycles)
}

/// The strand of a wave that has the exec mask.
fn leader(warp: &Warp) -> Option<&Strand> {
    warp.strands
        .iter()
        .min_by(|a, b| a.position().cmp(b.position()))
}

/// Whether all of a warp that can run passes a test.
fn all_running(grid: &Grid<'_>, warp: &Warp, test: fn(&Grid<'_>, &Strand) -> bool) -> bool {
    let idle = |strand: &Strand| strand.is_waiting() || test(grid, strand);
    match grid.lockstep {
        true => leader(warp).is_none_or(idle),
        false => warp.strands.iter().all(idle),
    }
}

/// Picks one of the `ready` warps at random, but less often one that spins.
pub(super) fn choose(grid: &mut Grid<'_>, teams: &[Team], ready: &[(usize, usize)]) -> usize {
    let mut choice = 0;
    for _ in 0..16 {
        choice = grid.random.usize(..ready.len());
        let (slot, warp) = ready[choice];
        if !all_running(grid, &teams[slot].warps[warp], polls) {
            break;
        }
    }
    choice
}

/// Remembers when the launch last made progress.
#[derive(Default)]
pub struct Watch {
    progress: u64,
    work: u64,
    /// How often time has skipped ahead since.
    skips: usize,
}

impl Watch {
    /// Whether all threads spin, and letting time pass has not helped.
    pub(super) fn is_deadlocked(&mut self, grid: &mut Grid<'_>, teams: &[Team]) -> bool {
        if !self.only_spins(grid, teams) {
            return false;
        }
        let Some(skip) = { SKIPS_LOG2 }.nth(self.skips) else {
            return true;
        };
        *grid.time += 1 << skip;
        self.skips += 1;
        false
    }

    fn only_spins(&mut self, grid: &Grid<'_>, teams: &[Team]) -> bool {
        let (progress, work) = (
            grid.progress,
            grid.counts.warp_instructions + grid.atomic_accesses,
        );
        if self.progress != progress {
            *self = Self {
                progress,
                work,
                skips: 0,
            };
        }
        let mut warps = teams.iter().flat_map(|team| &team.warps);
        work - self.work > IDLE_WORK && warps.all(|warp| all_running(grid, warp, is_stuck))
    }
}

fn activity(grid: &Grid<'_>, warp: &Warp, strand: &Strand) -> String {
    match strand.state {
        State::AtBarrier(arrival) => format!("waiting at {arrival}"),
        State::AtMasked => {
            let requests = lanes(strand.mask).filter_map(|lane| warp.lanes[lane].request);
            let named = requests.fold(0, |mask, request| mask | request.mask);
            let missing = numbered("lane", threads(0, named & warp.live & !strand.mask));
            format!("waiting for {missing} of mask {named:#010x}")
        }
        _ if grid.lockstep && leader(warp).is_some_and(|l| l.position().ne(strand.position())) => {
            "masked off until the rest of the wave gets here".into()
        }
        _ if polls(grid, strand) => "spinning".into(),
        _ => "running".into(),
    }
}

/// Lists who is where. Threads that do the same share a line, and so do teams.
fn census(grid: &Grid<'_>, teams: &[Team]) -> String {
    fn add(groups: &mut Vec<(String, Vec<u32>)>, key: String, members: impl Iterator<Item = u32>) {
        let known = groups.iter().position(|(other, _)| *other == key);
        let index = known.unwrap_or(groups.len());
        groups.extend(known.is_none().then(|| (key, Vec::new())));
        groups[index].1.extend(members);
        groups[index].1.sort_unstable();
    }
    let mut lines = Vec::new();
    for team in teams {
        let mut places = Vec::new();
        for warp in &team.warps {
            for strand in &warp.strands {
                let place = activity(grid, warp, strand) + &backtrace(grid.program, strand);
                add(&mut places, place, threads(warp.first_thread, strand.mask));
            }
        }
        for (place, members) in places {
            let line = format!("{}: {place}", numbered("thread", members));
            add(&mut lines, line, [team.shared.number].into_iter());
        }
    }
    let hidden = lines.len().saturating_sub(MAX_GROUPS_SHOWN);
    let shown = lines.into_iter().take(MAX_GROUPS_SHOWN);
    let shown = shown.map(|(line, teams)| format!("\n  {}, {line}", numbered("team", teams)));
    shown
        .chain((hidden > 0).then(|| format!("\n  and {hidden} more groups")))
        .collect()
}

pub(super) fn deadlock(grid: &Grid<'_>, teams: &[Team], unstarted: usize) -> Fault {
    let warps = || teams.iter().flat_map(|team| &team.warps);
    let mut strands = warps().flat_map(|warp| &warp.strands);
    let cause = if warps().any(|warp| warp.can_run(grid.lockstep)) {
        "threads spin on memory that no thread can change"
    } else if strands.any(|strand| matches!(strand.state, State::AtMasked)) {
        "a mask names lanes that never arrive"
    } else {
        "only some threads reach a barrier"
    };
    let mut report = format!("{cause}{}", census(grid, teams));
    if unstarted > 0 {
        let resident = teams.len();
        report +=
            &format!("\n  {unstarted} more teams cannot start until one of these {resident} ends");
    }
    Fault::new(FaultKind::Deadlock, report)
}
