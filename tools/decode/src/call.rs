//! Calls, including those to the driver and the maths library.

use crate::function::{Builder, Regs};
use crate::ir;
use crate::memory::plain_places;
use anyhow::{Context, Result, anyhow, ensure};
use gridrt_llvm::Value;
use gridrt_llvm::sys::core::*;
use gridrt_sim::program::address::Space;
use gridrt_sim::program::{FloatOp, IntOp, Intrinsic, Number, Op, Reg};

/// A call that is being decoded.
#[derive(Clone, Copy)]
pub struct Call<'a, 'm> {
    pub instruction: Value<'m>,
    pub args: &'a [Value<'m>],
}

impl<'m> Builder<'_, 'm> {
    pub fn call(&mut self, instruction: Value<'m>) -> Result<Regs> {
        let operands = instruction.operands();
        let (&callee, args) = operands.split_last().context("a call with no callee")?;
        let call = Call { instruction, args };
        let results = self.type_of(instruction).scalars()?.len();
        if callee.is(LLVMIsAInlineAsm) {
            return self.assembly(&ir::assembly(callee), call, results);
        }
        // On AMD the runtime's `vprintf` talks to a thread of the host library, which we stand in for.
        if callee.is(LLVMIsAFunction) && (callee.is_declaration() || callee.name() == "vprintf") {
            let name = callee.name();
            return match name.strip_prefix("llvm.") {
                Some(short) => self
                    .intrinsic(short, call)
                    .map_err(|why| anyhow!("{why}: `{name}`")),
                None => self.external(&name, call),
            };
        }
        let callee = self.one(callee)?;
        self.with_arguments(call, |b, args| {
            b.define_many(results, |to| Op::Call {
                callee,
                args: args.into(),
                to,
                results: results as u32,
            })
        })
    }

    /// The kinds of inline assembly that are common outside hand-tuned code.
    fn assembly(&mut self, text: &str, call: Call<'_, 'm>, results: usize) -> Result<Regs> {
        let inputs = self.all(call.args)?;
        let pause = text
            .strip_prefix("nanosleep.u32 ")
            .and_then(|rest| rest.strip_suffix(';'));
        if let Some(nanoseconds) = pause.and_then(|digits| digits.parse().ok()) {
            let once = self.number(1, 32);
            return self.special(call, Intrinsic::Sleep(nanoseconds), once);
        }
        if text.starts_with("prefetch.") {
            return Ok(Vec::new());
        }
        // Empty assembly only hides values from the optimiser: its outputs are its inputs.
        ensure!(
            text.is_empty() && results <= inputs.len(),
            "the inline assembly `{text}`"
        );
        Ok(inputs[..results].to_vec())
    }

    /// Passes `emit` the arguments. Variadic ones become a pointer to a buffer on the stack.
    fn with_arguments(
        &mut self,
        call: Call<'_, 'm>,
        emit: impl FnOnce(&mut Self, Regs) -> Regs,
    ) -> Result<Regs> {
        let Some(fixed) = ir::fixed_arguments(call.instruction) else {
            let args = self.all(call.args)?;
            return Ok(emit(self, args));
        };
        let (mut offsets, mut size) = (Vec::new(), 0u64);
        for &arg in &call.args[fixed..] {
            let align = if self.unit.is_amd() {
                4
            } else {
                self.type_of(arg).align()
            };
            offsets.push(size.next_multiple_of(align.into()));
            size = offsets[offsets.len() - 1] + self.type_of(arg).size();
        }
        let bytes = self.unit.constant(size);
        let buffer = self.alloca(bytes, 16);
        for (&arg, offset) in call.args[fixed..].iter().zip(offsets) {
            self.store(arg, plain_places(buffer, offset, self.type_of(arg))?)?;
        }
        let mut args = self.all(&call.args[..fixed])?;
        args.push(self.cast(buffer, Space::Generic));
        let results = emit(self, args);
        self.emit(Op::RestoreStack(buffer.reg));
        Ok(results)
    }

    /// Emits an intrinsic, which has room for two results, and returns those that `call` has.
    pub fn special(
        &mut self,
        call: Call<'_, 'm>,
        intrinsic: Intrinsic,
        args: Regs,
    ) -> Result<Regs> {
        let mut results = self.define_many(2, |to| Op::Intrinsic {
            intrinsic,
            to,
            args: args.into(),
        });
        results.truncate(self.type_of(call.instruction).scalars()?.len());
        Ok(results)
    }

    /// Emits an intrinsic with the call's own arguments.
    pub fn forward(&mut self, call: Call<'_, 'm>, intrinsic: Intrinsic) -> Result<Regs> {
        let args = self.all(call.args)?;
        self.special(call, intrinsic, args)
    }

    /// A function that the module does not define.
    fn external(&mut self, name: &str, call: Call<'_, 'm>) -> Result<Regs> {
        let intrinsic = match (name, call.args.len()) {
            ("vprintf", 2) => Intrinsic::Print,
            ("printf", 1..) if ir::fixed_arguments(call.instruction) == Some(1) => {
                let intrinsic = Intrinsic::Print;
                return self.with_arguments(call, |b, args| {
                    b.define_many(1, |to| Op::Intrinsic {
                        intrinsic,
                        to,
                        args: args.into(),
                    })
                });
            }
            ("malloc", 1) => Intrinsic::Malloc,
            ("free", 1) => Intrinsic::Free,
            ("__assertfail" | "__assert_fail", 3..) => Intrinsic::AssertFail,
            ("__nvvm_reflect", 1) => return self.nvptx("reflect", call),
            _ => {
                return self
                    .library(name, call)
                    .with_context(|| format!("the undefined function `{name}`"));
            }
        };
        self.forward(call, intrinsic)
    }

    /// A maths function, as C, NVIDIA's libdevice or AMD's ocml names it.
    pub fn library(&mut self, name: &str, call: Call<'_, 'm>) -> Result<Regs> {
        let prefixes = ["__nv_fast_", "__nv_", "__ocml_native_", "__ocml_"];
        let name = prefixes
            .iter()
            .find_map(|prefix| name.strip_prefix(prefix))
            .unwrap_or(name);
        let result = self.type_of(call.instruction);
        let first = self.type_of(*call.args.first().context("no operand")?);
        let suffixes: &[&str] = if first.bits() == 64 {
            &["_f64"]
        } else {
            &["_f32", "_f16", "f"]
        };
        let name = suffixes
            .iter()
            .find_map(|suffix| name.strip_suffix(suffix))
            .unwrap_or(name);
        let class = |b: &mut Self, classes| b.floats(FloatOp::IsClass(classes), call.args);
        match name {
            "abs" | "labs" | "llabs" => self.ints(IntOp::Abs, call.args),
            "isnan" | "isnand" => class(self, 0x003),
            "isinf" | "isinfd" => class(self, 0x204),
            "finite" | "isfinite" | "isfinited" => class(self, 0x1f8),
            "signbit" | "signbitd" => class(self, 0x03c),
            "lround" | "llround" | "lrint" | "llrint" => {
                let types = [
                    Number::Float(first.format()?),
                    Number::Signed(result.width()?),
                ];
                let whole = self.maths(name.trim_start_matches('l'), call.args)?[0];
                Ok(self.define_many(1, |to| Op::Convert {
                    types,
                    to,
                    args: [whole, Reg::ZERO],
                }))
            }
            _ => self.maths(name, call.args),
        }
    }

    /// A function of floating-point numbers, by its name for `double`.
    pub fn maths(&mut self, name: &str, args: &[Value<'m>]) -> Result<Regs> {
        ensure!(!args.is_empty(), "an unknown intrinsic");
        let op = match name {
            "fma" | "fmuladd" => FloatOp::Fma,
            "ldexp" | "scalbn" => FloatOp::Ldexp,
            "powi" | "pown" => {
                let (format, op) = (
                    self.type_of(args[0]).format()?,
                    FloatOp::library("pow").context("no `pow`")?,
                );
                let power = self.convert(args[1], self.type_of(args[0]), Number::Signed)?[0];
                return self.each(&args[..1], |b, x| {
                    Ok(b.define_many(1, |to| Op::Float {
                        op,
                        format,
                        to,
                        args: [x[0][0], power, Reg::ZERO],
                    }))
                });
            }
            _ => FloatOp::library(name).context("an unknown intrinsic")?,
        };
        self.floats(op, args)
    }
}
