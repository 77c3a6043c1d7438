//! Atomic numbers with a scope.

use super::scalar::{Integer, Scalar, Update};
use super::scope::{Device, OnDevice};
use super::{Aggregated, Ordering, fence};
use crate::arch;
use core::{cell::UnsafeCell, marker::PhantomData};

/// A number that the threads of scope `S` share.
///
/// The scope says whose other accesses an ordering applies to. Access to the number itself is
/// atomic wherever it is, and whichever teams reach it.
#[repr(transparent)]
pub struct Atomic<T, S> {
    value: UnsafeCell<T>,
    scope: PhantomData<fn() -> S>,
}

// SAFETY: all access is atomic.
unsafe impl<T: Scalar, S> Sync for Atomic<T, S> {}

/// Evaluates `$plain` if the atomic is on the stack, and otherwise `$instruction`, in which the
/// names stand for the constants that a marker takes. A plain read is volatile, or LLVM would make
/// it whatever the address.
macro_rules! access {
    ($atomic:ident, $wanted:ident, $can_order:expr, $plain:expr, |$order:ident, $scope:ident| $instruction:expr $(; $($orderings:tt)*)?) => {{
        let (address, wanted) = ($atomic.as_ptr().cast(), $wanted);
        // SAFETY: the cell is live, the names are constants, and no other thread reaches a stack.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe {
            if !S::IS_PLACED && arch::is_on_stack(address) {
                $plain
            } else if !S::IS_PLACED && S::IS_ONE_TEAM && !arch::is_team_shared(address) {
                let ($order, $scope) = (c"monotonic".as_ptr(), <Device as super::Scope>::NAME.as_ptr());
                Self::fence_before(wanted);
                let result = $instruction;
                Self::fence_after(wanted);
                result
            } else {
                let $scope = S::NAME.as_ptr();
                let (emitted, fenced) = if $can_order { (wanted, Ordering::Relaxed) } else { (Ordering::Relaxed, wanted) };
                Self::fence_before(fenced);
                let result = with_ordering!(emitted, $order => $instruction $(; $($orderings)*)?);
                Self::fence_after(fenced);
                result
            }
        }
    }};
}

macro_rules! updates {
    ($(#[$doc:meta] $name:ident $update:ident;)*) => {$(
        #[$doc]
        #[inline(always)]
        pub fn $name(&self, value: T, order: Ordering) -> T {
            let (at, operation) = (self.as_ptr(), const { Update::$update.name::<T>() }.as_ptr());
            access!(self, order, arch::ORDERED_UPDATES, at.replace(at.read_volatile().updated(Update::$update, value)),
                |order, scope| T::update(at, value, operation, order, scope))
        }
    )*};
}

impl<T: Scalar, S: OnDevice> Atomic<T, S> {
    /// An atomic that holds `value`.
    pub const fn new(value: T) -> Self {
        Self {
            value: UnsafeCell::new(value),
            scope: PhantomData,
        }
    }

    /// Treats a number as an atomic.
    ///
    /// # Safety
    /// `at` is aligned and stays valid for `'a`, and no plain access races with the atomic ones.
    /// On AMD, in fine-grained or another device's memory, the only updates are swaps, exchanges and
    /// sums of integers.
    #[inline(always)]
    pub const unsafe fn from_ptr<'a>(at: *mut T) -> &'a Self {
        // SAFETY: the layouts are the same, and the caller vouches for the rest.
        unsafe { &*at.cast() }
    }

    /// The number's address, for plain access while no other thread has any.
    #[inline(always)]
    pub const fn as_ptr(&self) -> *mut T {
        self.value.get()
    }

    /// Reads the value.
    #[inline(always)]
    pub fn load(&self, order: Ordering) -> T {
        let at = self.as_ptr();
        access!(self, order, true, at.read_volatile(), |order, scope| T::load(at, order, scope);
            Relaxed c"monotonic", Acquire c"acquire")
    }

    /// Writes the value.
    #[inline(always)]
    pub fn store(&self, value: T, order: Ordering) {
        let at = self.as_ptr();
        access!(self, order, true, at.write(value), |order, scope| T::store(at, value, order, scope);
            Relaxed c"monotonic", Release c"release")
    }

    /// Writes `new` if the value has the bits of `current`. Returns the value that it found, as `Ok`
    /// if it wrote.
    #[inline(always)]
    pub fn compare_exchange(&self, current: T, new: T, order: Ordering) -> Result<T, T> {
        let at = self.as_ptr();
        let next = |old: T| if old.has_bits_of(current) { new } else { old };
        let found = access!(
            self,
            order,
            true,
            at.replace(next(at.read_volatile())),
            |order, scope| T::exchange(at, current, new, order, scope)
        );
        if found.has_bits_of(current) {
            Ok(found)
        } else {
            Err(found)
        }
    }

    updates! {
        /// Writes a value, and returns the old one.
        swap Swap;
        /// Adds, and returns the old value. Integers wrap, and a subnormal `f32` may count as zero.
        fetch_add Add;
        /// Keeps the minimum, and returns the old value. NaN loses to a number.
        fetch_min Min;
        /// Keeps the maximum, and returns the old value. NaN loses to a number.
        fetch_max Max;
    }

    /// Subtracts, and returns the old value. Integers wrap.
    #[inline(always)]
    pub fn fetch_sub(&self, value: T, order: Ordering) -> T {
        self.fetch_add(value.negated(), order)
    }

    /// The same updates, made once for all lanes of a warp that want this atomic at the same time.
    #[inline(always)]
    pub fn aggregated(&self) -> Aggregated<'_, T, S> {
        Aggregated(self)
    }

    /// With [`Self::fence_after`], gives a relaxed access this ordering.
    #[inline(always)]
    fn fence_before(order: Ordering) {
        match order {
            Ordering::Relaxed | Ordering::Acquire => {}
            Ordering::Release | Ordering::AcqRel => fence::<S>(Ordering::Release),
            // UNTESTED(Acquire): simulated atomics are sequentially consistent anyway.
            _ => fence::<S>(Ordering::SeqCst),
        }
    }

    #[inline(always)]
    fn fence_after(order: Ordering) {
        if !matches!(order, Ordering::Relaxed | Ordering::Release) {
            fence::<S>(Ordering::Acquire);
        }
    }
}

impl<T: Integer, S: OnDevice> Atomic<T, S> {
    updates! {
        /// Applies bitwise and, and returns the old value.
        fetch_and And;
        /// Applies bitwise or, and returns the old value.
        fetch_or Or;
        /// Applies bitwise exclusive or, and returns the old value.
        fetch_xor Xor;
    }
}
