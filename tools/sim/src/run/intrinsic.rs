//! Special registers and driver services, and the way to each vendor's operations.

use super::registers::Value;
use super::step::{Flow, Step};
use super::weaken::Effect;
use super::{DISPATCH_OFFSET, lanes, nvidia};
use crate::memory::{JUNK, Owner};
use crate::program::{Intrinsic, Masked, Reg, Special, Wave};
use crate::{Fault, FaultKind};

/// The position along `axis` of item `number` in a box whose first axis varies fastest.
fn coordinate(number: u32, sides: [u32; 3], axis: u8) -> u64 {
    let (inner, rest) = sides.split_at(axis.into());
    (number / inner.iter().product::<u32>() % rest[0]).into()
}

impl Step<'_, '_> {
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        to: Reg,
        args: &[Reg],
    ) -> Result<Flow, Fault> {
        self.strand.polling.pauses |= matches!(intrinsic, Intrinsic::Read(Special::Clock(_)));
        let is_warp_sync = matches!(
            intrinsic,
            Intrinsic::Masked(Masked::Sync) | Intrinsic::Wave(Wave::Sync)
        );
        if is_warp_sync && !self.keeps(Effect::Barrier) {
            return Ok(Flow::Next);
        }
        let registers = self.registers();
        match intrinsic {
            Intrinsic::Read(special) => {
                registers.fill(to, |lane| Value::sound(self.special(special, lane)))
            }
            Intrinsic::Masked(op) => return self.request(op, to, args),
            Intrinsic::Wave(op) => self.wave(op, to, args)?,
            Intrinsic::Barrier(barrier) => return self.reach_barrier(barrier, to, args),
            Intrinsic::FindSetBit => {
                registers.map(to, [args[0], args[1], args[2]], nvidia::find_set_bit)
            }
            Intrinsic::PermuteBytes => {
                registers.map(to, [args[0], args[1], args[2]], nvidia::permute_bytes)
            }
            Intrinsic::Sleep(unit) => {
                let nanoseconds = self.largest(args[0]) * u64::from(unit);
                *self.grid.time += nanoseconds;
                self.strand.polling.pauses |= nanoseconds > 0;
                return Ok(Flow::Yield);
            }
            Intrinsic::Exit => {
                if self.grid.lockstep {
                    self.warp.strands.clear();
                    self.strand.mask = self.warp.live;
                }
                return Ok(self.end_lanes());
            }
            Intrinsic::Trap => return self.fail(FaultKind::Trap, "the kernel trapped"),
            Intrinsic::AssertFail => return self.fail_assertion(args),
            Intrinsic::Print => self.serve(to, args, |step, lane, [format, values]| {
                step.print(lane, format, values)
            })?,
            Intrinsic::Malloc => self.serve(to, args, |step, _, [size]| {
                let block = step.grid.memory.allocate(size, Owner::Malloc);
                Ok(block.map_or(0, |block| {
                    block.bytes.fill(JUNK);
                    block.address
                }))
            })?,
            Intrinsic::Free => self.serve(to, args, |step, lane, [block]| {
                let freed = if block == 0 {
                    Ok(())
                } else {
                    step.grid.memory.free(block, &Owner::Malloc)
                };
                freed
                    .map(|()| 0)
                    .map_err(|fault| step.fault(1 << lane, fault.kind, &fault.report))
            })?,
        }
        Ok(Flow::Next)
    }

    /// Calls into the driver, a lane at a time.
    fn serve<const N: usize>(
        &mut self,
        to: Reg,
        args: &[Reg],
        service: impl Fn(&mut Self, usize, [u64; N]) -> Result<u64, Fault>,
    ) -> Result<(), Fault> {
        args.iter()
            .try_for_each(|&arg| self.require_sound(arg, "the driver is given"))?;
        for lane in lanes(self.strand.mask) {
            let values = std::array::from_fn(|i| self.registers().bits(args[i], lane));
            let result = service(self, lane, values)?;
            self.registers().set(to, lane, Value::sound(result));
        }
        Ok(())
    }

    fn fail_assertion(&mut self, args: &[Reg]) -> Result<Flow, Fault> {
        let lane = self.strand.mask.trailing_zeros() as usize;
        let [claim, file, line] = [0, 1, 2].map(|i| self.registers().first(args[i]));
        let (claim, file) = (
            self.string(lane, claim, None)?,
            self.string(lane, file, None)?,
        );
        let (claim, file) = (claim.to_string_lossy(), file.to_string_lossy());
        self.fail(
            FaultKind::Trap,
            &format!("{file}:{line}: assertion `{claim}` failed"),
        )
    }

    #[inline]
    fn special(&self, special: Special, lane: usize) -> u64 {
        let (grid, first_thread) = (&self.grid, self.warp.first_thread);
        let processors = grid.options.resident_teams.max(1);
        match special {
            Special::ThreadId(axis) => {
                coordinate(first_thread + lane as u32, grid.shape.team, axis)
            }
            Special::TeamSize(axis) => grid.shape.team[usize::from(axis)].into(),
            Special::TeamId(axis) => coordinate(self.team.number, grid.shape.grid, axis),
            Special::GridSize(axis) => grid.shape.grid[usize::from(axis)].into(),
            Special::LaneId => lane as u64,
            Special::WarpId => u64::from(first_thread) / grid.width as u64,
            Special::LaneMask(wanted) => {
                let own = 1u32 << lane;
                let parts = [own - 1, own, !(own | (own - 1))].into_iter().zip(wanted);
                parts
                    .map(|(part, wanted)| u64::from(part) * u64::from(wanted))
                    .sum()
            }
            Special::ActiveMask => self.strand.mask,
            Special::Clock(tick) => *grid.time / u64::from(tick),
            Special::DynamicSharedSize => grid.shape.dynamic_shared.into(),
            Special::Processor => (self.team.number % processors).into(),
            Special::Processors => processors.into(),
            Special::ImplicitArguments => grid.launch_block,
            Special::DispatchPacket => grid.launch_block + DISPATCH_OFFSET,
        }
    }
}
