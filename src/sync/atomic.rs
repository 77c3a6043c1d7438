//! Atomic integers with a scope.

use super::{Ordering, fence, scope::OnDevice};
use crate::arch::{self, markers, markers::Name};
use core::{cell::UnsafeCell, marker::PhantomData};

/// An integer of 32 or 64 bits.
///
/// # Safety
/// Only this crate implements it.
pub unsafe trait Integer: Copy + PartialEq {
    #[doc(hidden)]
    const SIGNED: bool;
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

macro_rules! integers {
    ($($ty:ty),* => $load:ident, $store:ident, $update:ident, $exchange:ident) => {$(
        // SAFETY: each method passes its caller's promise on to the marker of its width.
        #[allow(unsafe_op_in_unsafe_fn)]
        unsafe impl Integer for $ty {
            const SIGNED: bool = <$ty>::MIN != 0;

            #[inline(always)]
            unsafe fn load(at: *mut Self, order: Name, scope: Name) -> Self {
                markers::$load(at.cast(), order, scope) as Self
            }

            #[inline(always)]
            unsafe fn store(at: *mut Self, value: Self, order: Name, scope: Name) {
                markers::$store(at.cast(), value as _, order, scope)
            }

            #[inline(always)]
            unsafe fn update(at: *mut Self, value: Self, operation: Name, order: Name, scope: Name) -> Self {
                markers::$update(at.cast(), value as _, operation, order, scope) as Self
            }

            #[inline(always)]
            unsafe fn exchange(at: *mut Self, old: Self, new: Self, order: Name, scope: Name) -> Self {
                markers::$exchange(at.cast(), old as _, new as _, order, scope) as Self
            }
        }
    )*};
}

integers!(u32, i32 => load_32, store_32, update_32, exchange_32);
integers!(u64, i64, usize, isize => load_64, store_64, update_64, exchange_64);

/// An integer that the threads of scope `S` share. It lives in global or team-shared memory: GPUs
/// have no atomics on a thread's stack.
#[repr(transparent)]
pub struct Atomic<T, S> {
    value: UnsafeCell<T>,
    scope: PhantomData<fn() -> S>,
}

// SAFETY: all access is atomic.
unsafe impl<T: Integer, S> Sync for Atomic<T, S> {}

macro_rules! updates {
    ($(#[$doc:meta] $name:ident $signed:literal $unsigned:literal;)*) => {$(
        #[$doc]
        #[inline(always)]
        pub fn $name(&self, value: T, order: Ordering) -> T {
            let operation = const { if T::SIGNED { $signed } else { $unsigned } }.as_ptr();
            let emitted = Self::begin_update(order);
            // SAFETY: the cell is live, and the names are constants.
            let old = unsafe {
                with_ordering!(emitted, order => T::update(self.value.get(), value, operation, order, S::NAME.as_ptr()))
            };
            Self::end_update(order);
            old
        }
    )*};
}

impl<T: Integer, S: OnDevice> Atomic<T, S> {
    /// An atomic that holds `value`.
    pub const fn new(value: T) -> Self {
        Self {
            value: UnsafeCell::new(value),
            scope: PhantomData,
        }
    }

    /// Treats an integer as an atomic.
    ///
    /// # Safety
    /// `at` is aligned and stays valid for `'a`, and no plain access races with the atomic ones.
    #[inline(always)]
    pub const unsafe fn from_ptr<'a>(at: *mut T) -> &'a Self {
        // SAFETY: the layouts are the same, and the caller vouches for the rest.
        unsafe { &*at.cast() }
    }

    /// The integer's address, for plain access while no other thread has any.
    #[inline(always)]
    pub const fn as_ptr(&self) -> *mut T {
        self.value.get()
    }

    /// Reads the value.
    #[inline(always)]
    pub fn load(&self, order: Ordering) -> T {
        // SAFETY: the cell is live, and the names are constants.
        unsafe {
            with_ordering!(order, order => T::load(self.value.get(), order, S::NAME.as_ptr());
                Relaxed c"monotonic", Acquire c"acquire")
        }
    }

    /// Writes the value.
    #[inline(always)]
    pub fn store(&self, value: T, order: Ordering) {
        // SAFETY: the cell is live, and the names are constants.
        unsafe {
            with_ordering!(order, order => T::store(self.value.get(), value, order, S::NAME.as_ptr());
                Relaxed c"monotonic", Release c"release")
        }
    }

    /// Writes `new` if the value is `current`. Returns the value that it found, as `Ok` if it wrote.
    #[inline(always)]
    pub fn compare_exchange(&self, current: T, new: T, order: Ordering) -> Result<T, T> {
        // SAFETY: the cell is live, and the names are constants.
        let found = unsafe {
            with_ordering!(order, order => T::exchange(self.value.get(), current, new, order, S::NAME.as_ptr()))
        };
        if found == current {
            Ok(found)
        } else {
            Err(found)
        }
    }

    updates! {
        /// Writes a value, and returns the old one.
        swap c"xchg" c"xchg";
        /// Adds, wrapping, and returns the old value.
        fetch_add c"add" c"add";
        /// Subtracts, wrapping, and returns the old value.
        fetch_sub c"sub" c"sub";
        /// Applies bitwise and, and returns the old value.
        fetch_and c"and" c"and";
        /// Applies bitwise or, and returns the old value.
        fetch_or c"or" c"or";
        /// Applies bitwise exclusive or, and returns the old value.
        fetch_xor c"xor" c"xor";
        /// Keeps the minimum, and returns the old value.
        fetch_min c"min" c"umin";
        /// Keeps the maximum, and returns the old value.
        fetch_max c"max" c"umax";
    }

    /// Where updates cannot be ordered, fences do it. Returns the ordering that is left to emit.
    #[inline(always)]
    fn begin_update(order: Ordering) -> Ordering {
        match order {
            _ if arch::ORDERED_UPDATES => return order,
            Ordering::Relaxed | Ordering::Acquire => {}
            Ordering::Release | Ordering::AcqRel => fence::<S>(Ordering::Release),
            _ => fence::<S>(Ordering::SeqCst),
        }
        Ordering::Relaxed
    }

    #[inline(always)]
    fn end_update(order: Ordering) {
        if !arch::ORDERED_UPDATES && !matches!(order, Ordering::Relaxed | Ordering::Release) {
            fence::<S>(Ordering::Acquire);
        }
    }
}
