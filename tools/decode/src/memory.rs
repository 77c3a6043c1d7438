//! Instructions that compute addresses or touch memory.

use crate::function::{Builder, Regs};
use crate::ir;
use crate::types::{Type, ones};
use anyhow::{Context, Result, bail, ensure};
use gridrt_llvm::Value;
use gridrt_llvm::sys::LLVMAtomicOrdering::{self, *};
use gridrt_llvm::sys::{LLVMAtomicRMWBinOp::*, LLVMOpcode::*};
use gridrt_sim::program::address::Space;
use gridrt_sim::program::{FloatOp, IntOp, Op, Order, Place, Pointer, Reg, Scope, Update};

/// The widest alignment that the hardware demands.
const MAX_ALIGN: u32 = 16;

const NARROW_SCOPES: [(&str, Scope); 8] = [
    ("singlethread", Scope::Thread),
    ("singlethread-one-as", Scope::Thread),
    ("wavefront", Scope::Warp),
    ("wavefront-one-as", Scope::Warp),
    ("workgroup", Scope::Team),
    ("workgroup-one-as", Scope::Team),
    ("block", Scope::Team),
    // No launch has clusters, so each team is one.
    ("cluster", Scope::Team),
];

const RELAXED: Order = Order {
    scope: Scope::Device,
    acquire: false,
    release: false,
};

fn order(instruction: Value<'_>, ordering: LLVMAtomicOrdering) -> Order {
    let narrow = NARROW_SCOPES
        .iter()
        .find(|(name, _)| ir::has_scope(instruction, name));
    let both = matches!(
        ordering,
        LLVMAtomicOrderingAcquireRelease | LLVMAtomicOrderingSequentiallyConsistent
    );
    Order {
        scope: narrow.map_or(Scope::Device, |&(_, scope)| scope),
        acquire: both || ordering == LLVMAtomicOrderingAcquire,
        release: both || ordering == LLVMAtomicOrderingRelease,
    }
}

/// Both back ends treat a volatile access as a relaxed atomic one.
fn access_order(instruction: Value<'_>) -> Order {
    match ir::ordering(instruction) {
        LLVMAtomicOrderingNotAtomic if ir::is_volatile(instruction) => RELAXED,
        LLVMAtomicOrderingNotAtomic => Order::default(),
        ordering => order(instruction, ordering),
    }
}

fn update(instruction: Value<'_>, operand: Type<'_>) -> Result<Update> {
    let float = |op| Ok(Update::Float(op, operand.format()?));
    let library = |name| float(FloatOp::library(name).context("an unknown atomic operation")?);
    Ok(Update::Int(match ir::update(instruction) {
        LLVMAtomicRMWBinOpXchg => IntOp::Replace,
        LLVMAtomicRMWBinOpAdd => IntOp::Add,
        LLVMAtomicRMWBinOpSub => IntOp::Sub,
        LLVMAtomicRMWBinOpAnd => IntOp::And,
        LLVMAtomicRMWBinOpNand => IntOp::Nand,
        LLVMAtomicRMWBinOpOr => IntOp::Or,
        LLVMAtomicRMWBinOpXor => IntOp::Xor,
        LLVMAtomicRMWBinOpMax => IntOp::SMax,
        LLVMAtomicRMWBinOpMin => IntOp::SMin,
        LLVMAtomicRMWBinOpUMax => IntOp::UMax,
        LLVMAtomicRMWBinOpUMin => IntOp::UMin,
        LLVMAtomicRMWBinOpUIncWrap => IntOp::IncWrap,
        LLVMAtomicRMWBinOpUDecWrap => IntOp::DecWrap,
        LLVMAtomicRMWBinOpUSubSat => IntOp::USubSat,
        LLVMAtomicRMWBinOpFAdd => return float(FloatOp::Add),
        LLVMAtomicRMWBinOpFSub => return float(FloatOp::Sub),
        LLVMAtomicRMWBinOpFMax => return library("fmax"),
        LLVMAtomicRMWBinOpFMin => return library("fmin"),
        LLVMAtomicRMWBinOpFMaximum => return library("maximum"),
        LLVMAtomicRMWBinOpFMinimum => return library("minimum"),
        _ => bail!("the instruction `{}`", instruction.to_string().trim()),
    }))
}

