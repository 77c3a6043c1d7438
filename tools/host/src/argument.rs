//! Kernel handles, and the host values that match their parameters.

use crate::{Buffer, View};
use std::marker::PhantomData;

/// Names a kernel whose parameters, the `Team` aside, are the tuple `P`. `#[kernel]` makes it.
pub struct Kernel<P> {
    pub(crate) path: &'static str,
    parameters: PhantomData<fn(P)>,
}

impl<P> Kernel<P> {
    /// The kernel with this Rust path.
    pub const fn new(path: &'static str) -> Self {
        Self {
            path,
            parameters: PhantomData,
        }
    }
}

/// A host value that a kernel receives as a `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a kernel parameter of type `{P}`",
    note = "pass `&buffer` for a slice, reference or pointer, and `buffer.view()` where the kernel sees its elements as atomics"
)]
pub trait Argument<P> {
    /// The device address and the word that `gridrt::entry::Parameter` takes.
    fn to_raw(&self) -> [u64; 2];
}

macro_rules! scalars {
    ($($($scalar:ty),+: $value:ident => $word:expr;)+) => {$($(
        impl Argument<$scalar> for $scalar {
            fn to_raw(&self) -> [u64; 2] {
                let $value = *self;
                [0, $word as u64]
            }
        }
    )+)+};
}

scalars! {
    u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, bool: value => value;
    f32, f64: value => value.to_bits();
}

macro_rules! memory {
    ($($parameter:ty, at least $fewest:literal;)+) => {$(
        impl<T> Argument<$parameter> for View<'_, T> {
            fn to_raw(&self) -> [u64; 2] {
                assert!(($fewest..).contains(&self.len), "an empty buffer cannot be passed as a reference");
                [self.address, self.len as u64]
            }
        }

        impl<T> Argument<$parameter> for &Buffer<'_, T> {
            fn to_raw(&self) -> [u64; 2] {
                Argument::<$parameter>::to_raw(&self.view::<T>())
            }
        }
    )+};
}

memory! {
    &[T], at least 0;
    &T, at least 1;
    *const T, at least 0;
    *mut T, at least 0;
}

/// A tuple with an [`Argument`] for each member of the tuple `P`.
pub trait Arguments<P> {
    /// Two words for each argument.
    fn to_words(&self) -> Vec<u64>;
}

impl Arguments<()> for () {
    fn to_words(&self) -> Vec<u64> {
        Vec::new()
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $first_type:ident $($argument:ident $parameter:ident)*) => {
        impl<$first_type, $first: Argument<$first_type>, $($parameter, $argument: Argument<$parameter>),*>
            Arguments<($first_type, $($parameter),*)> for ($first, $($argument),*)
        {
            #[allow(non_snake_case)]
            fn to_words(&self) -> Vec<u64> {
                let ($first, $($argument),*) = self;
                [$first.to_raw(), $($argument.to_raw()),*].concat()
            }
        }
        tuples!($($argument $parameter)*);
    };
}

tuples!(A0 P0 A1 P1 A2 P2 A3 P3 A4 P4 A5 P5 A6 P6 A7 P7 A8 P8 A9 P9 A10 P10 A11 P11);
