//! Branches, calls and the stack.

use super::lanes;
use super::registers::Registers;
use super::step::{Flow, Step};
use super::warp::Frame;
use crate::program::{Edge, Op, Reg, address};
use crate::{Fault, FaultKind};

/// The first offset in use, so that no stack object is null.
pub const STACK_START: u32 = 16;
/// What a call itself takes from the stack.
const CALL_BYTES: u64 = 16;

impl Step<'_, '_> {
    pub fn jump(&mut self, edge: &Edge) -> Flow {
        let registers = self.registers();
        edge.moves
            .iter()
            .for_each(|&(to, from)| registers.copy(to, from));
        self.strand.frame.pc = edge.target;
        Flow::Moved
    }

    pub fn branch(&mut self, condition: Reg, [yes, no]: &[Edge; 2]) -> Result<Flow, Fault> {
        self.require_sound(condition, "a branch depends on")?;
        let taken = self.registers().lanes_where(condition, |c| c != 0);
        if taken == self.strand.mask {
            return Ok(self.jump(yes));
        }
        if taken != 0 {
            let others = self.strand.split_off(self.strand.mask & !taken);
            self.jump(yes);
            self.warp
                .strands
                .push(std::mem::replace(&mut self.strand, others));
        }
        Ok(self.jump(no))
    }

    /// Goes on with the lanes that agree with the first about `reg`, and returns their value.
    /// The others will execute this instruction later.
    pub fn uniform(&mut self, reg: Reg, usage: &str) -> Result<u64, Fault> {
        if reg.is_constant() {
            return Ok(self.registers().first(reg));
        }
        self.require_sound(reg, usage)?;
        let value = self.registers().first(reg);
        let others = self.registers().lanes_where(reg, |v| v != value);
        if others != 0 {
            self.warp.strands.push(self.strand.split_off(others));
        }
        Ok(value)
    }

    pub fn call(&mut self, callee: Reg, args: &[Reg]) -> Result<Flow, Fault> {
        let target = self.uniform(callee, "a call goes to")?;
        let offset = target.wrapping_sub(address::FUNCTIONS);
        let functions = &self.grid.program.functions;
        let function = functions.get((offset / address::FUNCTION_STRIDE) as usize);
        let Some(function) = function.filter(|_| offset.is_multiple_of(address::FUNCTION_STRIDE))
        else {
            return self.fail(
                FaultKind::Address,
                &format!("call to {target:#x}, which is not a function"),
            );
        };
        let caller = self.strand.frame;
        self.grow_stack(CALL_BYTES, 1)?;
        let base = caller.base + caller.registers;
        self.warp
            .registers
            .reserve((base + function.registers) as usize, self.grid.width);
        let registers = self.registers();
        for (&arg, index) in args.iter().take(function.parameters.len()).zip(0..) {
            registers.copy(Reg::local(caller.registers + index), arg);
        }
        self.strand.callers.push(caller);
        self.strand.frame = Frame {
            pc: function.entry,
            base,
            registers: function.registers,
            ..self.strand.frame
        };
        Ok(Flow::Moved)
    }

    pub fn leave(&mut self, values: &[Reg]) -> Flow {
        let Some(caller) = self.strand.callers.pop() else {
            return self.end_lanes();
        };
        if let Op::Call { to, results, .. } = self.grid.program.code[caller.pc as usize] {
            let registers = Registers {
                base: caller.base as usize,
                ..self.registers()
            };
            for (&value, index) in values.iter().zip(0..results) {
                let shift = if value.is_constant() {
                    0
                } else {
                    caller.registers
                };
                registers.copy(to.plus(index), value.plus(shift));
            }
        }
        self.strand.frame = Frame {
            pc: caller.pc + 1,
            ..caller
        };
        Flow::Moved
    }

    pub fn end_lanes(&mut self) -> Flow {
        self.warp.live &= !std::mem::take(&mut self.strand.mask);
        self.grid.progress += 1;
        Flow::Moved
    }

    pub fn largest(&self, reg: Reg) -> u64 {
        let registers = self.registers();
        lanes(registers.mask).fold(0, |most, lane| most.max(registers.bits(reg, lane)))
    }

    pub fn alloca(&mut self, to: Reg, bytes: Reg, align: u32) -> Result<(), Fault> {
        self.require_sound(bytes, "a stack allocation depends on")?;
        let start = self.grow_stack(self.largest(bytes), align)?;
        self.registers().map(to, [], |[]| start);
        Ok(())
    }

    fn grow_stack(&mut self, bytes: u64, align: u32) -> Result<u64, Fault> {
        let limit = u64::from(self.grid.options.stack_bytes).min(address::STACK_SPAN / 2);
        let start = u64::from(self.strand.frame.stack_top.next_multiple_of(align));
        let top = start.saturating_add(bytes);
        if top - u64::from(STACK_START) > limit {
            let problem = format!(
                "a thread needs more than {limit} bytes; GRIDRT_STACK_BYTES sets the limit"
            );
            return self.fail(FaultKind::StackOverflow, &problem);
        }
        self.strand.frame.stack_top = top as u32;
        Ok(start)
    }
}
