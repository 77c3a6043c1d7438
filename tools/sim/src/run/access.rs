//! Loads, stores, atomics and fences.

use super::lanes;
use super::registers::Value;
use super::step::{Flow, Step};
use crate::arithmetic::{float, narrow};
use crate::memory::{Doubt, JUNK, Region};
use crate::program::{IntOp, Order, Place, Pointer, Reg, Scope, Update, address};
use crate::race::Access;
use crate::{Fault, FaultKind};
use std::ops::Range;

const STORE_USAGE: &str = "global memory is given";

impl Step<'_, '_> {
    /// The region that holds an access.
    #[inline(always)]
    fn region(
        &mut self,
        lane: usize,
        at: u64,
        size: u64,
        writes: bool,
    ) -> Result<&mut Region, Fault> {
        let verb = if writes { "write" } else { "read" };
        let bad = |place: String| {
            Fault::new(
                FaultKind::Address,
                format!("{verb} of {size} bytes {place}"),
            )
        };
        match address::window(at) {
            address::PRIVATE => {
                let stack = &mut self.warp.lanes[lane].stack;
                let (offset, top) = (
                    at.wrapping_sub(stack.address),
                    u64::from(self.strand.frame.stack_top),
                );
                if offset >= address::STACK_SPAN {
                    return Err(bad(format!(
                        "on another thread's stack, that of thread {}",
                        address::stack_owner(at)
                    )));
                }
                if offset.saturating_add(size) > top {
                    return Err(bad("outside the part of the stack that is in use".into()));
                }
                if stack.bytes.len() < top as usize {
                    stack.bytes.resize(top as usize, JUNK);
                }
                Ok(stack)
            }
            address::SHARED => {
                let region = self.team.memory.find_mut(at, size, verb)?;
                if region.bytes.is_empty() {
                    region.bytes = vec![JUNK; region.size as usize];
                    if self.grid.options.checks {
                        region.doubts = vec![Doubt::UNWRITTEN; region.size as usize];
                    }
                }
                Ok(region)
            }
            _ => match self.grid.memory.find_mut(at, size, verb)? {
                region if writes && region.read_only => Err(bad(format!(
                    "at {}, which is read-only",
                    region.describe(at)
                ))),
                region => Ok(region),
            },
        }
    }

    /// Checks an access's bounds, and gives its bytes to `work`.
    #[inline(always)]
    pub fn with_bytes<T>(
        &mut self,
        lane: usize,
        (at, size): (u64, u64),
        writes: bool,
        work: impl FnOnce(&mut Region, Range<usize>) -> T,
    ) -> Result<T, Fault> {
        match self.region(lane, at, size, writes) {
            Ok(region) => Ok(work(region, region.span(at, size))),
            Err(fault) => Err(self.fault(1 << lane, fault.kind, &fault.report)),
        }
    }

    /// Tells the race detector about an access.
    #[inline(always)]
    fn track(
        &mut self,
        lane: usize,
        (at, size): (u64, u64),
        order: Order,
        reads: bool,
        writes: bool,
    ) -> Result<(), Fault> {
        let order = self.remaining(order);
        let shadow = match address::window(at) {
            _ if !self.grid.options.checks => return Ok(()),
            address::PRIVATE => return Ok(()),
            address::SHARED => &mut self.team.shadow,
            _ => &mut self.grid.shadow,
        };
        let (detector, history) = (&mut self.grid.detector, &mut self.warp.lanes[lane].history);
        let (pc, scope) = (self.strand.frame.pc, order.scope);
        if reads && scope != Scope::Thread {
            detector.observe(shadow, history, at, order);
        }
        let access = Access {
            pc,
            writes,
            scope,
            ..Access::default()
        };
        let race = detector.access(shadow, history, (at, size), access);
        if writes && scope != Scope::Thread {
            detector.publish(shadow, history, at, order, !reads);
        }
        let Some(earlier) = race else { return Ok(()) };
        let identify = |region: &mut Region, _| region.describe(at);
        let place = self.with_bytes(lane, (at, size), false, identify)?;
        self.race(lane, &place, &access, &earlier)
    }

