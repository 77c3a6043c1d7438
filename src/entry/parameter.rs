//! How arguments cross a launch: each as one pointer and one 64-bit word.
//!
//! Pointers never travel as integers, so LLVM can tell that they address global memory.

use crate::arch::markers;
use crate::sync::{Atomic, scope::Device};
use crate::{Output, Shared, owner::Owner};
use bytemuck::Pod;
use gridrt_protocol::parameter::{Cell, SHARED_ALIGN, SharedArray};

/// The most shared memory that NVIDIA lets a kernel declare.
const MAX_STATIC_SHARED_BYTES: usize = 48 << 10;

/// What a kernel's arguments borrow, so that none can be kept for a later launch.
#[doc(hidden)]
pub struct Launch;

impl Launch {
    /// A static array for a parameter.
    ///
    /// # Safety
    /// `name` is a constant C string, with which each thread makes only this call.
    #[inline(always)]
    pub unsafe fn shared<T: Pod, const N: usize>(&self, name: &'static str) -> Shared<'_, T, N> {
        const {
            assert!(
                size_of::<[T; N]>() <= MAX_STATIC_SHARED_BYTES,
                "a static shared array has at most 48 KiB: leave its length to the launch"
            )
        };
        // SAFETY: the arguments are constants, and each name has its own variable.
        unsafe {
            let start = markers::shared(name.as_ptr().cast(), size_of::<[T; N]>(), align_of::<T>());
            Shared::new(start.cast(), N)
        }
    }
}

/// A type that a kernel can take from the host, in a launch that lasts for `'k`.
///
/// # Safety
/// Any argument that the host accepts for `Host` makes a valid value, in all threads at once.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` from the host",
    note = "it can take numbers, `bool`, `&T` or `&[T]` where `T: Sync`, `PerThread`, `PerTeam`, `Shared` and raw pointers",
    note = "all threads get the same argument, so write through `PerThread` or atomics, not `&mut`"
)]
pub unsafe trait Parameter<'k> {
    /// The type by which `gridrt_host` knows what to pass.
    type Host;

    /// Puts the argument together again.
    ///
    /// # Safety
    /// The host made `pointer` and `word` for a `Host`, and each thread makes this call once.
    unsafe fn from_raw(launch: &'k Launch, pointer: *mut u8, word: u64) -> Self;
}

/// Implements [`Parameter`] from a table of the type, its `Host`, and how it is put together.
macro_rules! parameters {
    ($k:lifetime, $pointer:ident, $word:ident; $([$($generics:tt)*] $type:ty => $host:ty, $value:expr;)+) => {$(
        // SAFETY: the host lends a `&mut` to one argument alone, and a `&` to none that writes it
        // without `unsafe`. It gives each shared array its own place.
        unsafe impl<$k, $($generics)*> Parameter<$k> for $type {
            type Host = $host;

            #[inline(always)]
            #[allow(unsafe_op_in_unsafe_fn, unused_variables)]
            unsafe fn from_raw(_: &$k Launch, $pointer: *mut u8, $word: u64) -> Self {
                $value
            }
        }
    )+};
}

macro_rules! integers {
    ($($integer:ty),+) => {
        parameters! { 'k, pointer, word; $([] $integer => Self, word as Self;)+ }
    };
}

integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

parameters! { 'k, pointer, word;
    [] f32 => Self, Self::from_bits(word as u32);
    [] f64 => Self, Self::from_bits(word);
    [] bool => Self, word != 0;
    [T] *mut T => Self, pointer.cast();
    [T] *const T => Self, pointer.cast();
    [T: Sync] &'k T => Self, &*pointer.cast();
    [T: Sync] &'k [T] => Self, core::slice::from_raw_parts(pointer.cast(), word as usize);
    [T: Pod, O: Owner] Output<'k, T, O> => &'k mut [T], Output::new(pointer.cast(), word as usize);
    [T: Pod] Shared<'k, T> => SharedArray<T>, {
        const { assert!(align_of::<T>() <= SHARED_ALIGN, "a launch aligns shared arrays to 16 bytes") };
        let offset = (word >> 32) as usize / SHARED_ALIGN * SHARED_ALIGN;
        Shared::new(markers::dynamic_shared().add(offset).cast(), word as u32 as usize)
    };
}

// SAFETY: an atomic has its value's layout, and this scope takes in all threads.
unsafe impl<T: Pod> Cell for Atomic<T, Device> {
    type Plain = T;
}
