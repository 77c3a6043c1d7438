//! The types that GPUs have atomic instructions for.

use crate::arch::{markers, markers::Name};
use crate::op::{self, Operator};
use bytemuck::Pod;
use core::ffi::CStr;

/// What a read-modify-write does.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Update {
    Swap,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// An integer or a float of 32 or 64 bits.
///
/// # Safety
/// Only this crate implements it.
pub unsafe trait Scalar: Pod + PartialEq {
    /// LLVM's names for [`Update::Add`], [`Update::Min`] and [`Update::Max`].
    #[doc(hidden)]
    const ARITHMETIC: [&'static CStr; 3];
    #[doc(hidden)]
    fn updated(self, update: Update, operand: Self) -> Self;
    #[doc(hidden)]
    fn negated(self) -> Self;
    #[doc(hidden)]
    fn has_bits_of(self, other: Self) -> bool;
    #[doc(hidden)]
    unsafe fn load(at: *mut Self, order: Name, scope: Name) -> Self;
    #[doc(hidden)]
    unsafe fn store(at: *mut Self, value: Self, order: Name, scope: Name);
    #[doc(hidden)]
    unsafe fn update(at: *mut Self, value: Self, operation: Name, order: Name, scope: Name)
    -> Self;
    #[doc(hidden)]
    unsafe fn exchange(at: *mut Self, old: Self, new: Self, order: Name, scope: Name) -> Self;
}

/// An integer of 32 or 64 bits.
///
/// # Safety
/// Only this crate implements it.
pub unsafe trait Integer: Scalar {}

impl Update {
    /// LLVM's name for it.
    pub(super) const fn name<T: Scalar>(self) -> &'static CStr {
        match self {
            Self::Swap => c"xchg",
            Self::Add => T::ARITHMETIC[0],
            Self::Min => T::ARITHMETIC[1],
            Self::Max => T::ARITHMETIC[2],
            Self::And => c"and",
            Self::Or => c"or",
            Self::Xor => c"xor",
        }
    }
}

macro_rules! scalar {
    ($ty:ty: $bits:ty, $names:expr, $negated:expr, [$($op:ident)*], $update:ident ($load:ident $store:ident $exchange:ident)) => {
        // SAFETY: each method passes its caller's promise on to the marker of its width.
        #[allow(unsafe_op_in_unsafe_fn, clippy::unnecessary_cast)]
        unsafe impl Scalar for $ty {
            const ARITHMETIC: [&'static CStr; 3] = $names;

            #[inline(always)]
            fn updated(self, update: Update, operand: Self) -> Self {
                match update {
                    $(Update::$op => op::$op.apply(self, operand),)*
                    _ => operand,
                }
            }

            #[inline(always)]
            fn negated(self) -> Self {
                $negated(self)
            }

            #[inline(always)]
            fn has_bits_of(self, other: Self) -> bool {
                bytemuck::cast::<_, $bits>(self) == bytemuck::cast::<_, $bits>(other)
            }

            #[inline(always)]
            unsafe fn load(at: *mut Self, order: Name, scope: Name) -> Self {
                bytemuck::cast(markers::$load(at.cast(), order, scope))
            }

            #[inline(always)]
            unsafe fn store(at: *mut Self, value: Self, order: Name, scope: Name) {
                markers::$store(at.cast(), bytemuck::cast(value), order, scope)
            }

            #[inline(always)]
            unsafe fn update(at: *mut Self, value: Self, operation: Name, order: Name, scope: Name) -> Self {
                markers::$update(at.cast(), value as _, operation, order, scope) as Self
            }

            #[inline(always)]
            unsafe fn exchange(at: *mut Self, old: Self, new: Self, order: Name, scope: Name) -> Self {
                bytemuck::cast(markers::$exchange(at.cast(), bytemuck::cast(old), bytemuck::cast(new), order, scope))
            }
        }
    };
}

macro_rules! scalars {
    ($bits:ty: $($unsigned:ty),+; $($signed:ty),+; $float:ty; $markers:tt $update:ident $update_float:ident) => {
        $(scalars!(@integer $unsigned: $bits, [c"add", c"umin", c"umax"], $update $markers);)+
        $(scalars!(@integer $signed: $bits, [c"add", c"min", c"max"], $update $markers);)+
        scalar!($float: $bits, [c"fadd", c"fmin", c"fmax"], core::ops::Neg::neg, [Add Min Max], $update_float $markers);
    };
    (@integer $ty:ty: $bits:ty, $names:expr, $update:ident $markers:tt) => {
        scalar!($ty: $bits, $names, <$ty>::wrapping_neg, [Add Min Max And Or Xor], $update $markers);
        // SAFETY: it is an integer.
        unsafe impl Integer for $ty {}
    };
}

scalars!(u32: u32; i32; f32; (load_32 store_32 exchange_32) update_32 update_f32);
scalars!(u64: u64, usize; i64, isize; f64; (load_64 store_64 exchange_64) update_64 update_f64);
