//! Instructions that touch only registers.

use crate::function::{Builder, Regs};
use crate::ir;
use crate::types::{Type, ones};
use anyhow::{Result, bail};
use gridrt_llvm::Value;
use gridrt_llvm::sys::{LLVMIntPredicate::*, LLVMOpcode::*};
use gridrt_sim::program::{FloatOp, IntOp, Number, Op, Reg};
use std::ops::Range;

/// The low and high halves of an integer.
fn halves(regs: &[Reg]) -> [Reg; 2] {
    [0, 1].map(|i| *regs.get(i).unwrap_or(&Reg::ZERO))
}

/// Which of an aggregate's scalars belong to the member at `path`.
fn member(mut aggregate: Type<'_>, path: &[u32]) -> Result<Range<usize>> {
    let mut start = 0;
    for &index in path {
        let members = aggregate.members();
        for (_, earlier) in &members[..index as usize] {
            start += earlier.scalars()?.len();
        }
        aggregate = members[index as usize].1;
    }
    Ok(start..start + aggregate.scalars()?.len())
}

impl<'m> Builder<'_, 'm> {
    pub fn arithmetic(&mut self, instruction: Value<'m>) -> Result<Regs> {
        let (args, result) = (&instruction.operands()[..], self.type_of(instruction));
        let opcode = ir::opcode(instruction);
        match opcode {
            LLVMAdd => self.ints(IntOp::Add, args),
            LLVMSub => self.ints(IntOp::Sub, args),
            LLVMMul => self.ints(IntOp::Mul, args),
            LLVMUDiv => self.ints(IntOp::UDiv, args),
            LLVMSDiv => self.ints(IntOp::SDiv, args),
            LLVMURem => self.ints(IntOp::URem, args),
            LLVMSRem => self.ints(IntOp::SRem, args),
            LLVMAnd => self.ints(IntOp::And, args),
            LLVMOr => self.ints(IntOp::Or, args),
            LLVMXor => self.ints(IntOp::Xor, args),
            LLVMShl => self.ints(IntOp::Shl, args),
            LLVMLShr => self.ints(IntOp::LShr, args),
            LLVMAShr => self.ints(IntOp::AShr, args),
            LLVMFAdd => self.floats(FloatOp::Add, args),
            LLVMFSub => self.floats(FloatOp::Sub, args),
            LLVMFMul => self.floats(FloatOp::Mul, args),
            LLVMFDiv => self.floats(FloatOp::Div, args),
            LLVMFRem => self.maths("fmod", args),
            LLVMFNeg => {
                let bits = result.width()?;
                let sign = self.number(1 << (bits - 1), bits);
                self.each(args, |b, x| Ok(b.int(IntOp::Xor, bits, x[0], &sign)))
            }
            LLVMFCmp => self.floats(
                FloatOp::Compare(ir::float_predicate(instruction) as u8),
                args,
            ),
            LLVMICmp => {
                let swapped = &[args[1], args[0]];
                match ir::int_predicate(instruction) {
                    LLVMIntEQ => self.tests(IntOp::Eq, args),
                    LLVMIntNE => self.tests(IntOp::Ne, args),
                    LLVMIntULT => self.tests(IntOp::ULess, args),
                    LLVMIntULE => self.tests(IntOp::ULessEq, args),
                    LLVMIntSLT => self.tests(IntOp::SLess, args),
                    LLVMIntSLE => self.tests(IntOp::SLessEq, args),
                    LLVMIntUGT => self.tests(IntOp::ULess, swapped),
                    LLVMIntUGE => self.tests(IntOp::ULessEq, swapped),
                    LLVMIntSGT => self.tests(IntOp::SLess, swapped),
                    LLVMIntSGE => self.tests(IntOp::SLessEq, swapped),
                }
            }
            LLVMSelect => self.each(args, |b, x| Ok(b.select(x[0][0], x[1], x[2]))),
            LLVMFreeze => self.regs(args[0]),
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr => {
                let (from, to) = (self.type_of(args[0]).width()?, result.width()?);
                self.each(args, |b, x| {
                    Ok(b.resize(x[0], from, to, opcode == LLVMSExt))
                })
            }
            LLVMFPExt | LLVMFPTrunc | LLVMFPToUI | LLVMUIToFP => {
                self.convert(args[0], result, Number::Unsigned)
            }
            LLVMFPToSI | LLVMSIToFP => self.convert(args[0], result, Number::Signed),
            LLVMBitCast => {
                let regs = self.regs(args[0])?;
                self.repack(regs, self.type_of(args[0]), result)
            }
            LLVMExtractValue => {
                let part = member(self.type_of(args[0]), &ir::indices(instruction))?;
                Ok(self.regs(args[0])?[part].to_vec())
            }
            LLVMInsertValue => {
                let mut whole = self.regs(args[0])?;
                whole.splice(
                    member(result, &ir::indices(instruction))?,
                    self.regs(args[1])?,
                );
                Ok(whole)
            }
            LLVMExtractElement => {
                let mut found = vec![Reg::ZERO; result.scalars()?.len()];
                for (element, index) in self.elements(args[0])?.iter().zip(0..) {
                    found = self.select_if_index(args[1], index, element, &found)?;
                }
                Ok(found)
            }
            LLVMInsertElement => {
                let (new, mut whole) = (self.regs(args[1])?, Vec::new());
                for (element, index) in self.elements(args[0])?.iter().zip(0..) {
                    whole.extend(self.select_if_index(args[2], index, &new, element)?);
                }
                Ok(whole)
            }
            LLVMShuffleVector => {
                let pool = [self.elements(args[0])?, self.elements(args[1])?].concat();
                let blank = vec![Reg::ZERO; pool[0].len()];
                let picks = ir::shuffle_mask(instruction).into_iter();
                Ok(picks
                    .flat_map(|pick| pick.map_or(&blank, |i| &pool[i]))
                    .copied()
                    .collect())
            }
            _ => bail!("the instruction `{}`", instruction.to_string().trim()),
        }
    }

    /// The registers of each element of a vector, or of a scalar as its only element.
    pub fn elements(&mut self, value: Value<'m>) -> Result<Vec<Regs>> {
        let (regs, length) = (self.regs(value)?, self.type_of(value).length());
        let size = regs.len() / length;
        Ok((0..length)
            .map(|i| regs[i * size..][..size].to_vec())
            .collect())
    }

    /// Applies `f` element by element if the first operand is a vector, and otherwise once.
    pub fn each(
        &mut self,
        args: &[Value<'m>],
        f: impl Fn(&mut Self, &[&[Reg]]) -> Result<Regs>,
    ) -> Result<Regs> {
        let length = self.type_of(args[0]).length();
        let split = |&arg| {
            if length == 1 {
                Ok(vec![self.regs(arg)?])
            } else {
                self.elements(arg)
            }
        };
        let args = args.iter().map(split).collect::<Result<Vec<_>>>()?;
        let mut results = Vec::new();
        for index in 0..length {
            let elements: Vec<_> = args.iter().map(|arg| &arg[index % arg.len()][..]).collect();
            results.extend(f(self, &elements)?);
        }
        Ok(results)
    }

    /// An integer constant.
    pub fn number(&mut self, value: u128, bits: u8) -> Regs {
        let parts = [value as u64, (value >> 64) as u64]
            .into_iter()
            .take(bits.div_ceil(64).into());
        parts.map(|part| self.unit.constant(part)).collect()
    }

    pub fn int(&mut self, op: IntOp, bits: u8, a: &[Reg], b: &[Reg]) -> Regs {
        let ([a, a_high], [b, b_high]) = (halves(a), halves(b));
        match bits {
            ..=64 => self.define_many(1, |to| Op::Int {
                op,
                bits,
                to,
                args: [a, b],
            }),
            _ => self.define_many(2, |to| Op::Wide {
                op,
                bits,
                to,
                args: [a, a_high, b, b_high],
            }),
        }
    }

    /// Applies an operation with one or two operands to integers or vectors of them.
    pub fn ints(&mut self, op: IntOp, args: &[Value<'m>]) -> Result<Regs> {
        let bits = self.type_of(args[0]).width()?;
        self.each(args, |b, x| {
            Ok(b.int(op, bits, x[0], x.get(1).unwrap_or(&&[][..])))
        })
    }

    /// Like [`Self::ints`], for an operation that gives one bit.
    pub fn tests(&mut self, op: IntOp, args: &[Value<'m>]) -> Result<Regs> {
        let halves = self.type_of(args[0]).width()?.div_ceil(64);
        Ok(self
            .ints(op, args)?
            .into_iter()
            .step_by(halves.into())
            .collect())
    }

    pub fn floats(&mut self, op: FloatOp, args: &[Value<'m>]) -> Result<Regs> {
        let format = self.type_of(args[0]).format()?;
        self.each(args, |b, x| {
            let args = [0, 1, 2].map(|i| x.get(i).map_or(Reg::ZERO, |arg| arg[0]));
            Ok(b.define_many(1, |to| Op::Float {
                op,
                format,
                to,
                args,
            }))
        })
    }

    pub fn select(&mut self, condition: Reg, yes: &[Reg], no: &[Reg]) -> Regs {
        let pick = |(&yes, &no)| {
            self.define(|to| Op::Select {
                to,
                args: [condition, yes, no],
            })
        };
        yes.iter().zip(no).map(pick).collect()
    }

    fn select_if_index(
        &mut self,
        index: Value<'m>,
        wanted: u64,
        yes: &[Reg],
        no: &[Reg],
    ) -> Result<Regs> {
        if let Some(index) = index.as_integer() {
            return Ok(if index == wanted { yes } else { no }.to_vec());
        }
        let (index, wanted) = (self.regs(index)?, self.number(wanted.into(), 64));
        let matches = self.int(IntOp::Eq, 64, &index, &wanted)[0];
        Ok(self.select(matches, yes, no))
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, value: &[Reg], from: u8, to: u8, signed: bool) -> Regs {
        let mut result = halves(value)[..to.div_ceil(64).into()].to_vec();
        if signed && to > from {
            let mask = self.number(u128::MAX >> (128 - to), to);
            let ([low, high], [mask_low, mask_high]) = (halves(value), halves(&mask));
            let (op, bits) = (IntOp::SignExtend, from);
            result = match to {
                ..=64 => self.int(op, bits, value, &mask),
                _ => self.define_many(2, |to| Op::Wide {
                    op,
                    bits,
                    to,
                    args: [low, high, mask_low, mask_high],
                }),
            };
        } else if to < from && !to.is_multiple_of(64) {
            let (top, mask) = (result.len() - 1, self.unit.constant(ones((to % 64).into())));
            result[top] = self.int(IntOp::And, 64, &result[top..], &[mask])[0];
        }
        result
    }

    /// Converts to or from floating point. `integer` gives an integer's signedness.
    pub fn convert(
        &mut self,
        value: Value<'m>,
        to: Type<'m>,
        integer: fn(u8) -> Number,
    ) -> Result<Regs> {
        let number = |kind: Type<'m>| {
            kind.format()
                .map(Number::Float)
                .or_else(|_| kind.width().map(integer))
        };
        let (types, results) = (
            [number(self.type_of(value))?, number(to)?],
            to.element().scalars()?.len(),
        );
        self.each(&[value], |b, x| {
            Ok(b.define_many(results, |to| Op::Convert {
                types,
                to,
                args: halves(x[0]),
            }))
        })
    }

    /// Deals a value's bits out to the scalars of another type.
    pub fn repack(&mut self, regs: Regs, from: Type<'m>, to: Type<'m>) -> Result<Regs> {
        if from.is(to) {
            return Ok(regs);
        }
        let sources: Vec<_> = from.scalars()?.into_iter().zip(regs).collect();
        let mut results = Vec::new();
        for target in to.scalars()? {
            let mut pieces = Vec::new();
            for &(source, reg) in &sources {
                let ahead = source.position as i64 - target.position as i64;
                if ahead == 0 && source.bits <= target.bits {
                    pieces.push(reg);
                } else if ahead < target.bits.into() && -ahead < source.bits.into() {
                    let op = if ahead > 0 { IntOp::Shl } else { IntOp::LShr };
                    let distance = self.unit.constant(ahead.unsigned_abs());
                    pieces.extend(self.int(op, target.bits, &[reg], &[distance]));
                }
            }
            results.extend(
                pieces
                    .into_iter()
                    .reduce(|a, b| self.int(IntOp::Or, target.bits, &[a], &[b])[0]),
            );
        }
        Ok(results)
    }
}