    #[inline(always)]
    fn generic(&self, pointer: Pointer, lane: usize) -> u64 {
        let origin = pointer.space.origin(self.warp.lanes[lane].stack.address);
        origin.wrapping_add(self.registers().bits(pointer.reg, lane))
    }

    /// The address and size of one lane's access.
    #[inline(always)]
    fn extent(&self, place: Place, lane: usize) -> Result<(u64, u64), Fault> {
        let at = self
            .generic(place.pointer, lane)
            .wrapping_add(place.offset.into());
        // AMD's stack needs no more than 4, and LLVM packs variadic arguments so while it claims 8.
        let is_packed =
            || self.grid.lockstep && place.pointer.space == address::Space::Private && at & 3 == 0;
        if at & (u64::from(place.align) - 1) != 0 && !is_packed() {
            let problem = format!("{at:#x} is not aligned to {} bytes", place.align);
            return Err(self.fault(1 << lane, FaultKind::Address, &problem));
        }
        Ok((at, place.size.into()))
    }

    fn begin(&mut self, place: Place) -> Result<(), Fault> {
        if place.order.scope != Scope::Thread {
            self.grid.atomic_accesses += u64::from(self.strand.mask.count_ones());
        }
        self.require_sound(place.pointer.reg, "an address depends on")
    }

    /// Blames the current instruction for reading unwritten memory.
    fn blame(&self, doubt: Doubt) -> Doubt {
        if doubt == Doubt::UNWRITTEN {
            Doubt::from(self.strand.frame.pc)
        } else {
            doubt
        }
    }

    #[inline(always)]
    fn read(&mut self, lane: usize, extent: (u64, u64)) -> Result<Value, Fault> {
        let read = |region: &mut Region, span: Range<usize>| {
            (region.get(span.clone()), region.doubt(span))
        };
        let (bits, doubt) = self.with_bytes(lane, extent, false, read)?;
        Ok(Value {
            bits,
            doubt: self.blame(doubt),
        })
    }

    /// Writes through `change`, which says whether the bytes differ now. Stacks and shared memory
    /// keep a doubt for whoever reads the value; global memory must not get one.
    #[inline(always)]
    fn modify(
        &mut self,
        lane: usize,
        extent: (u64, u64),
        doubt: Doubt,
        change: impl FnOnce(&mut Region, Range<usize>) -> bool,
    ) -> Result<(), Fault> {
        let window = address::window(extent.0);
        if doubt != Doubt::NONE && window == address::GLOBAL {
            return Err(self.unsound(1 << lane, doubt, STORE_USAGE));
        }
        let changed = self.with_bytes(lane, extent, true, |region, span| {
            region.set_doubt(span.clone(), doubt);
            change(region, span)
        })?;
        self.wrote_same = !changed;
        self.grid.progress += u64::from(changed && window != address::PRIVATE);
        Ok(())
    }

    #[inline(always)]
    fn write(&mut self, lane: usize, extent: (u64, u64), value: Value) -> Result<(), Fault> {
        self.modify(lane, extent, value.doubt, |region, span| {
            let old = region.get(span.clone());
            region.set(span, value.bits);
            old != value.bits
        })
    }

    pub fn load(&mut self, to: Reg, place: Place) -> Result<Flow, Fault> {
        self.begin(place)?;
        let mut at = 0;
        for lane in lanes(self.strand.mask) {
            let extent = self.extent(place, lane)?;
            let value = self.read(lane, extent)?;
            self.track(lane, extent, place.order, true, false)?;
            self.registers().set(to, lane, value);
            at = extent.0;
        }
        Ok(if place.order.scope == Scope::Thread {
            Flow::Next
        } else {
            self.polled(at)
        })
    }

    pub fn store(&mut self, value: Reg, place: Place) -> Result<(), Fault> {
        self.begin(place)?;
        for lane in lanes(self.strand.mask) {
            let extent = self.extent(place, lane)?;
            self.write(lane, extent, self.registers().get(value, lane))?;
            self.track(lane, extent, place.order, false, true)?;
        }
        Ok(())
    }

