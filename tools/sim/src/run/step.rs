//! Executes instructions for one warp.

use super::Grid;
use super::registers::{Registers, Value};
use super::team::Shared;
use super::warp::{State, Strand, Warp};
use crate::arithmetic::signed;
use crate::program::Op;
use crate::{Fault, FaultKind};

/// What follows an instruction.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Flow {
    /// The next one.
    Next,
    /// The next one, after other strands and warps have had a turn.
    Yield,
    /// The strand has jumped, begun to wait or ended, so another may be due.
    Moved,
}

/// The running strand and all that it can reach.
pub struct Step<'s, 'g> {
    pub(super) grid: &'s mut Grid<'g>,
    pub team: &'s mut Shared,
    pub warp: &'s mut Warp,
    pub strand: Strand,
    /// Whether the latest write left memory as it was.
    pub wrote_same: bool,
}

/// Runs a warp for up to `budget` instructions.
pub(super) fn take_turn(
    grid: &mut Grid<'_>,
    team: &mut Shared,
    warp: &mut Warp,
    mut budget: u32,
) -> Result<(), Fault> {
    while budget > 0
        && let Some(strand) = warp.next_strand(grid.lockstep)
    {
        let mut step = Step {
            grid,
            team,
            warp,
            strand,
            wrote_same: false,
        };
        step.run(&mut budget)?;
        let strand = step.strand;
        if strand.mask != 0 {
            warp.strands.push(strand);
        }
        super::nvidia::complete_requests(grid, warp);
    }
    Ok(())
}

impl Step<'_, '_> {
    #[inline(always)]
    pub fn registers(&self) -> Registers<'_> {
        self.grid.registers(&self.warp.registers, &self.strand)
    }

    fn run(&mut self, budget: &mut u32) -> Result<(), Fault> {
        let code = &self.grid.program.code;
        while *budget > 0 {
            *budget -= 1;
            *self.grid.time += 1;
            self.grid.counts.warp_instructions += 1;
            self.grid.counts.lane_instructions += u64::from(self.strand.mask.count_ones());
            match self.execute(&code[self.strand.frame.pc as usize])? {
                Flow::Next => self.strand.frame.pc += 1,
                Flow::Yield => {
                    self.strand.frame.pc += 1;
                    self.strand.polling.reads = 0;
                    if !self.grid.lockstep {
                        self.strand.state = State::Yielded;
                    }
                    *budget = 0;
                }
                Flow::Moved => {
                    let can_go_on = self.strand.mask != 0 && !self.strand.is_waiting();
                    if !(can_go_on && self.warp.strands.is_empty()) {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn execute(&mut self, op: &Op) -> Result<Flow, Fault> {
        let registers = self.registers();
        match *op {
            Op::Int { op, bits, to, args } => registers.int(op, bits, to, args),
            Op::Wide { op, bits, to, args } => registers.wide(op, bits, to, args),
            Op::Float {
                op,
                format,
                to,
                args,
            } => registers.float(op, format, to, args),
            Op::Convert { types, to, args } => registers.convert(types, to, args),
            Op::Select { to, args } => registers.select(to, args),
            Op::Index {
                bits,
                index_bits,
                to,
                base,
                index,
                scale,
            } => {
                registers.map(to, [base, index], |[base, index]| {
                    let index = signed(index.into(), index_bits) as u64;
                    base.wrapping_add(index.wrapping_mul(scale)) & (u64::MAX >> (64 - bits))
                });
            }
            Op::CastSpace {
                to,
                from,
                space,
                null,
            } => registers.fill(to, |lane| {
                let (pointer, stack) =
                    (registers.get(from.reg, lane), &self.warp.lanes[lane].stack);
                let bits = from.space.cast(space, pointer.bits, null, stack.address);
                Value { bits, ..pointer }
            }),
            Op::Alloca { to, bytes, align } => self.alloca(to, bytes, align)?,
            Op::RestoreStack(top) => self.strand.frame.stack_top = self.largest(top) as u32,
            Op::Load { to, place } => return self.load(to, place),
            Op::Store { value, place } => self.store(value, place)?,
            Op::Atomic {
                to,
                value,
                place,
                update,
            } => return self.atomic(to, value, place, update),
            Op::Fence(order) => self.fence(order),
            Op::Copy {
                target,
                source,
                bytes,
            } => self.copy(target, source, bytes)?,
            Op::Fill {
                target,
                value,
                bytes,
            } => self.fill(target, value, bytes)?,
            Op::Jump(ref edge) => return Ok(self.jump(edge)),
            Op::Branch {
                condition,
                ref edges,
            } => return self.branch(condition, edges),
            Op::Call {
                callee, ref args, ..
            } => return self.call(callee, args),
            Op::Return(ref values) => return Ok(self.leave(values)),
            Op::Intrinsic {
                intrinsic,
                to,
                ref args,
            } => return self.intrinsic(intrinsic, to, args),
            Op::Assume(claim) => {
                let wrong =
                    registers.lanes_where(claim, |c| c == 0) & !registers.doubts(claim).lanes;
                if wrong != 0 {
                    return Err(self.fault(wrong, FaultKind::Undefined, "an assumption is false"));
                }
            }
            Op::Unreachable => return self.fail(FaultKind::Undefined, "`unreachable` was reached"),
            Op::Unsupported(ref what) => return self.fail(FaultKind::Unsupported, what),
        }
        Ok(Flow::Next)
    }
}
