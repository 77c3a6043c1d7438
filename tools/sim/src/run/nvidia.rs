//! NVIDIA's warp operations. Lanes may come to one from different instructions.

use super::registers::{Registers, Value};
use super::step::{Flow, Step};
use super::warp::{State, Warp};
use super::{Grid, barrier::sync_lanes, lanes};
use crate::arithmetic::narrow;
use crate::memory::Doubt;
use crate::program::{Masked, Reg, Shuffle};
use crate::{Fault, FaultKind};

/// One lane's part in an operation that has not happened yet.
#[derive(Clone, Copy)]
pub struct Request {
    pub mask: u64,
    op: Masked,
    operands: [Value; 3],
    /// The first of two result registers, counted from the start of the register file.
    result: Reg,
    pc: u32,
}

impl Step<'_, '_> {
    pub fn request(&mut self, op: Masked, to: Reg, args: &[Reg]) -> Result<Flow, Fault> {
        self.require_sound(args[0], "a lane mask depends on")?;
        let frame = self.strand.frame;
        let registers = self.grid.registers(&self.warp.registers, &self.strand);
        for lane in lanes(self.strand.mask) {
            let mask = registers.bits(args[0], lane);
            if mask >> lane & 1 == 0 {
                let problem = format!("lane {lane} is not in its own mask {mask:#010x}");
                return Err(self.fault(1 << lane, FaultKind::Mask, &problem));
            }
            let operand = |i: usize| registers.get(*args.get(i + 1).unwrap_or(&Reg::ZERO), lane);
            let operands = [operand(0), operand(1), operand(2)];
            self.warp.lanes[lane].request = Some(Request {
                mask,
                op,
                operands,
                result: to.plus(frame.base),
                pc: frame.pc,
            });
        }
        self.strand.state = State::AtMasked;
        Ok(Flow::Moved)
    }
}

/// Performs each operation whose lanes have all arrived or ended.
pub(super) fn complete_requests(grid: &mut Grid<'_>, warp: &mut Warp) {
    let waiting = warp
        .strands
        .iter()
        .filter(|s| matches!(s.state, State::AtMasked));
    let waiting = waiting.fold(0, |mask, strand| mask | strand.mask);
    let (mut unseen, mut done) = (waiting, 0);
    while let Some(first) = lanes(unseen)
        .next()
        .and_then(|lane| warp.lanes[lane].request)
    {
        let members = first.mask & warp.live;
        let agrees = |&lane: &usize| {
            warp.lanes[lane]
                .request
                .as_ref()
                .is_some_and(|r| (r.mask, r.op) == (first.mask, first.op))
        };
        let present = lanes(members & unseen)
            .filter(agrees)
            .fold(0, |mask, lane| mask | (1 << lane));
        unseen &= !present;
        if present == members {
            match first.op {
                Masked::Sync => sync_lanes(grid, warp, members),
                _ => exchange(grid, warp, first.op, members),
            }
            done |= members;
        }
    }
    for index in (0..warp.strands.len()).filter(|_| done != 0) {
        let strand = &mut warp.strands[index];
        if strand.mask & !done == 0 {
            strand.resume();
        } else if strand.mask & done != 0 {
            let mut served = strand.split_off(strand.mask & done);
            served.resume();
            warp.strands.push(served);
        }
    }
}

fn exchange(grid: &Grid<'_>, warp: &Warp, op: Masked, members: u64) {
    let request = |lane: usize| {
        warp.lanes[lane]
            .request
            .as_ref()
            .expect("every member has arrived")
    };
    let input = |lane: usize| request(lane).operands[0];
    let having = |bits| {
        lanes(members).fold(0, |mask, lane| {
            mask | (u64::from(input(lane).bits == bits) << lane)
        })
    };
    let first = input(members.trailing_zeros() as usize);
    let all = lanes(members).fold(first, |value, lane| value.depending_on(input(lane)));
    let common = match op {
        Masked::Ballot => members & !having(0),
        Masked::Reduce(op) => lanes(members)
            .skip(1)
            .fold(first.bits, |a, lane| narrow(op, 32, a, input(lane).bits)),
        Masked::Uniform => (having(first.bits) == members).into(),
        Masked::MatchAll if having(first.bits) == members => members,
        _ => 0,
    };
    let registers = Registers {
        base: 0,
        ..grid.registers(&warp.registers, &warp.strands[0])
    };
    for lane in lanes(members) {
        let &Request {
            operands: [own, selector, bounds],
            result,
            pc,
            ..
        } = request(lane);
        let (value, flag) = match op {
            Masked::Shuffle(mode) => {
                let source =
                    shuffle_source(mode, lane as i64, selector.bits as i64, bounds.bits as i64);
                let value = match source {
                    None => own,
                    Some(source) if members >> source & 1 != 0 => input(source),
                    Some(_) => grid.absent(pc),
                };
                (
                    value.depending_on(selector),
                    Value {
                        bits: source.is_some().into(),
                        ..selector
                    },
                )
            }
            Masked::MatchAny => (
                Value {
                    bits: having(own.bits),
                    ..all
                },
                all,
            ),
            _ => (
                Value {
                    bits: common,
                    ..all
                },
                Value {
                    bits: (common != 0).into(),
                    ..all
                },
            ),
        };
        registers.set(result, lane, value);
        registers.set(result.plus(1), lane, flag);
    }
}

impl Grid<'_> {
    /// What the instruction at `pc` gets from a lane that does not take part.
    pub(super) fn absent(&self, pc: u32) -> Value {
        let doubt = if self.options.checks {
            Doubt::from(pc)
        } else {
            Doubt::NONE
        };
        Value { bits: 0, doubt }
    }
}

/// The lane that a shuffle reads, if it is in range. `bounds` packs a segment mask and a clamp.
fn shuffle_source(mode: Shuffle, lane: i64, selector: i64, bounds: i64) -> Option<usize> {
    let (selector, segment) = (selector & 31, (bounds >> 8) & 31);
    let (start, within) = (lane & segment, !segment & 31);
    let limit = start | (bounds & within);
    let source = match mode {
        Shuffle::Up => return (lane - selector >= limit).then_some((lane - selector) as usize),
        Shuffle::Down => lane + selector,
        Shuffle::Butterfly => lane ^ selector,
        Shuffle::Index => start | (selector & within),
    };
    (source <= limit).then_some(source as usize)
}

/// `fns`: the position of the `offset`-th set bit from `base`, upwards or downwards.
pub fn find_set_bit([mask, base, offset]: [u64; 3]) -> u64 {
    let (offset, base) = (offset as i32, base as usize);
    let set = lanes(mask);
    let found = match offset {
        0 => set.into_iter().find(|&bit| bit == base),
        1.. => set.filter(|&bit| bit >= base).nth(offset as usize - 1),
        _ => {
            let below = set.filter(|&bit| bit <= base);
            let skip = below
                .clone()
                .count()
                .checked_sub(offset.unsigned_abs() as usize);
            skip.and_then(|skip| below.into_iter().nth(skip))
        }
    };
    found.map_or(u32::MAX.into(), |bit| bit as u64)
}

/// `prmt`: each nibble of `selector` picks a byte, or with its top bit set that byte's sign.
pub fn permute_bytes([low, high, selector]: [u64; 3]) -> u64 {
    let bytes = ((high << 32) | low).to_le_bytes();
    let pick = |nibble: u64| match bytes[nibble as usize & 7] {
        byte if nibble & 8 != 0 => (byte as i8 >> 7) as u8,
        byte => byte,
    };
    u32::from_le_bytes([0, 4, 8, 12].map(|shift| pick(selector >> shift))).into()
}
