//! Decodes one function.

use crate::types::Type;
use crate::unit::Unit;
use crate::{ir, order};
use anyhow::{Context, Result, ensure};
use gridrt_llvm::Value;
use gridrt_llvm::sys::{LLVMOpcode::*, core::*};
use gridrt_sim::program::{Edge, Function, Op, Reg};
use std::collections::HashMap;

/// The registers that hold a value's scalars.
pub type Regs = Vec<Reg>;

/// A function that is being decoded.
pub struct Builder<'u, 'm> {
    pub unit: &'u mut Unit<'m>,
    /// The hidden last parameter of a variadic function, which points to the other arguments.
    pub variadic: Reg,
    /// An instruction that changes no bits shares its operand's registers.
    values: HashMap<Value<'m>, Regs>,
    registers: u32,
    line: Option<u32>,
    /// Each block's place in the order, which edges hold until all blocks have their code.
    blocks: HashMap<Value<'m>, u32>,
}

impl<'u, 'm> Builder<'u, 'm> {
    pub fn decode(unit: &'u mut Unit<'m>, function: Value<'m>) {
        let entry = unit.program.code.len() as u32;
        let mut builder = Self {
            unit,
            variadic: Reg::ZERO,
            values: HashMap::new(),
            registers: 0,
            line: None,
            blocks: HashMap::new(),
        };
        let mut parameters = Vec::new();
        builder.attempt(|builder| {
            parameters = builder.receive(function)?;
            let name = function.name();
            ensure!(
                !function.is_declaration(),
                "the undefined function `{name}`"
            );
            builder.body(function);
            Ok(())
        });
        let registers = builder.registers;
        let name = function.name();
        builder.unit.program.functions.push(Function {
            name,
            entry,
            parameters,
            registers,
        });
    }

