//! AMD's wave operations. They act at once on the lanes in the exec mask.

use super::registers::Value;
use super::step::Step;
use super::{barrier::sync_lanes, lanes};
use crate::arithmetic::narrow;
use crate::program::{Reg, Wave};
use crate::{Fault, FaultKind};

impl Step<'_, '_> {
    pub fn wave(&mut self, op: Wave, to: Reg, args: &[Reg]) -> Result<(), Fault> {
        let (registers, exec, width) = (self.registers(), self.strand.mask, self.grid.width);
        let get = |arg: usize, lane| registers.get(args[arg], lane);
        // Operands that live in scalar registers come from the first active lane.
        let scalar = |arg: usize| get(arg, exec.trailing_zeros() as usize);
        let fetch = |arg, source: usize| (exec >> source & 1 != 0).then(|| get(arg, source));
        let absent = self.grid.absent(self.strand.frame.pc);
        let from_all =
            |bits| lanes(exec).fold(Value::sound(bits), |v, lane| v.depending_on(get(0, lane)));
        let broadcast = |value: Value| registers.fill(to, |_| value);
        match op {
            Wave::Sync => sync_lanes(self.grid, self.warp, exec),
            Wave::Ballot => broadcast(from_all(registers.lanes_where(args[0], |vote| vote != 0))),
            Wave::Reduce(op) => {
                let values = lanes(exec).map(|lane| get(0, lane).bits);
                broadcast(from_all(
                    values.reduce(|a, b| narrow(op, 32, a, b)).unwrap_or(0),
                ));
            }
            Wave::CountBelow(first) => registers.fill(to, |lane| {
                let (mask, start) = (get(0, lane), get(1, lane));
                let count = ((mask.bits << first) & ((1 << lane) - 1)).count_ones();
                Value {
                    bits: count.wrapping_add(start.bits as u32).into(),
                    ..start
                }
                .depending_on(mask)
            }),
            Wave::ReadFirst => broadcast(scalar(0)),
            Wave::ReadLane => {
                let source = scalar(1);
                broadcast(
                    fetch(0, source.bits as usize % width)
                        .unwrap_or(absent)
                        .depending_on(source),
                );
            }
            Wave::WriteLane => {
                registers.fill(to, |lane| match scalar(1).bits as usize % width == lane {
                    true => scalar(0),
                    false => get(2, lane),
                })
            }
            Wave::Gather => registers.fill(to, |lane| {
                let offset = get(0, lane);
                fetch(1, offset.bits as usize / 4 % width)
                    .unwrap_or(absent)
                    .depending_on(offset)
            }),
            Wave::Swizzle => {
                let pattern = scalar(1).bits as usize;
                if pattern >= 0xc000 {
                    return self.fail(
                        FaultKind::Unsupported,
                        "the rotate and FFT modes of `ds_swizzle`",
                    );
                }
                registers.fill(to, |lane| {
                    fetch(0, swizzle_source(pattern, lane)).unwrap_or(Value::sound(0))
                });
            }
            Wave::Dpp => {
                let [control, rows, banks, zero_fill] =
                    [2, 3, 4, 5].map(|arg| scalar(arg).bits as usize);
                if !has_dpp_control(control, width) {
                    let problem = format!("DPP control {control:#x} on {}", self.grid.program.gpu);
                    return self.fail(FaultKind::Unsupported, &problem);
                }
                registers.fill(to, |lane| {
                    let enabled = (rows >> (lane / 16)) & (banks >> (lane / 4 % 4)) & 1 != 0;
                    let fetched =
                        dpp_source(control, lane, width).and_then(|source| fetch(1, source));
                    let new = fetched.or((zero_fill != 0).then_some(Value::sound(0)));
                    new.filter(|_| enabled).unwrap_or(get(0, lane))
                });
            }
            Wave::PermuteRow { across } => {
                let [low, high, fetch_inactive, zero_fill] =
                    [2, 3, 4, 5].map(|arg| scalar(arg).bits);
                registers.fill(to, |lane| {
                    let row = (lane & !15) ^ (16 * usize::from(across));
                    let column = (((high << 32) | low) >> (4 * (lane % 16))) as usize % 16;
                    fetch(1, row + column).unwrap_or(match (fetch_inactive, zero_fill) {
                        (0, 0) => get(0, lane),
                        (0, _) => Value::sound(0),
                        _ => absent,
                    })
                });
            }
        }
        Ok(())
    }
}

/// Two bits of `pattern` for each lane of a group of four.
fn quad_source(pattern: usize, lane: usize) -> usize {
    (lane & !3) | ((pattern >> (2 * (lane % 4))) & 3)
}

fn swizzle_source(pattern: usize, lane: usize) -> usize {
    if pattern & 0x8000 != 0 {
        return quad_source(pattern, lane);
    }
    let [and, or, xor] = [0, 5, 10].map(|shift| (pattern >> shift) & 31);
    (lane & 32) | (((lane & and) | or) ^ xor)
}

/// The 64-lane GPUs have whole-wave shifts and broadcasts; the 32-lane ones have `row_xmask`.
fn has_dpp_control(control: usize, width: usize) -> bool {
    match control {
        0..=0xff
        | 0x101..=0x10f
        | 0x111..=0x11f
        | 0x121..=0x12f
        | 0x140
        | 0x141
        | 0x150..=0x15f => true,
        0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143 => width == 64,
        0x160..=0x16f => width == 32,
        _ => false,
    }
}

/// The lane that DPP reads, if it is in range.
fn dpp_source(control: usize, lane: usize, width: usize) -> Option<usize> {
    let (row, column, n) = (lane & !15, lane % 16, control % 16);
    match control {
        0..=0xff => Some(quad_source(control, lane)),
        0x101..=0x10f => (column + n < 16).then(|| lane + n), // row_shl
        0x111..=0x11f => (column >= n).then(|| lane - n),     // row_shr
        0x121..=0x12f => Some(row + (column + 16 - n) % 16),  // row_ror
        0x130 => (lane + 1 < width).then_some(lane + 1),      // wave_shl
        0x134 => Some((lane + 1) % width),                    // wave_rol
        0x138 => lane.checked_sub(1),                         // wave_shr
        0x13c => Some((lane + width - 1) % width),            // wave_ror
        0x140 => Some(lane ^ 15),                             // row_mirror
        0x141 => Some(lane ^ 7),                              // row_half_mirror
        0x142 => row.checked_sub(1),                          // row_bcast:15
        0x143 => (lane >= 32).then_some(31),                  // row_bcast:31
        0x150..=0x15f => Some(row + n),                       // row_share, row_newbcast
        _ => Some(lane ^ n),                                  // row_xmask
    }
}
