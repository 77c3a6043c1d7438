//! Operators for reductions and scans.

use crate::arch::WordReduction;
use bytemuck::{Pod, Zeroable};

/// An associative operator. Any `Fn(T, T) -> T` is one; its left operand has the lower rank.
pub trait Operator<T>: Copy {
    /// Whether the operands may be swapped.
    const COMMUTATIVE: bool = false;
    /// The instruction that does the same to a `T` of 32 bits.
    #[doc(hidden)]
    const ON_WORDS: Option<WordReduction> = None;

    /// Combines two values.
    fn apply(self, left: T, right: T) -> T;
}

/// An operator with a value that changes nothing, which an exclusive scan starts from.
pub trait Monoid<T>: Operator<T> {
    /// That value.
    fn identity(self) -> T;
}

impl<T, F: Fn(T, T) -> T + Copy> Operator<T> for F {
    #[inline(always)]
    fn apply(self, left: T, right: T) -> T {
        self(left, right)
    }
}

/// Makes a [`Monoid`] of an identity and an operator.
#[derive(Clone, Copy, Debug)]
pub struct WithIdentity<T, O>(pub T, pub O);

impl<T: Copy, O: Operator<T>> Operator<T> for WithIdentity<T, O> {
    const COMMUTATIVE: bool = O::COMMUTATIVE;
    const ON_WORDS: Option<WordReduction> = O::ON_WORDS;

    #[inline(always)]
    fn apply(self, left: T, right: T) -> T {
        self.1.apply(left, right)
    }
}

impl<T: Copy, O: Operator<T>> Monoid<T> for WithIdentity<T, O> {
    #[inline(always)]
    fn identity(self) -> T {
        self.0
    }
}

/// A value, and whether a segment starts with it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Flagged<T> {
    value: T,
    starts: u32,
}

impl<T: Copy> Flagged<T> {
    /// Pairs the two.
    #[inline(always)]
    pub fn new(value: T, starts: bool) -> Self {
        let starts = starts.into();
        Self { value, starts }
    }

    /// The value.
    #[inline(always)]
    pub fn value(self) -> T {
        self.value
    }
}

/// Makes any scan a segmented one: it forgets what comes before a [`Flagged`] start.
#[derive(Clone, Copy, Debug)]
pub struct Segmented<O>(pub O);

impl<T: Copy, O: Operator<T>> Operator<Flagged<T>> for Segmented<O> {
    #[inline(always)]
    fn apply(self, left: Flagged<T>, right: Flagged<T>) -> Flagged<T> {
        if right.starts != 0 {
            return right;
        }
        let value = self.0.apply(left.value, right.value);
        Flagged { value, ..left }
    }
}

impl<T: Copy, O: Monoid<T>> Monoid<Flagged<T>> for Segmented<O> {
    #[inline(always)]
    fn identity(self) -> Flagged<T> {
        Flagged::new(self.0.identity(), false)
    }
}

/// The sum. Integers wrap.
#[derive(Clone, Copy, Debug)]
pub struct Add;
/// The product. Integers wrap.
#[derive(Clone, Copy, Debug)]
pub struct Mul;
/// The minimum. NaN loses to a number.
#[derive(Clone, Copy, Debug)]
pub struct Min;
/// The maximum. NaN loses to a number.
#[derive(Clone, Copy, Debug)]
pub struct Max;
/// Bitwise and.
#[derive(Clone, Copy, Debug)]
pub struct And;
/// Bitwise or.
#[derive(Clone, Copy, Debug)]
pub struct Or;
/// Bitwise exclusive or.
#[derive(Clone, Copy, Debug)]
pub struct Xor;

macro_rules! monoid {
    ($op:ident, $ty:ty, $apply:expr, $identity:expr $(, $on_words:ident)?) => {
        impl Operator<$ty> for $op {
            const COMMUTATIVE: bool = true;
            $(const ON_WORDS: Option<WordReduction> =
                if size_of::<$ty>() == 4 { Some(WordReduction::$on_words) } else { None };)?

            #[inline(always)]
            fn apply(self, left: $ty, right: $ty) -> $ty {
                $apply(left, right)
            }
        }

        impl Monoid<$ty> for $op {
            #[inline(always)]
            fn identity(self) -> $ty {
                $identity
            }
        }
    };
}

macro_rules! integers {
    ($min:ident, $max:ident: $($ty:ty),*) => {$(
        monoid!(Add, $ty, <$ty>::wrapping_add, 0, Add);
        monoid!(Mul, $ty, <$ty>::wrapping_mul, 1);
        monoid!(Min, $ty, Ord::min, <$ty>::MAX, $min);
        monoid!(Max, $ty, Ord::max, <$ty>::MIN, $max);
        monoid!(And, $ty, core::ops::BitAnd::bitand, !0, And);
        monoid!(Or, $ty, core::ops::BitOr::bitor, 0, Or);
        monoid!(Xor, $ty, core::ops::BitXor::bitxor, 0, Xor);
    )*};
}

macro_rules! floats {
    ($($ty:ty),*) => {$(
        monoid!(Add, $ty, core::ops::Add::add, 0.0);
        monoid!(Mul, $ty, core::ops::Mul::mul, 1.0);
        monoid!(Min, $ty, <$ty>::min, <$ty>::INFINITY);
        monoid!(Max, $ty, <$ty>::max, <$ty>::NEG_INFINITY);
    )*};
}

integers!(UnsignedMin, UnsignedMax: u8, u16, u32, u64, u128, usize);
integers!(SignedMin, SignedMax: i8, i16, i32, i64, i128, isize);
floats!(f32, f64);