    /// Runs `work`. If that fails, its code is replaced by an instruction that says why.
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        let start = self.unit.program.code.len();
        if let Err(problem) = work(self) {
            self.unit.program.code.truncate(start);
            self.unit.program.code_lines.truncate(start);
            self.emit(Op::Unsupported(problem.to_string().into()));
        }
    }

    /// Binds the parameters, and returns the width of each of their scalars.
    fn receive(&mut self, function: Value<'m>) -> Result<Vec<u8>> {
        let (parameters, mut widths) = (ir::parameters(function), Vec::new());
        for &parameter in &parameters {
            widths.extend(
                self.type_of(parameter)
                    .scalars()?
                    .iter()
                    .map(|scalar| scalar.bits),
            );
            self.own_registers(parameter)?;
        }
        if ir::is_variadic(function) {
            widths.push(64);
            self.variadic = self.fresh(1);
        }
        for (parameter, index) in parameters.into_iter().zip(0..) {
            if let Some(held) = self.unit.layout.by_value(function, index) {
                let copy = self.copy_to_stack(parameter, held)?;
                self.values.insert(parameter, vec![copy]);
            }
        }
        Ok(widths)
    }

    fn body(&mut self, function: Value<'m>) {
        let blocks = order::blocks(function);
        self.blocks = blocks.iter().copied().zip(0..).collect();
        let mut starts = Vec::new();
        for block in blocks {
            starts.push(self.unit.program.code.len() as u32);
            for instruction in ir::instructions(block) {
                self.line = self.unit.lines.of(instruction);
                self.attempt(|builder| {
                    let result = builder.instruction(block, instruction)?;
                    builder.values.insert(instruction, result);
                    Ok(())
                });
            }
        }
        for op in &mut self.unit.program.code[starts[0] as usize..] {
            let edges = match op {
                Op::Jump(edge) => std::slice::from_mut(edge),
                Op::Branch { edges, .. } => &mut edges[..],
                _ => continue,
            };
            edges
                .iter_mut()
                .for_each(|edge| edge.target = starts[edge.target as usize]);
        }
    }

    fn instruction(&mut self, block: Value<'m>, instruction: Value<'m>) -> Result<Regs> {
        let operands = instruction.operands();
        let op = match ir::opcode(instruction) {
            LLVMPHI => return self.own_registers(instruction),
            LLVMCall => return self.call(instruction),
            LLVMAlloca | LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMLoad | LLVMStore
            | LLVMFence | LLVMAtomicRMW | LLVMAtomicCmpXchg => return self.memory(instruction),
            LLVMRet => Op::Return(self.all(&operands)?.into()),
            LLVMUnreachable => Op::Unreachable,
            LLVMBr => match ir::successors(block)[..] {
                [yes, no] => Op::Branch {
                    condition: self.one(operands[0])?,
                    edges: Box::new([self.edge(block, yes)?, self.edge(block, no)?]),
                },
                _ => Op::Jump(self.edge(block, operands[0])?),
            },
            _ => return self.arithmetic(instruction),
        };
        self.emit(op);
        Ok(Vec::new())
    }

    fn edge(&mut self, from: Value<'m>, to: Value<'m>) -> Result<Edge> {
        let mut moves = Vec::new();
        for phi in ir::instructions(to)
            .into_iter()
            .take_while(|i| i.is(LLVMIsAPHINode))
        {
            let source = self.regs(ir::incoming(phi, from).context("a malformed phi")?)?;
            moves.extend(
                self.own_registers(phi)?
                    .into_iter()
                    .zip(source)
                    .filter(|(to, from)| to != from),
            );
        }
        // Phis change all at once, so a source that an earlier move overwrites is saved first.
        let mut saves = Vec::new();
        for index in 0..moves.len() {
            let source = moves[index].1;
            if moves[..index].iter().any(|&(to, _)| to == source) {
                moves[index].1 = self.fresh(1);
                saves.push((moves[index].1, source));
            }
        }
        Ok(Edge {
            target: self.blocks[&to],
            moves: [saves, moves].concat().into(),
        })
    }

    /// The registers of a phi or parameter, which it gets on first use.
    fn own_registers(&mut self, value: Value<'m>) -> Result<Regs> {
        if !self.values.contains_key(&value) {
            let count = self.type_of(value).scalars()?.len();
            let regs = span(self.fresh(count), count);
            self.values.insert(value, regs);
        }
        Ok(self.values[&value].clone())
    }

    pub fn emit(&mut self, op: Op) {
        self.unit.program.code.push(op);
        self.unit.program.code_lines.push(self.line);
    }

    /// Emits an instruction with `results` new registers, and returns those.
    pub fn define_many(&mut self, results: usize, op: impl FnOnce(Reg) -> Op) -> Regs {
        let to = self.fresh(results);
        self.emit(op(to));
        span(to, results)
    }

    pub fn define(&mut self, op: impl FnOnce(Reg) -> Op) -> Reg {
        self.define_many(1, op)[0]
    }

    /// The first of `count` new registers.
    fn fresh(&mut self, count: usize) -> Reg {
        let first = Reg::local(self.registers);
        self.registers += count as u32;
        first
    }

    pub fn type_of(&self, value: Value<'m>) -> Type<'m> {
        self.unit.layout.type_of(value)
    }

    pub fn regs(&mut self, value: Value<'m>) -> Result<Regs> {
        if !value.is(LLVMIsAConstant) {
            return self
                .values
                .get(&value)
                .cloned()
                .context("an operand that is not simulated");
        }
        let scalars = self.unit.evaluate(value)?;
        Ok(scalars
            .into_iter()
            .map(|bits| self.unit.constant(bits))
            .collect())
    }

    /// The register of a value with one scalar, or the low half of a wide integer.
    pub fn one(&mut self, value: Value<'m>) -> Result<Reg> {
        self.regs(value)?
            .first()
            .copied()
            .context("an empty operand")
    }

    pub fn all(&mut self, values: &[Value<'m>]) -> Result<Regs> {
        Ok(values
            .iter()
            .map(|&value| self.regs(value))
            .collect::<Result<Vec<_>>>()?
            .concat())
    }
}

fn span(first: Reg, count: usize) -> Regs {
    (0..count as u32).map(|n| first.plus(n)).collect()
}
