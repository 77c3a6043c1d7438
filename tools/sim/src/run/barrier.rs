//! Team barriers. They count warps, as the hardware does.

use super::report::{backtrace, numbered, threads};
use super::step::{Flow, Step};
use super::team::Team;
use super::warp::{State, Strand, Warp};
use super::weaken::Effect;
use super::{Grid, lanes};
use crate::program::{Barrier, BarrierKind, Reg, Scope};
use crate::race::Meeting;
use crate::{Fault, FaultKind};
use std::fmt;

/// A strand's use of a barrier.
#[derive(Clone, Copy)]
pub struct Arrival {
    barrier: Barrier,
    number: usize,
    /// How many threads it waits for, if not all.
    count: Option<u64>,
    /// Whether it orders memory. A weakened vote does not, but must still be taken.
    orders: bool,
    votes: u32,
    result: Reg,
    pc: u32,
}

impl Arrival {
    fn vote(&self) -> Option<BarrierKind> {
        Some(self.barrier.kind)
            .filter(|kind| !matches!(kind, BarrierKind::Sync | BarrierKind::Arrive))
    }

    /// Why the two cannot be part of one phase.
    fn clash(&self, other: &Self, same_warp: bool, team_size: u32) -> Option<&'static str> {
        let aligned = self.barrier.aligned || other.barrier.aligned;
        let count = |a: &Self| a.count.unwrap_or(team_size.next_multiple_of(32).into());
        if self.vote().is_some() != other.vote().is_some() {
            Some("`bar.red` is mixed with `bar.sync` or `bar.arrive` in one phase")
        } else if self.vote() != other.vote() {
            Some("different `bar.red` operations are mixed in one phase")
        } else if count(self) != count(other) {
            Some("threads disagree about a barrier's thread count")
        } else if aligned && self.pc != other.pc && (same_warp || self.count.is_none()) {
            Some("an aligned barrier is reached divergently")
        } else {
            None
        }
    }
}

impl fmt::Display for Arrival {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            Some(count) => write!(f, "barrier {} for {count} threads", self.number),
            None => write!(f, "barrier {} for the whole team", self.number),
        }
    }
}

/// A barrier that is filling.
pub struct Phase {
    first: Arrival,
    first_thread: u32,
    warps: u64,
    voters: u32,
    votes: u32,
    /// Whether some threads went on without waiting.
    overtaken: bool,
    meeting: Meeting,
}

fn arrival(strand: &Strand) -> Option<Arrival> {
    match strand.state {
        State::AtBarrier(arrival) => Some(arrival),
        _ => None,
    }
}

impl Step<'_, '_> {
    pub fn reach_barrier(
        &mut self,
        barrier: Barrier,
        result: Reg,
        args: &[Reg],
    ) -> Result<Flow, Fault> {
        let usage = "a barrier depends on";
        let (number, count) = (self.uniform(args[0], usage)?, self.uniform(args[1], usage)?);
        self.require_sound(args[2], usage)?;
        if number >= 16 {
            return self.fail(FaultKind::Barrier, &format!("there is no barrier {number}"));
        }
        if barrier.counted && (count == 0 || count % 32 != 0) {
            let problem =
                format!("a barrier counts whole warps, so it cannot wait for {count} threads");
            return self.fail(FaultKind::Barrier, &problem);
        }
        let arrival = Arrival {
            barrier,
            number: number as usize,
            count: barrier.counted.then_some(count),
            orders: self.keeps(Effect::Barrier),
            votes: self
                .registers()
                .lanes_where(args[2], |vote| vote != 0)
                .count_ones(),
            result,
            pc: self.strand.frame.pc,
        };
        if !arrival.orders && arrival.vote().is_none() {
            return Ok(Flow::Next);
        }
        self.strand.state = State::AtBarrier(arrival);
        Ok(Flow::Moved)
    }
}

/// AMD's barrier orders only what fences of this scope surround.
fn fenced(grid: &Grid<'_>) -> Option<Scope> {
    grid.lockstep.then_some(Scope::Team)
}

impl Team {
    /// Follows up on warp `index` having stopped, and adds the warps that can run again to `woken`.
    pub(super) fn settle_barriers(
        &mut self,
        grid: &mut Grid<'_>,
        index: usize,
        woken: &mut Vec<usize>,
    ) -> Result<(), Fault> {
        let strands = &self.warps[index].strands;
        if let Some(first) = strands.iter().find_map(arrival) {
            let is_here = |s| arrival(s).is_some_and(|other| other.number == first.number);
            if grid.lockstep || strands.iter().all(is_here) {
                self.count_warp(grid, index, first)?;
                woken.extend(self.warps[index].can_run(grid.lockstep).then_some(index));
            }
        }
        let live = self.warps.iter().filter(|warp| warp.live != 0).count() as u64;
        for number in 0..self.barriers.len() {
            let is_full =
                |phase: &mut Phase| phase.warps >= phase.first.count.map_or(live, |n| n / 32);
            if let Some(phase) = self.barriers[number].take_if(is_full) {
                self.release(grid, phase, woken);
            }
        }
        Ok(())
    }