impl<'m> Builder<'_, 'm> {
    pub fn memory(&mut self, instruction: Value<'m>) -> Result<Regs> {
        let (args, result) = (&instruction.operands()[..], self.type_of(instruction));
        match ir::opcode(instruction) {
            LLVMAlloca => {
                let size = self.unit.layout.held_by(instruction).size();
                let (count, each) = (self.regs(args[0])?, self.unit.constant(size));
                let bytes = match args[0].as_integer() {
                    Some(count) => self.unit.constant(count * size),
                    None => self.int(IntOp::Mul, 64, &count, &[each])[0],
                };
                let block = self.alloca(bytes, ir::alignment(instruction));
                Ok(vec![self.cast(block, result.space()?)])
            }
            LLVMGetElementPtr => {
                let (offset, scaled) = self.unit.layout.offsets(instruction)?;
                let (mut bases, bits) = (self.regs(args[0])?, result.width()?);
                // In a vector of addresses, a scalar operand counts for every element.
                bases.resize(result.length(), bases[0]);
                for (index, scale) in scaled {
                    let index_bits = self.type_of(index).width()?.min(64);
                    let indices = self.elements(index)?;
                    for (base, index) in bases.iter_mut().zip(indices.iter().cycle()) {
                        *base = self.define(|to| Op::Index {
                            bits,
                            index_bits,
                            to,
                            base: *base,
                            index: index[0],
                            scale,
                        });
                    }
                }
                let offset = self.unit.constant(offset & ones(bits.into()));
                if offset != Reg::ZERO {
                    for base in &mut bases {
                        *base = self.int(IntOp::Add, bits, &[*base], &[offset])[0];
                    }
                }
                Ok(bases)
            }
            LLVMAddrSpaceCast => {
                let (space, to) = (self.type_of(args[0]).space()?, result.space()?);
                self.each(args, |b, x| {
                    Ok(vec![b.cast(
                        Pointer {
                            reg: x[0][0],
                            space,
                        },
                        to,
                    )])
                })
            }
            LLVMLoad => {
                let places =
                    self.places(instruction, args[0], result, access_order(instruction))?;
                let loads = places
                    .into_iter()
                    .map(|place| self.define(|to| Op::Load { to, place }));
                let loaded = loads.collect();
                self.repack(loaded, result.in_memory(), result)
            }
            LLVMStore => {
                let places = self.places(
                    instruction,
                    args[1],
                    self.type_of(args[0]),
                    access_order(instruction),
                )?;
                self.store(args[0], places)
            }
            LLVMFence => {
                self.emit(Op::Fence(order(instruction, ir::ordering(instruction))));
                Ok(Vec::new())
            }
            LLVMAtomicRMW => {
                // LLVM 22 turns every such NVIDIA operation into a plain `atom`.
                let order = if self.unit.is_amd() {
                    order(instruction, ir::ordering(instruction))
                } else {
                    RELAXED
                };
                Ok(vec![self.atomic(
                    instruction,
                    args[1],
                    update(instruction, result)?,
                    order,
                )?])
            }
            _ => {
                let [success, failure] =
                    ir::exchange_orderings(instruction).map(|o| order(instruction, o));
                let expected = self.one(args[1])?;
                let update = Update::CompareExchange {
                    expected,
                    acquire_on_failure: failure.acquire,
                };
                let old = self.atomic(instruction, args[2], update, success)?;
                Ok(vec![old, self.int(IntOp::Eq, 64, &[old], &[expected])[0]])
            }
        }
    }

    fn atomic(
        &mut self,
        instruction: Value<'m>,
        operand: Value<'m>,
        update: Update,
        order: Order,
    ) -> Result<Reg> {
        let places = self.places(
            instruction,
            instruction.operands()[0],
            self.type_of(operand),
            order,
        )?;
        ensure!(
            places.len() == 1,
            "an atomic operation on a vector or on more than 64 bits"
        );
        let value = self.one(operand)?;
        Ok(self.define(|to| Op::Atomic {
            to,
            value,
            place: places[0],
            update,
        }))
    }

    pub fn pointer(&mut self, value: Value<'m>) -> Result<Pointer> {
        Ok(Pointer {
            reg: self.one(value)?,
            space: self.type_of(value).space()?,
        })
    }

    fn places(
        &mut self,
        access: Value<'m>,
        pointer: Value<'m>,
        held: Type<'m>,
        order: Order,
    ) -> Result<Vec<Place>> {
        let mut places = plain_places(self.pointer(pointer)?, 0, held)?;
        places.iter_mut().for_each(|place| place.order = order);
        if let Some(first) = places.first_mut() {
            let whole = (held.size() as u32).next_power_of_two();
            first.align = ir::alignment(access).min(whole).min(MAX_ALIGN) as u8;
        }
        Ok(places)
    }

    pub fn store(&mut self, value: Value<'m>, places: Vec<Place>) -> Result<Regs> {
        let (regs, held) = (self.regs(value)?, self.type_of(value));
        for (value, place) in self
            .repack(regs, held, held.in_memory())?
            .into_iter()
            .zip(places)
        {
            self.emit(Op::Store { value, place });
        }
        Ok(Vec::new())
    }

    pub fn alloca(&mut self, bytes: Reg, align: u32) -> Pointer {
        Pointer {
            reg: self.define(|to| Op::Alloca { to, bytes, align }),
            space: Space::Private,
        }
    }

    pub fn cast(&mut self, from: Pointer, space: Space) -> Reg {
        let null = self.unit.narrow_null();
        if from.space == space {
            from.reg
        } else {
            self.define(|to| Op::CastSpace {
                to,
                from,
                space,
                null,
            })
        }
    }

    /// Gives a function its own copy of a `byval` parameter.
    pub fn copy_to_stack(&mut self, parameter: Value<'m>, held: Type<'m>) -> Result<Reg> {
        let (source, bytes) = (self.pointer(parameter)?, self.unit.constant(held.size()));
        let target = self.alloca(bytes, held.align().max(MAX_ALIGN));
        self.emit(Op::Copy {
            target,
            source,
            bytes,
        });
        Ok(self.cast(target, source.space))
    }
}

/// Where the scalars of a value at `pointer + start` lie.
pub fn plain_places(pointer: Pointer, start: u64, held: Type<'_>) -> Result<Vec<Place>> {
    let place = |(offset, size)| Place {
        pointer,
        offset: start as u32 + offset as u32,
        size: size as u8,
        align: 1,
        order: Order::default(),
    };
    held.in_memory()
        .scalars()?
        .into_iter()
        .map(|scalar| scalar.bytes().map(place))
        .collect()
}
