//! How arguments cross a launch: each as one pointer and one 64-bit word.
//!
//! Pointers never travel as integers, so LLVM can tell that they address global memory.

/// A type that a kernel can take from the host.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` from the host",
    note = "it can take integers, floats, `bool`, raw pointers, and `&T` or `&[T]` where `T: Sync`"
)]
pub trait Parameter {
    /// Puts the argument together again.
    ///
    /// # Safety
    ///
    /// The host must have made `pointer` and `word` from a valid value of this type.
    unsafe fn from_raw(pointer: *mut u8, word: u64) -> Self;
}

macro_rules! scalars {
    ($($($scalar:ty),+: $word:ident => $value:expr;)+) => {$($(
        impl Parameter for $scalar {
            #[inline(always)]
            unsafe fn from_raw(_: *mut u8, $word: u64) -> Self {
                $value
            }
        }
    )+)+};
}

scalars! {
    u8, u16, u32, u64, usize, i8, i16, i32, i64, isize: word => word as Self;
    f32, f64: word => Self::from_bits(word as _);
    bool: word => word != 0;
}

impl<T> Parameter for *mut T {
    #[inline(always)]
    unsafe fn from_raw(pointer: *mut u8, _: u64) -> Self {
        pointer.cast()
    }
}

impl<T> Parameter for *const T {
    #[inline(always)]
    unsafe fn from_raw(pointer: *mut u8, _: u64) -> Self {
        pointer.cast()
    }
}

impl<T: Sync> Parameter for &T {
    #[inline(always)]
    unsafe fn from_raw(pointer: *mut u8, _: u64) -> Self {
        // SAFETY: the caller vouches for the pointer.
        unsafe { &*pointer.cast() }
    }
}

impl<T: Sync> Parameter for &[T] {
    #[inline(always)]
    unsafe fn from_raw(pointer: *mut u8, length: u64) -> Self {
        // SAFETY: the caller vouches for the pointer and the length.
        unsafe { core::slice::from_raw_parts(pointer.cast(), length as usize) }
    }
}
