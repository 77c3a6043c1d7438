//! Types, their layout, and the scalars that values are split into.

use crate::ir;
use anyhow::{Result, bail, ensure};
use gridrt_llvm::sys::{LLVMTypeKind::*, core::*, prelude::*, target::*};
use gridrt_llvm::{Module, Value, take_message};
use gridrt_sim::program::{Format, address::Space};
use std::{fmt, marker::PhantomData};

/// A module's data layout.
#[derive(Clone, Copy)]
pub struct Layout<'m> {
    raw: LLVMTargetDataRef,
    module: PhantomData<&'m ()>,
}

impl<'m> Layout<'m> {
    pub fn new(module: &'m Module<'_>) -> Self {
        // SAFETY: the module is live, and owns the result.
        let raw = unsafe { LLVMGetModuleDataLayout(module.raw()) };
        Self {
            raw,
            module: PhantomData,
        }
    }

    pub fn type_of(self, value: Value<'m>) -> Type<'m> {
        // SAFETY: every value has a type.
        let raw = unsafe { LLVMTypeOf(value.raw()) };
        Type { raw, layout: self }
    }

    /// See [`ir::held_type`].
    pub fn held_by(self, value: Value<'m>) -> Type<'m> {
        Type {
            raw: ir::held_type(value),
            layout: self,
        }
    }

    /// See [`ir::by_value_type`].
    pub fn by_value(self, function: Value<'m>, parameter: u32) -> Option<Type<'m>> {
        ir::by_value_type(function, parameter).map(|raw| Type { raw, layout: self })
    }

    /// Splits a `getelementptr` into a constant offset and other indices, each with its stride.
    pub fn offsets(self, gep: Value<'m>) -> Result<(u64, Vec<(Value<'m>, u64)>)> {
        let (mut inner, mut offset, mut scaled) = (self.held_by(gep), 0u64, Vec::new());
        for (depth, &index) in gep.operands()[1..].iter().enumerate() {
            let spare = 64u32.saturating_sub(self.type_of(index).element().bits());
            let known = index
                .as_integer()
                .map(|n| (((n << spare) as i64) >> spare) as u64);
            match inner.kind() {
                _ if depth == 0 => {}
                Kind::Struct(fields) => {
                    let Some(known) = known else {
                        bail!("a vector of field numbers")
                    };
                    let (start, field) = fields[known as usize];
                    (offset, inner) = (offset.wrapping_add(start), field);
                    continue;
                }
                Kind::Array(_, element) | Kind::Vector(_, element) => inner = element,
                _ => bail!("an index into `{inner}`"),
            }
            match known {
                Some(n) => offset = offset.wrapping_add(n.wrapping_mul(inner.size())),
                None => scaled.push((index, inner.size())),
            }
        }
        Ok((offset, scaled))
    }
}

#[derive(Clone, Copy)]
pub struct Type<'m> {
    raw: LLVMTypeRef,
    layout: Layout<'m>,
}

pub enum Kind<'m> {
    Void,
    Int,
    Float(Format),
    /// With its address space.
    Pointer(u32),
    Vector(u64, Type<'m>),
    Array(u64, Type<'m>),
    /// With each field's offset.
    Struct(Vec<(u64, Type<'m>)>),
    Other,
}

/// The part of a value that one register holds.
#[derive(Clone, Copy)]
pub struct Scalar {
    /// Where it starts in memory, in bits.
    pub position: u64,
    pub bits: u8,
}

impl Scalar {
    /// Its offset and size in bytes.
    pub fn bytes(self) -> Result<(usize, usize)> {
        ensure!(
            self.position.is_multiple_of(8),
            "a vector of bits in memory"
        );
        Ok((self.position as usize / 8, self.bits.div_ceil(8).into()))
    }
}

/// A mask of the low `bits` bits.
pub fn ones(bits: u32) -> u64 {
    u64::MAX.unbounded_shr(64u32.saturating_sub(bits))
}

impl<'m> Type<'m> {
    pub fn kind(self) -> Kind<'m> {
        let (raw, layout) = (self.raw, self.layout);
        let inner = |raw| Self { raw, layout };
        // SAFETY: each accessor is used on the kind of type that it is for.
        unsafe {
            match LLVMGetTypeKind(raw) {
                LLVMVoidTypeKind => Kind::Void,
                LLVMIntegerTypeKind => Kind::Int,
                LLVMHalfTypeKind => Kind::Float(Format::Half),
                LLVMBFloatTypeKind => Kind::Float(Format::BFloat),
                LLVMFloatTypeKind => Kind::Float(Format::Single),
                LLVMDoubleTypeKind => Kind::Float(Format::Double),
                LLVMPointerTypeKind => Kind::Pointer(LLVMGetPointerAddressSpace(raw)),
                LLVMVectorTypeKind => Kind::Vector(
                    LLVMGetVectorSize(raw).into(),
                    inner(LLVMGetElementType(raw)),
                ),
                LLVMArrayTypeKind => {
                    Kind::Array(LLVMGetArrayLength2(raw), inner(LLVMGetElementType(raw)))
                }
                LLVMStructTypeKind => {
                    let field = |i| {
                        (
                            LLVMOffsetOfElement(layout.raw, raw, i),
                            inner(LLVMStructGetTypeAtIndex(raw, i)),
                        )
                    };
                    Kind::Struct((0..LLVMCountStructElementTypes(raw)).map(field).collect())
                }
                _ => Kind::Other,
            }
        }
    }

    pub fn is(self, other: Self) -> bool {
        self.raw == other.raw
    }

    fn measure<T: Default>(
        self,
        how: unsafe extern "C" fn(LLVMTargetDataRef, LLVMTypeRef) -> T,
    ) -> T {
        // SAFETY: both handles are live, and only a type with a size is measured.
        unsafe {
            if LLVMTypeIsSized(self.raw) != 0 {
                how(self.layout.raw, self.raw)
            } else {
                T::default()
            }
        }
    }

    /// The stride of an array of these.
    pub fn size(self) -> u64 {
        self.measure(LLVMABISizeOfType)
    }

    pub fn align(self) -> u32 {
        self.measure(LLVMABIAlignmentOfType)
    }

    pub fn bits(self) -> u32 {
        self.measure(LLVMSizeOfTypeInBits) as u32
    }

    /// A vector's element type, or any other type itself.
    pub fn element(self) -> Self {
        if let Kind::Vector(_, element) = self.kind() {
            element
        } else {
            self
        }
    }

    /// How many elements a vector has, or 1.
    pub fn length(self) -> usize {
        if let Kind::Vector(length, _) = self.kind() {
            length as usize
        } else {
            1
        }
    }

    pub fn format(self) -> Result<Format> {
        match self.element().kind() {
            Kind::Float(format) => Ok(format),
            _ => bail!("arithmetic on `{self}`"),
        }
    }

    /// The width of an integer or pointer, or of a vector's elements.
    pub fn width(self) -> Result<u8> {
        let bits = self.element().bits();
        ensure!((1..=128).contains(&bits), "arithmetic on `{self}`");
        Ok(bits as u8)
    }

    pub fn space(self) -> Result<Space> {
        Ok(match self.element().kind() {
            Kind::Pointer(0 | 1 | 4) => Space::Generic,
            Kind::Pointer(3) => Space::Shared,
            Kind::Pointer(5) => Space::Private,
            _ => bail!("an access through `{self}`"),
        })
    }

    /// The members of a structure, array or vector, each with its position in bits.
    pub fn members(self) -> Vec<(u64, Self)> {
        match self.kind() {
            Kind::Vector(n, element) => (0..n)
                .map(|i| (i * u64::from(element.bits()), element))
                .collect(),
            Kind::Array(n, element) => (0..n).map(|i| (8 * i * element.size(), element)).collect(),
            Kind::Struct(fields) => fields
                .into_iter()
                .map(|(offset, field)| (8 * offset, field))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The type that it is loaded and stored as. A vector of bits is one integer.
    pub fn in_memory(self) -> Self {
        if self.length() == 1 || self.element().bits().is_multiple_of(8) {
            return self;
        }
        // SAFETY: the type is live, and its context owns the result.
        let raw = unsafe { LLVMIntTypeInContext(LLVMGetTypeContext(self.raw), self.bits()) };
        Self { raw, ..self }
    }

    pub fn scalars(self) -> Result<Vec<Scalar>> {
        let mut scalars = Vec::new();
        self.add_scalars(0, &mut scalars)?;
        Ok(scalars)
    }

    fn add_scalars(self, position: u64, scalars: &mut Vec<Scalar>) -> Result<()> {
        match self.kind() {
            Kind::Other => bail!("the type `{self}`"),
            Kind::Int | Kind::Float(_) | Kind::Pointer(_) => {
                let bits = u64::from(self.bits());
                let part = |start| Scalar {
                    position: position + start,
                    bits: 64.min(bits - start) as u8,
                };
                scalars.extend((0..bits).step_by(64).map(part));
            }
            _ => {
                for (start, member) in self.members() {
                    member.add_scalars(position + start, scalars)?;
                }
            }
        }
        Ok(())
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the printer returns a string that the caller owns.
        f.write_str(&unsafe { take_message(LLVMPrintTypeToString(self.raw)) })
    }
}
