//! NVIDIA's intrinsics.

use crate::call::Call;
use crate::function::{Builder, Regs};
use crate::intrinsic::{axis, int_op};
use anyhow::{Context, Result, bail};
use gridrt_sim::program::{
    Barrier, BarrierKind, FloatOp, IntOp, Intrinsic, Masked, Op, Order, Reg, Scope, Shuffle,
    Special, address,
};

impl<'m> Builder<'_, 'm> {
    /// Decodes a call to `llvm.nvvm.NAME`.
    pub fn nvptx(&mut self, name: &str, call: Call<'_, 'm>) -> Result<Regs> {
        let (parts, args): (Vec<_>, _) = (name.split('.').collect(), call.args);
        let masked = Intrinsic::Masked;
        let intrinsic = match parts[..] {
            ["read", "ptx", "sreg", "warpsize"] => return Ok(self.number(32, 32)),
            // Launches never overlap here.
            ["read", "ptx", "sreg", "gridid"] => return Ok(self.number(1, 32)),
            ["read", "ptx", "sreg", ref register @ ..] => {
                return self.read(call, special(register)?);
            }
            ["move"] => return self.all(&args[..1]),
            ["activemask"] => Intrinsic::Read(Special::ActiveMask),
            ["bar", "warp", "sync"] => masked(Masked::Sync),
            ["shfl", "sync", "idx"] => masked(Masked::Shuffle(Shuffle::Index)),
            ["shfl", "sync", "up"] => masked(Masked::Shuffle(Shuffle::Up)),
            ["shfl", "sync", "down"] => masked(Masked::Shuffle(Shuffle::Down)),
            ["shfl", "sync", "bfly"] => masked(Masked::Shuffle(Shuffle::Butterfly)),
            ["vote", "ballot", "sync"] => masked(Masked::Ballot),
            ["vote", "all", "sync"] => masked(Masked::Reduce(IntOp::And)),
            ["vote", "any", "sync"] => masked(Masked::Reduce(IntOp::Or)),
            ["vote", "uni", "sync"] => masked(Masked::Uniform),
            ["match", "any", "sync"] => masked(Masked::MatchAny),
            ["match", "all", "sync"] => masked(Masked::MatchAll),
            ["redux", "sync", op] => {
                let (op, args) = (
                    int_op(op).context("an unknown intrinsic")?,
                    self.all(&[args[1], args[0]])?,
                );
                return self.special(call, masked(Masked::Reduce(op)), args);
            }
            ["barrier", "cta", ref form @ ..] => return self.nvptx_barrier(form, call),
            ["membar", level @ ("cta" | "gl" | "sys")] => {
                let scope = if level == "cta" {
                    Scope::Team
                } else {
                    Scope::Device
                };
                self.emit(Op::Fence(Order {
                    scope,
                    acquire: true,
                    release: true,
                }));
                return Ok(Vec::new());
            }
            ["nanosleep"] => Intrinsic::Sleep(1),
            ["exit"] => Intrinsic::Exit,
            ["fns"] => Intrinsic::FindSetBit,
            ["prmt"] => Intrinsic::PermuteBytes,
            ["isspacep", "global"] => return self.is_in_window(args[0], address::GLOBAL),
            ["isspacep", "shared"] => return self.is_in_window(args[0], address::SHARED),
            ["isspacep", "local"] => return self.is_in_window(args[0], address::PRIVATE),
            ["reflect"] => {
                let query = args[0]
                    .as_bytes()
                    .context("a query that is not a constant")?;
                let version: u128 = self
                    .unit
                    .program
                    .gpu
                    .name()
                    .trim_start_matches("sm_")
                    .parse()?;
                return Ok(self.number(
                    if query == b"__CUDA_ARCH\0" {
                        10 * version
                    } else {
                        0
                    },
                    32,
                ));
            }
            ["mulhi", "us" | "ui" | "ull"] => return self.ints(IntOp::UMulHigh, args),
            ["mulhi", "s" | "i" | "ll"] => return self.ints(IntOp::SMulHigh, args),
            ["add", "rn", "f" | "d"] => return self.floats(FloatOp::Add, args),
            ["mul", "rn", "f" | "d"] => return self.floats(FloatOp::Mul, args),
            ["div", "rn" | "approx", "f" | "d"] => return self.floats(FloatOp::Div, args),
            [function, "f" | "d"]
            | [function, "rn" | "approx", "f" | "d"]
            | [function, "approx"]
                if function != "round" =>
            {
                return self.maths(function, args);
            }
            _ => bail!("an unknown intrinsic"),
        };
        self.forward(call, intrinsic)
    }

    fn nvptx_barrier(&mut self, form: &[&str], call: Call<'_, 'm>) -> Result<Regs> {
        let kind = match form {
            ["sync", ..] => BarrierKind::Sync,
            ["arrive", ..] => BarrierKind::Arrive,
            ["red", "popc", ..] => BarrierKind::Count,
            ["red", "and", ..] => BarrierKind::All,
            ["red", "or", ..] => BarrierKind::Any,
            _ => bail!("an unknown intrinsic"),
        };
        let (aligned, counted) = (form.contains(&"aligned"), form.contains(&"count"));
        let mut args = self.all(call.args)?;
        if !counted {
            args.insert(1, Reg::ZERO);
        }
        args.resize(3, Reg::ZERO);
        self.special(
            call,
            Intrinsic::Barrier(Barrier {
                kind,
                aligned,
                counted,
            }),
            args,
        )
    }
}

fn special(register: &[&str]) -> Result<Special> {
    Ok(match *register {
        ["tid", name] => Special::ThreadId(axis(name)?),
        ["ntid", name] => Special::TeamSize(axis(name)?),
        ["ctaid", name] => Special::TeamId(axis(name)?),
        ["nctaid", name] => Special::GridSize(axis(name)?),
        ["laneid"] => Special::LaneId,
        ["warpid"] => Special::WarpId,
        ["lanemask", test] => Special::LaneMask(['l', 'e', 'g'].map(|part| test.contains(part))),
        ["clock" | "clock64" | "globaltimer"] | ["globaltimer", "lo"] => Special::Clock(1),
        ["dynamic_smem_size"] => Special::DynamicSharedSize,
        ["smid"] => Special::Processor,
        ["nsmid"] => Special::Processors,
        _ => bail!("an unknown special register"),
    })
}
