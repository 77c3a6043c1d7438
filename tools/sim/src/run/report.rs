//! Says who caused a fault, and where.

use super::lanes;
use super::step::Step;
use super::warp::Strand;
use crate::memory::Doubt;
use crate::program::{Op, Program, Reg, Scope};
use crate::race::Access;
use crate::{Fault, FaultKind};

const MAX_FRAMES: usize = 12;

/// Lists rising numbers, as in "threads 0-3, 8".
pub fn numbered(noun: &str, numbers: impl IntoIterator<Item = u32>) -> String {
    let numbers: Vec<_> = numbers.into_iter().collect();
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let plural = if numbers.len() == 1 { "" } else { "s" };
    format!("{noun}{plural} {}", runs.collect::<Vec<_>>().join(", "))
}

/// The thread numbers of some lanes of the warp that starts at `first_thread`.
pub fn threads(first_thread: u32, mask: u64) -> impl Iterator<Item = u32> {
    lanes(mask).map(move |lane| first_thread + lane as u32)
}

/// Where a strand is, innermost call first.
pub fn backtrace(program: &Program, strand: &Strand) -> String {
    let frames = strand.position().rev().take(MAX_FRAMES);
    frames.map(|pc| program.describe(pc)).collect()
}

fn describe_access(access: &Access) -> String {
    let verb = if access.writes { "write" } else { "read" };
    match access.scope {
        Scope::Thread => verb.into(),
        Scope::Warp => format!("warp-scope atomic {verb}"),
        Scope::Team => format!("team-scope atomic {verb}"),
        Scope::Device => format!("atomic {verb}"),
    }
}

impl Step<'_, '_> {
    /// A fault of the lanes in `mask` at the current instruction.
    #[cold]
    pub fn fault(&self, mask: u64, kind: FaultKind, problem: &str) -> Fault {
        let who = numbered("thread", threads(self.warp.first_thread, mask));
        let (team, place) = (self.team.number, backtrace(self.grid.program, &self.strand));
        Fault::new(kind, format!("{problem}\n  team {team}, {who}{place}"))
    }

    /// Fails all running lanes.
    pub fn fail<T>(&self, kind: FaultKind, problem: &str) -> Result<T, Fault> {
        Err(self.fault(self.strand.mask, kind, problem))
    }

    /// Fails if a lane's value is in doubt. `usage` starts the report.
    #[inline]
    pub fn require_sound(&self, reg: Reg, usage: &str) -> Result<(), Fault> {
        let doubts = self.registers().doubts(reg);
        match doubts.lanes {
            0 => Ok(()),
            mask => Err(self.unsound(mask, doubts.reason, usage)),
        }
    }

    #[cold]
    pub fn unsound(&self, mask: u64, doubt: Doubt, usage: &str) -> Fault {
        let program = self.grid.program;
        let (kind, what) = match program.code[doubt.pc() as usize] {
            Op::Intrinsic { .. } => (FaultKind::AbsentLane, "a lane outside the mask"),
            _ => (
                FaultKind::Unwritten,
                "shared memory that no thread had written",
            ),
        };
        let mut fault = self.fault(mask, kind, &format!("{usage} a value from {what}"));
        fault.report += &format!("\n  the value was read{}", program.describe(doubt.pc()));
        fault
    }

    /// Whether a race is the one that clang emits, and the options allow it.
    fn is_suppressed(&self, new: &Access, old: &Access) -> bool {
        let repeated = new.writes && old.writes && old.pc == new.pc && self.wrote_same;
        repeated && self.grid.options.allow_repeated_stores && { old.thread.team }
            == self.team.number
    }

    /// Fails, or warns once for each pair of instructions.
    #[cold]
    pub fn race(
        &mut self,
        lane: usize,
        place: &str,
        new: &Access,
        old: &Access,
    ) -> Result<(), Fault> {
        if self.is_suppressed(new, old) {
            return Ok(());
        }
        let warns = self.grid.options.races_are_warnings;
        if warns
            && !self
                .grid
                .warned
                .insert((old.pc.min(new.pc), old.pc.max(new.pc)))
        {
            return Ok(());
        }
        let problem = format!("{} at {place}", describe_access(new));
        let mut fault = self.fault(1 << lane, FaultKind::Race, &problem);
        let (team, thread) = (old.thread.team, old.thread.thread);
        let (what, place) = (describe_access(old), self.grid.program.describe(old.pc));
        fault.report += &format!(
            "\n  nothing orders it after the {what} by team {team}, thread {thread}{place}"
        );
        if !warns {
            return Err(fault);
        }
        eprintln!("warning: {fault}");
        Ok(())
    }
}
