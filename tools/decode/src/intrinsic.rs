//! The intrinsics that all targets have.

use crate::call::Call;
use crate::function::{Builder, Regs};
use crate::memory::plain_places;
use anyhow::{Context, Result};
use gridrt_llvm::Value;
use gridrt_sim::program::address;
use gridrt_sim::program::{FloatOp, IntOp, Intrinsic, Number, Op, Place, Reg, Special};

/// Drops the suffixes that spell an overloaded intrinsic's types, such as `.v4f32.p0`.
fn without_types(mut name: &str) -> &str {
    let is_type = |part: &str| {
        let letters: String = part.chars().filter(|c| !c.is_ascii_digit()).collect();
        let known = matches!(
            letters.trim_start_matches('v'),
            "i" | "f" | "bf" | "p" | "ip" | "fp"
        );
        known && letters.len() < part.len()
    };
    while let Some((rest, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = rest;
    }
    name
}

/// The operation on two integers that an intrinsic or a reduction names.
pub fn int_op(name: &str) -> Option<IntOp> {
    Some(match name {
        "add" => IntOp::Add,
        "mul" => IntOp::Mul,
        "and" => IntOp::And,
        "or" => IntOp::Or,
        "xor" => IntOp::Xor,
        "umin" => IntOp::UMin,
        "umax" => IntOp::UMax,
        "smin" | "min" => IntOp::SMin,
        "smax" | "max" => IntOp::SMax,
        "uadd.sat" => IntOp::UAddSat,
        "usub.sat" => IntOp::USubSat,
        "sadd.sat" => IntOp::SAddSat,
        "ssub.sat" => IntOp::SSubSat,
        "abs" => IntOp::Abs,
        "ctpop" => IntOp::CountOnes,
        "ctlz" => IntOp::LeadingZeros,
        "cttz" => IntOp::TrailingZeros,
        "bswap" => IntOp::SwapBytes,
        "bitreverse" => IntOp::ReverseBits,
        _ => return None,
    })
}

impl<'m> Builder<'_, 'm> {
    /// Decodes a call to `llvm.NAME`.
    pub fn intrinsic(&mut self, name: &str, call: Call<'_, 'm>) -> Result<Regs> {
        let (name, args, result) = (
            without_types(name),
            call.args,
            self.type_of(call.instruction),
        );
        if let Some(name) = name.strip_prefix("nvvm.") {
            return self.nvptx(name, call);
        } else if let Some(name) = name.strip_prefix("amdgcn.") {
            return self.amdgcn(name, call);
        } else if let Some(name) = name.strip_prefix("vector.reduce.") {
            return self.reduce_vector(name, args);
        } else if let Some(op) = int_op(name) {
            return self.ints(op, args);
        }
        let op = match name {
            "lifetime.start"
            | "lifetime.end"
            | "invariant.end"
            | "va_end"
            | "donothing"
            | "sideeffect"
            | "prefetch"
            | "fake.use"
            | "experimental.noalias.scope.decl" => return Ok(Vec::new()),
            "expect"
            | "expect.with.probability"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "threadlocal.address"
            | "arithmetic.fence" => return self.regs(args[0]),
            "invariant.start" => return Ok(vec![Reg::ZERO]),
            "trap" | "debugtrap" | "ubsantrap" => return self.forward(call, Intrinsic::Trap),
            "readcyclecounter" => return self.read(call, Special::Clock(1)),
            // AMD's steady counter runs at 100 MHz.
            "readsteadycounter" => {
                return self.read(
                    call,
                    Special::Clock(if self.unit.is_amd() { 10 } else { 1 }),
                );
            }
            "read_register" if self.unit.is_amd() => return self.amd_register(call),
            "assume" => Op::Assume(self.one(args[0])?),
            "memcpy" | "memcpy.inline" | "memmove" => Op::Copy {
                target: self.pointer(args[0])?,
                source: self.pointer(args[1])?,
                bytes: self.one(args[2])?,
            },
            "memset" | "memset.inline" => Op::Fill {
                target: self.pointer(args[0])?,
                value: self.one(args[1])?,
                bytes: self.one(args[2])?,
            },
            "va_start" => {
                let list = plain_places(self.pointer(args[0])?, 0, self.type_of(args[0]))?[0];
                Op::Store {
                    value: self.variadic,
                    place: Place { size: 8, ..list },
                }
            }
            "va_copy" => Op::Copy {
                target: self.pointer(args[0])?,
                source: self.pointer(args[1])?,
                bytes: self.unit.constant(8),
            },
            "stacksave" => {
                let top = self.alloca(Reg::ZERO, 1);
                return Ok(vec![self.cast(top, result.space()?)]);
            }
            "stackrestore" => {
                let top = self.pointer(args[0])?;
                Op::RestoreStack(self.cast(top, address::Space::Private))
            }
            _ => return self.computation(name, call),
        };
        self.emit(op);
        Ok(Vec::new())
    }

    fn computation(&mut self, name: &str, call: Call<'_, 'm>) -> Result<Regs> {
        let (args, result) = (call.args, self.type_of(call.instruction));
        let mut checked = |op, test| Ok([self.ints(op, args)?, self.tests(test, args)?].concat());
        match name {
            "uadd.with.overflow" => checked(IntOp::Add, IntOp::UAddOverflows),
            "usub.with.overflow" => checked(IntOp::Sub, IntOp::ULess),
            "umul.with.overflow" => checked(IntOp::Mul, IntOp::UMulOverflows),
            "sadd.with.overflow" => checked(IntOp::Add, IntOp::SAddOverflows),
            "ssub.with.overflow" => checked(IntOp::Sub, IntOp::SSubOverflows),
            "smul.with.overflow" => checked(IntOp::Mul, IntOp::SMulOverflows),
            "ptrmask" => self.ints(IntOp::And, args),
            "fshl" | "fshr" => {
                let bits = result.width()?;
                let width = self.number(bits.into(), bits);
                self.each(args, |b, x| {
                    let shift = b.int(IntOp::URem, bits, x[2], &width);
                    let rest = b.int(IntOp::Sub, bits, &width, &shift);
                    let (up, down) = if name == "fshl" {
                        (shift, rest)
                    } else {
                        (rest, shift)
                    };
                    let (high, low) = (
                        b.int(IntOp::Shl, bits, x[0], &up),
                        b.int(IntOp::LShr, bits, x[1], &down),
                    );
                    Ok(b.int(IntOp::Or, bits, &high, &low))
                })
            }
            "ucmp" | "scmp" => {
                let (from, to) = (self.type_of(args[0]).width()?, result.width()?);
                let less = if name == "ucmp" {
                    IntOp::ULess
                } else {
                    IntOp::SLess
                };
                self.each(args, |b, x| {
                    let (above, below) =
                        (b.int(less, from, x[1], x[0]), b.int(less, from, x[0], x[1]));
                    Ok(b.int(IntOp::Sub, to, &above, &below))
                })
            }
            "fptoui.sat" => self.convert(args[0], result, Number::Unsigned),
            "fptosi.sat" => self.convert(args[0], result, Number::Signed),
            "is.fpclass" => self.floats(
                FloatOp::IsClass(args[1].as_integer().unwrap_or(0) as u16),
                &args[..1],
            ),
            "frexp" => Ok([
                self.floats(FloatOp::Fraction, args)?,
                self.floats(FloatOp::Exponent, args)?,
            ]
            .concat()),
            "sincos" => Ok([self.maths("sin", args)?, self.maths("cos", args)?].concat()),
            "lround" | "llround" | "lrint" | "llrint" => self.library(name, call),
            _ => self.maths(name, args),
        }
    }

    fn reduce_vector(&mut self, name: &str, args: &[Value<'m>]) -> Result<Regs> {
        let kind = self.type_of(args[0]);
        let mut elements = Vec::new();
        for &arg in args {
            elements.extend(self.elements(arg)?);
        }
        let reduced = if let Some(op) = int_op(name) {
            let bits = kind.width()?;
            elements
                .into_iter()
                .reduce(|a, b| self.int(op, bits, &a, &b))
        } else {
            let (format, op) = (
                kind.format()?,
                match name {
                    "fadd" => FloatOp::Add,
                    "fmul" => FloatOp::Mul,
                    _ => FloatOp::library(name).context("an unknown intrinsic")?,
                },
            );
            elements.into_iter().reduce(|a, b| {
                self.define_many(1, |to| Op::Float {
                    op,
                    format,
                    to,
                    args: [a[0], b[0], Reg::ZERO],
                })
            })
        };
        reduced.context("an empty vector")
    }

    /// Reads a special register, cut to the width of the call's result.
    pub fn read(&mut self, call: Call<'_, 'm>, special: Special) -> Result<Regs> {
        let value = self.special(call, Intrinsic::Read(special), Vec::new())?;
        let bits = self.type_of(call.instruction).width()?;
        let may_overflow = matches!(special, Special::Clock(_) | Special::ActiveMask if bits < 64);
        Ok(if may_overflow {
            self.resize(&value, 64, bits, false)
        } else {
            value
        })
    }

    /// Tests whether a generic pointer is in one of the address windows.
    pub fn is_in_window(&mut self, pointer: Value<'m>, window: u64) -> Result<Regs> {
        let (pointer, mask) = (
            self.regs(pointer)?,
            self.unit.constant(address::window(u64::MAX)),
        );
        let (found, wanted) = (
            self.int(IntOp::And, 64, &pointer, &[mask]),
            self.unit.constant(window),
        );
        Ok(self.int(IntOp::Eq, 64, &found, &[wanted]))
    }
}

/// The number of the axis `x`, `y` or `z`.
pub fn axis(name: &str) -> Result<u8> {
    let position = ["x", "y", "z"].iter().position(|&axis| axis == name);
    Ok(position.context("an unknown intrinsic")? as u8)
}