    pub fn atomic(
        &mut self,
        to: Reg,
        operand: Reg,
        place: Place,
        update: Update,
    ) -> Result<Flow, Fault> {
        self.begin(place)?;
        self.grid.counts.atomics += u64::from(self.strand.mask.count_ones());
        // No order among the lanes is promised, so the seed picks who goes first.
        let (mask, late) = (
            self.strand.mask,
            (1 << self.grid.random.usize(..self.grid.width)) - 1,
        );
        let mut highest = 0;
        for lane in lanes(mask & !late).chain(lanes(mask & late)) {
            let extent = self.extent(place, lane)?;
            let (old, operand) = (
                self.read(lane, extent)?,
                self.registers().get(operand, lane),
            );
            let combined = |bits| Some(Value { bits, ..operand }.depending_on(old));
            let mut order = place.order;
            let new = match update {
                Update::Int(IntOp::Replace) => Some(operand),
                Update::Int(op) => combined(narrow(op, 8 * place.size, old.bits, operand.bits)),
                Update::Float(op, format) => {
                    combined(float(op, format, [old.bits, operand.bits, 0]))
                }
                Update::CompareExchange { expected, .. }
                    if self.registers().bits(expected, lane) == old.bits =>
                {
                    combined(operand.bits)
                }
                Update::CompareExchange {
                    acquire_on_failure, ..
                } => {
                    order.acquire = acquire_on_failure;
                    None
                }
            };
            if let Some(new) = new {
                self.write(lane, extent, new)?;
            }
            self.track(lane, extent, order, true, new.is_some())?;
            self.registers().set(to, lane, old);
            highest = highest.max(extent.0);
        }
        Ok(self.polled(highest))
    }

    pub fn fence(&mut self, order: Order) {
        let order = self.remaining(order);
        for lane in lanes(self.strand.mask).filter(|_| self.grid.options.checks) {
            self.grid
                .detector
                .fence(&mut self.warp.lanes[lane].history, order);
        }
    }

    /// The lanes of a block operation that have work to do, each with its length.
    fn lengths(&self, operands: [Reg; 3]) -> Result<Vec<(usize, u64)>, Fault> {
        for operand in operands {
            self.require_sound(operand, "a block of memory depends on")?;
        }
        let all =
            lanes(self.strand.mask).map(|lane| (lane, self.registers().bits(operands[2], lane)));
        Ok(all.filter(|&(_, length)| length != 0).collect())
    }

    pub fn copy(&mut self, target: Pointer, source: Pointer, bytes: Reg) -> Result<(), Fault> {
        let (mut data, mut doubts) = (Vec::new(), Vec::new());
        for (lane, size) in self.lengths([target.reg, source.reg, bytes])? {
            let (from, to) = (
                (self.generic(source, lane), size),
                (self.generic(target, lane), size),
            );
            let doubt = self.with_bytes(lane, from, false, |region, span| {
                region.bytes[span.clone()].clone_into(&mut data);
                doubts.clear();
                doubts.extend(region.doubts.iter().take(span.end).skip(span.start));
                region.doubt(span)
            })?;
            self.track(lane, from, Order::default(), true, false)?;
            doubts
                .iter_mut()
                .for_each(|doubt| *doubt = self.blame(*doubt));
            self.modify(lane, to, self.blame(doubt), |region, span| {
                if address::window(to.0) != address::GLOBAL {
                    span.clone()
                        .zip(&doubts)
                        .for_each(|(at, &doubt)| region.set_doubt(at..at + 1, doubt));
                }
                let changed = region.bytes[span.clone()] != data;
                region.bytes[span].copy_from_slice(&data);
                changed
            })?;
            self.track(lane, to, Order::default(), false, true)?;
        }
        Ok(())
    }

    pub fn fill(&mut self, target: Pointer, value: Reg, bytes: Reg) -> Result<(), Fault> {
        for (lane, size) in self.lengths([target.reg, value, bytes])? {
            let (to, byte) = (
                (self.generic(target, lane), size),
                self.registers().bits(value, lane) as u8,
            );
            self.modify(lane, to, Doubt::NONE, |region, span| {
                let changed = region.bytes[span.clone()].iter().any(|&old| old != byte);
                region.bytes[span].fill(byte);
                changed
            })?;
            self.track(lane, to, Order::default(), false, true)?;
        }
        Ok(())
    }
}
