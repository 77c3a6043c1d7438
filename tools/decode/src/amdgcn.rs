//! AMD's intrinsics.

use crate::call::Call;
use crate::function::{Builder, Regs};
use crate::intrinsic::{axis, int_op};
use anyhow::{Context, Result, bail, ensure};
use gridrt_sim::program::{
    Barrier, BarrierKind, FloatOp, IntOp, Intrinsic, Op, Reg, Special, Wave, address,
};

/// `s_sleep` counts in units of this many cycles.
const SLEEP_UNIT: u32 = 64;

impl<'m> Builder<'_, 'm> {
    /// Decodes a call to `llvm.amdgcn.NAME`.
    pub fn amdgcn(&mut self, name: &str, call: Call<'_, 'm>) -> Result<Regs> {
        let (parts, args): (Vec<_>, _) = (name.split('.').collect(), call.args);
        let wave = Intrinsic::Wave;
        let intrinsic = match parts[..] {
            ["workitem", "id", name] => Intrinsic::Read(Special::ThreadId(axis(name)?)),
            ["workgroup", "id", name] => Intrinsic::Read(Special::TeamId(axis(name)?)),
            ["wave", "id"] => Intrinsic::Read(Special::WarpId),
            ["implicitarg", "ptr"] => Intrinsic::Read(Special::ImplicitArguments),
            ["dispatch", "ptr"] => Intrinsic::Read(Special::DispatchPacket),
            ["s", "memtime"] => Intrinsic::Read(Special::Clock(1)),
            ["s", "memrealtime"] => Intrinsic::Read(Special::Clock(10)),
            ["wavefrontsize"] => {
                return Ok(self.number(self.unit.program.gpu.warp_size().into(), 32));
            }
            ["mbcnt", "lo"] => wave(Wave::CountBelow(0)),
            ["mbcnt", "hi"] => wave(Wave::CountBelow(32)),
            ["ballot"] => {
                let votes = self.forward(call, wave(Wave::Ballot))?;
                let width = self.unit.program.gpu.warp_size() as u8;
                return Ok(self.resize(
                    &votes,
                    width,
                    self.type_of(call.instruction).width()?,
                    false,
                ));
            }
            ["inverse", "ballot"] => {
                let (mask, lane) = (self.regs(args[0])?, self.read(call, Special::LaneId)?);
                return Ok(self.int(IntOp::LShr, 1, &mask, &lane));
            }
            ["readfirstlane"] => return self.move_across(call, Wave::ReadFirst),
            ["readlane"] => return self.move_across(call, Wave::ReadLane),
            ["writelane"] => return self.move_across(call, Wave::WriteLane),
            ["update", "dpp"] => return self.move_across(call, Wave::Dpp),
            ["permlane16"] => return self.move_across(call, Wave::PermuteRow { across: false }),
            ["permlanex16"] => return self.move_across(call, Wave::PermuteRow { across: true }),
            ["mov", "dpp"] => {
                let args = [vec![Reg::ZERO], self.all(args)?].concat();
                return self.special(call, wave(Wave::Dpp), args);
            }
            ["ds", "bpermute"] => wave(Wave::Gather),
            ["ds", "swizzle"] => wave(Wave::Swizzle),
            ["wave", "reduce", op] if self.type_of(args[0]).bits() == 32 => {
                wave(Wave::Reduce(int_op(op).context("an unknown intrinsic")?))
            }
            ["wave", "barrier"] => wave(Wave::Sync),
            ["s", "barrier"] => {
                let barrier = Barrier {
                    kind: BarrierKind::Sync,
                    aligned: false,
                    counted: false,
                };
                return self.special(call, Intrinsic::Barrier(barrier), vec![Reg::ZERO; 3]);
            }
            ["s", "sleep"] => Intrinsic::Sleep(SLEEP_UNIT),
            ["endpgm"] => Intrinsic::Exit,
            ["unreachable"] => {
                self.emit(Op::Unreachable);
                return Ok(Vec::new());
            }
            ["s", "waitcnt" | "nop" | "setprio"] | ["sched", "barrier"] => return Ok(Vec::new()),
            ["is", "shared"] => return self.is_in_window(args[0], address::SHARED),
            ["is", "private"] => return self.is_in_window(args[0], address::PRIVATE),
            ["frexp", "mant"] => return self.floats(FloatOp::Fraction, args),
            ["frexp", "exp"] => return self.floats(FloatOp::Exponent, args),
            ["log"] => return self.maths("log2", args),
            [function @ ("rcp" | "rsq" | "sqrt" | "exp2")] => return self.maths(function, args),
            _ => bail!("an unknown intrinsic"),
        };
        self.forward(call, intrinsic)
    }

    /// An operation that moves a value of any type between lanes, a scalar at a time.
    fn move_across(&mut self, call: Call<'_, 'm>, op: Wave) -> Result<Regs> {
        let args = call
            .args
            .iter()
            .map(|&arg| self.regs(arg))
            .collect::<Result<Vec<_>>>()?;
        let mut results = Vec::new();
        for index in 0..args[0].len() {
            let args = args.iter().map(|arg| arg[index % arg.len()]).collect();
            results.push(self.special(call, Intrinsic::Wave(op), args)?[0]);
        }
        Ok(results)
    }

    /// Decodes `llvm.read_register`, which is how older code reads the exec mask.
    pub fn amd_register(&mut self, call: Call<'_, 'm>) -> Result<Regs> {
        let name = call.args[0].to_string();
        ensure!(name.contains("\"exec"), "the register `{name}`");
        if !name.contains("exec_hi") {
            return self.read(call, Special::ActiveMask);
        }
        let exec = self.special(call, Intrinsic::Read(Special::ActiveMask), Vec::new())?;
        let half = self.number(32, 64);
        Ok(self.int(IntOp::LShr, 64, &exec, &half))
    }
}