    fn count_warp(
        &mut self,
        grid: &mut Grid<'_>,
        index: usize,
        first: Arrival,
    ) -> Result<(), Fault> {
        let warp = &mut self.warps[index];
        let leader = warp
            .strands
            .iter()
            .find(|s| s.is_waiting())
            .map_or(0, |s| s.mask.trailing_zeros());
        let leader = warp.first_thread + leader;
        let phase = self.barriers[first.number].get_or_insert_with(|| Phase {
            first,
            first_thread: leader,
            warps: 0,
            voters: 0,
            votes: 0,
            overtaken: false,
            meeting: Meeting::default(),
        });
        let mut present = 0;
        for (strand, this) in warp.strands.iter().filter_map(|s| Some((s, arrival(s)?))) {
            for (other, thread, same_warp) in [
                (first, leader, true),
                (phase.first, phase.first_thread, false),
            ] {
                if let Some(problem) = this.clash(&other, same_warp, grid.shape.threads()) {
                    let report = format!(
                        "{problem}\n  team {}, {} at {this}{}\n  thread {thread} at {other}{}",
                        self.shared.number,
                        numbered("thread", threads(warp.first_thread, strand.mask)),
                        backtrace(grid.program, strand),
                        grid.program.describe(other.pc),
                    );
                    return Err(Fault::new(FaultKind::Barrier, report));
                }
            }
            present |= strand.mask;
            phase.votes += this.votes;
        }
        grid.counts.barriers += 1;
        phase.warps += 1;
        phase.voters += present.count_ones();
        if grid.options.checks && first.orders {
            let histories = lanes(present).map(|lane| &warp.lanes[lane].history);
            grid.detector
                .arrive(&mut phase.meeting, histories, fenced(grid));
        }
        if first.barrier.kind == BarrierKind::Arrive {
            phase.overtaken = true;
            warp.strands.iter_mut().for_each(Strand::resume);
        } else {
            warp.counted_at = Some(first.number);
        }
        Ok(())
    }

    fn release(&mut self, grid: &mut Grid<'_>, mut phase: Phase, woken: &mut Vec<usize>) {
        if grid.options.checks {
            // To a barrier for the whole team, a thread that has ended has arrived for good.
            for warp in self.warps.iter().filter(|_| phase.first.count.is_none()) {
                let ended = lanes(!warp.live).map_while(|lane| warp.lanes.get(lane));
                grid.detector
                    .arrive(&mut phase.meeting, ended.map(|lane| &lane.history), None);
            }
            if !phase.overtaken && phase.meeting.complete == grid.shape.threads() {
                grid.detector
                    .complete_team(&mut phase.meeting, self.shared.number);
            }
        }
        let result = phase.first.vote().map(|kind| match kind {
            BarrierKind::All => (phase.votes == phase.voters).into(),
            BarrierKind::Any => (phase.votes > 0).into(),
            _ => phase.votes.into(),
        });
        for (index, warp) in self.warps.iter_mut().enumerate() {
            if warp
                .counted_at
                .take_if(|number| *number == phase.first.number)
                .is_some()
            {
                depart(grid, warp, &phase.meeting, result);
                woken.push(index);
            }
        }
    }
}

fn depart(grid: &mut Grid<'_>, warp: &mut Warp, meeting: &Meeting, result: Option<u64>) {
    for strand in &mut warp.strands {
        let Some(arrival) = arrival(strand) else {
            continue;
        };
        if let Some(result) = result {
            grid.registers(&warp.registers, strand)
                .map(arrival.result, [], |[]| result);
        }
        for lane in lanes(strand.mask) {
            grid.detector
                .depart(meeting, &mut warp.lanes[lane].history, fenced(grid));
        }
        strand.resume();
    }
}

/// Orders memory among some lanes of one warp.
pub(super) fn sync_lanes(grid: &mut Grid<'_>, warp: &mut Warp, mask: u64) {
    if !grid.options.checks {
        return;
    }
    let (mut meeting, fenced) = (Meeting::default(), grid.lockstep.then_some(Scope::Warp));
    grid.detector.arrive(
        &mut meeting,
        lanes(mask).map(|lane| &warp.lanes[lane].history),
        fenced,
    );
    for lane in lanes(mask) {
        grid.detector
            .depart(&meeting, &mut warp.lanes[lane].history, fenced);
    }
}
