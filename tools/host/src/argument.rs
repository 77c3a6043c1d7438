//! Kernel handles, and the host values that match their parameters.

use crate::{Buffer, Device, View};
use gridrt_protocol::parameter::{Cell, SHARED_ALIGN, SharedArray};
use std::{marker::PhantomData, ptr};

/// Names a kernel that takes the tuple `P` from the host. `#[kernel]` makes it.
pub struct Kernel<P> {
    pub(crate) path: &'static str,
    pub(crate) signature: &'static str,
    parameters: PhantomData<fn(P) -> P>,
}

impl<P> Kernel<P> {
    /// The kernel with this Rust path, whose source spells its parameters as `signature`.
    ///
    /// # Safety
    ///
    /// `P` holds the `Host` type of each parameter.
    #[doc(hidden)]
    pub const unsafe fn new(path: &'static str, signature: &'static str) -> Self {
        Self {
            path,
            signature,
            parameters: PhantomData,
        }
    }
}

/// The argument for a `Shared<'_, T>`: how many elements each team gets.
#[derive(Clone, Copy, Debug)]
pub struct SharedLen(pub usize);

/// The arguments of a launch so far: for each, the address and word that the kernel takes.
pub struct Packet<'d> {
    pub(crate) device: &'d Device,
    pub(crate) words: Vec<u64>,
    pub(crate) shared_bytes: u32,
}

/// Why an argument cannot be passed.
type Packed = Result<(), &'static str>;

impl Packet<'_> {
    fn word(&mut self, word: u64) -> Packed {
        self.words.extend([0, word]);
        Ok(())
    }

    fn memory(&mut self, device: &Device, address: u64, len: usize, fewest: usize) -> Packed {
        if !ptr::eq(device, self.device) {
            return Err("a buffer belongs to another `Device`");
        }
        if len < fewest {
            return Err("an empty buffer cannot be passed as a reference");
        }
        self.words.extend([address, len as u64]);
        Ok(())
    }
}

/// A host value for a kernel parameter whose `Host` type is `P`.
///
/// # Safety
///
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a kernel parameter of type `{P}`",
    note = "pass `&buffer` for an input, `&mut buffer` for an output or atomics of `scope::Device`, and `SharedLen(n)` for a shared array"
)]
pub unsafe trait Argument<P> {
    #[doc(hidden)]
    fn pack(&self, packet: &mut Packet<'_>) -> Packed;
}

macro_rules! scalars {
    ($($($scalar:ty),+: $value:ident => $word:expr;)+) => {$($(
        // SAFETY: the kernel reads the word back as this type.
        unsafe impl Argument<$scalar> for $scalar {
            fn pack(&self, packet: &mut Packet<'_>) -> Packed {
                let $value = *self;
                packet.word($word as u64)
            }
        }
    )+)+};
}

scalars! {
    u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, bool: value => value;
    f32, f64: value => value.to_bits();
}

macro_rules! memory {
    ($(<$generic:ident $(: $bound:ident)?> $argument:ty => $parameter:ty, at least $fewest:literal;)+) => {$(
        // SAFETY: safe code writes only what is lent as `&mut`, which no other argument can name.
        unsafe impl<$generic $(: $bound)?> Argument<$parameter> for $argument {
            fn pack(&self, packet: &mut Packet<'_>) -> Packed {
                packet.memory(self.device, self.address, self.len, $fewest)
            }
        }
    )+};
}

memory! {
    <T> &Buffer<'_, T> => &[T], at least 0;
    <T> &Buffer<'_, T> => &T, at least 1;
    <T> &Buffer<'_, T> => *const T, at least 0;
    <T> &Buffer<'_, T> => *mut T, at least 0;
    <T> &mut Buffer<'_, T> => &mut [T], at least 0;
    <T> &mut Buffer<'_, T> => *mut T, at least 0;
    <C: Cell> &mut Buffer<'_, C::Plain> => &[C], at least 0;
    <C: Cell> &mut Buffer<'_, C::Plain> => &C, at least 1;
    <T> View<'_, T> => &[T], at least 0;
    <T> View<'_, T> => &T, at least 1;
    <T> View<'_, T> => *const T, at least 0;
    <T> View<'_, T> => *mut T, at least 0;
}

// SAFETY: each array lies after the last, in memory that the launch then asks for.
unsafe impl<T> Argument<SharedArray<T>> for SharedLen {
    fn pack(&self, packet: &mut Packet<'_>) -> Packed {
        let place = || {
            let len = u32::try_from(self.0).ok()?;
            let start = (packet.shared_bytes).checked_next_multiple_of(SHARED_ALIGN as u32)?;
            let bytes = len.checked_mul(size_of::<T>().try_into().ok()?)?;
            Some((len, start, start.checked_add(bytes)?))
        };
        let (len, start, end) = place().ok_or("no GPU has that much shared memory")?;
        packet.shared_bytes = end;
        packet.word(u64::from(start) << 32 | u64::from(len))
    }
}

/// A tuple with an [`Argument`] for each member of the tuple `P`.
///
/// # Safety
///
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "the arguments `{Self}` do not match the kernel's parameters `{P}`",
    note = "pass a tuple, with nothing for the `Team`, the `Grid` or a `Shared` that has a length"
)]
pub unsafe trait Arguments<P> {
    #[doc(hidden)]
    fn pack(&self, packet: &mut Packet<'_>) -> Packed;
}

// SAFETY: there is nothing to pass.
unsafe impl Arguments<()> for () {
    fn pack(&self, _: &mut Packet<'_>) -> Packed {
        Ok(())
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $first_type:ident $($argument:ident $parameter:ident)*) => {
        // SAFETY: it passes each argument in turn.
        unsafe impl<$first_type, $first: Argument<$first_type>, $($parameter, $argument: Argument<$parameter>),*>
            Arguments<($first_type, $($parameter),*)> for ($first, $($argument),*)
        {
            #[allow(non_snake_case)]
            fn pack(&self, packet: &mut Packet<'_>) -> Packed {
                let ($first, $($argument),*) = self;
                $first.pack(packet)$(.and_then(|()| $argument.pack(packet)))*
            }
        }
        tuples!($($argument $parameter)*);
    };
}

tuples!(A0 P0 A1 P1 A2 P2 A3 P3 A4 P4 A5 P5 A6 P6 A7 P7 A8 P8 A9 P9 A10 P10 A11 P11);
