//! OpenMP's allocators. All draw on the heap, which every thread of the GPU can reach.
//!
//! An allocator with traits needs no storage: its handle holds them.

use super::messages;
use super::{environment, kernel, settings};
use crate::memory::heap;
use core::ops::Range;
use core::ptr::{self, NonNull};

/// An `omp_allocator_handle_t`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Allocator(pub usize);

/// An `omp_alloctrait_t`.
#[repr(C)]
pub struct Trait {
    key: u32,
    value: usize,
}

static_assertions::const_assert_eq!(size_of::<Trait>(), 16);

/// A handle with traits is in `32..96`, between the standard's and LLVM's predefined ones.
const WITH_TRAITS: Range<usize> = 32..96;
const ABORTS: usize = 0x20;
const ALIGNMENT_LOG2: usize = 0x1f;

impl Allocator {
    pub const NULL: Self = Self(0);
    const DEFAULT_MEMORY: Self = Self(1);

    /// An allocator with these traits, or the null one if it cannot have them.
    #[inline]
    pub fn with_traits(traits: &[Trait]) -> Self {
        const ALIGNMENT: u32 = 2;
        const POOL_SIZE: u32 = 4;
        const FALLBACK: u32 = 5;
        const NULL_FALLBACK: usize = 12;
        const ABORT_FALLBACK: usize = 13;
        const DEFAULT_VALUE: usize = usize::MAX;
        let value = |key| {
            traits
                .iter()
                .find(|it| it.key == key)
                .map(|it| it.value)
                .filter(|&value| value != DEFAULT_VALUE)
        };
        let (alignment, fallback) = (value(ALIGNMENT).unwrap_or(1), value(FALLBACK));
        // With any other fallback, a pool's limit cannot be seen.
        let shows_limit =
            value(POOL_SIZE).is_some() && matches!(fallback, Some(NULL_FALLBACK | ABORT_FALLBACK));
        if shows_limit || !alignment.is_power_of_two() || alignment > heap::MAX_ALIGN {
            return Self::NULL;
        }
        Self(
            WITH_TRAITS.start
                + alignment.trailing_zeros() as usize
                + if fallback == Some(ABORT_FALLBACK) {
                    ABORTS
                } else {
                    0
                },
        )
    }

    /// An allocator whose memory these devices can reach, or the null one.
    #[inline(always)]
    pub fn for_devices(devices: &[i32]) -> Self {
        if is_only_this_device(devices) {
            Self::DEFAULT_MEMORY
        } else {
            Self::NULL
        }
    }

    /// The allocator that the null one stands for in this thread's implicit task.
    #[inline(always)]
    pub fn default() -> Self {
        Self(
            (settings::get_implicit().get(settings::DEFAULT_ALLOCATOR) as usize)
                .max(Self::DEFAULT_MEMORY.0),
        )
    }

    #[inline(always)]
    pub fn make_default(self) {
        settings::update_implicit(|settings| {
            settings.with(settings::DEFAULT_ALLOCATOR, self.0 as u32)
        });
    }

    /// A block, or null if the size is 0 or there is no room.
    #[inline(always)]
    pub fn allocate(self, size: usize, align: usize) -> *mut u8 {
        kernel::keep_generic();
        let handle = if self.0 == Self::NULL.0 {
            Self::default().0
        } else {
            self.0
        };
        let traits = if WITH_TRAITS.contains(&handle) {
            handle - WITH_TRAITS.start
        } else {
            0
        };
        if size == 0 || !align.is_power_of_two() {
            return ptr::null_mut();
        }
        match heap::allocate(size, align.max(1 << (traits & ALIGNMENT_LOG2))) {
            Some(block) => block.as_ptr(),
            None if traits & ABORTS != 0 => messages::stop(
                c"the device heap is out of memory, and the allocator's fallback is to abort",
            ),
            None => ptr::null_mut(),
        }
    }

    #[inline(always)]
    pub fn allocate_zeroed(self, count: usize, size: usize, align: usize) -> *mut u8 {
        let bytes = count.saturating_mul(size);
        let block = self.allocate(bytes, align);
        if !block.is_null() {
            // SAFETY: every block is aligned to, and a multiple of, this unit.
            (0..bytes.div_ceil(heap::MIN_ALIGN))
                .for_each(|unit| unsafe { block.cast::<u128>().add(unit).write(0) });
        }
        block
    }

    /// Moves a block to one of a new size. If there is no room, the old one stays.
    ///
    /// # Safety
    /// As for [`free`].
    #[inline(always)]
    pub unsafe fn reallocate(self, block: *mut u8, size: usize) -> *mut u8 {
        let Some(old) = NonNull::new(block) else {
            return self.allocate(size, 1);
        };
        let capacity = heap::capacity(old);
        // The null handle means the old block's allocator, whose alignment is at most its capacity.
        let new = self.allocate(
            size,
            if self.0 == Self::NULL.0 {
                capacity.min(heap::MAX_ALIGN)
            } else {
                1
            },
        );
        // SAFETY: both blocks are live, and are aligned multiples of the unit.
        unsafe {
            if !new.is_null() {
                let units = size.min(capacity).div_ceil(heap::MIN_ALIGN);
                (0..units).for_each(|unit| {
                    new.cast::<u128>()
                        .add(unit)
                        .write(block.cast::<u128>().add(unit).read())
                });
            }
            if !new.is_null() || size == 0 {
                heap::free(old);
            }
        }
        new
    }
}

#[inline(always)]
pub fn is_only_this_device(devices: &[i32]) -> bool {
    devices
        .iter()
        .all(|&device| device as u32 == environment::image().device_number)
}

/// # Safety
/// `block` is null, or is from an allocator and is not used again.
#[inline(always)]
pub unsafe fn free(block: *mut u8) {
    kernel::keep_generic();
    if let Some(block) = NonNull::new(block) {
        // SAFETY: the caller vouches for it.
        unsafe { heap::free(block) };
    }
}
