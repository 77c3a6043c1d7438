//! Objects of which only the size is known: their order, and atomic access to them.

use super::locks::atomically;
use core::ptr;

/// The difference of the first bytes that differ, or 0.
///
/// # Safety
/// Both have `size` bytes.
#[inline(always)]
pub unsafe fn compare(left: *const u8, right: *const u8, size: usize) -> i32 {
    // SAFETY: the index is below the size.
    let difference_at = |at| unsafe { i32::from(*left.add(at)) - i32::from(*right.add(at)) };
    let mut differences = (0..size).map(difference_at);
    differences.find(|&difference| difference != 0).unwrap_or(0)
}

/// An atomic that is too wide for the hardware. Each access is sequentially consistent with the
/// others.
#[derive(Clone, Copy)]
pub struct WideAtomic {
    pub object: *mut u8,
    pub size: usize,
}

#[allow(
    unsafe_op_in_unsafe_fn,
    reason = "each caller vouches that the object and all values have that size"
)]
impl WideAtomic {
    #[inline(always)]
    pub unsafe fn load(self, value: *mut u8) {
        atomically(self.object, || {
            ptr::copy_nonoverlapping(self.object, value, self.size)
        });
    }

    #[inline(always)]
    pub unsafe fn store(self, value: *const u8) {
        atomically(self.object, || {
            ptr::copy_nonoverlapping(value, self.object, self.size)
        });
    }

    /// `old` may be `value`.
    #[inline(always)]
    pub unsafe fn exchange(self, value: *const u8, old: *mut u8) {
        let exchange_at = |at| {
            old.add(at)
                .write(self.object.add(at).replace(*value.add(at)))
        };
        atomically(self.object, || (0..self.size).for_each(exchange_at));
    }

    /// Stores `value` if the object is as `expected`, and otherwise loads it into `expected`.
    #[inline(always)]
    pub unsafe fn compare_exchange(self, expected: *mut u8, value: *mut u8) -> bool {
        let Self { object, size } = self;
        atomically(object, || {
            let is_expected = compare(object, expected, size) == 0;
            let (from, to) = if is_expected {
                (value, object)
            } else {
                (object, expected)
            };
            ptr::copy_nonoverlapping(from, to, size);
            is_expected
        })
    }
}
