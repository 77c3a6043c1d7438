//! OpenMP's allocators. All draw on the heap, which every thread of the GPU can reach.
//!
//! An allocator with traits needs no storage: its handle holds them.

use super::environment::is_only_this_device;
use super::{kernel, messages, settings};
use crate::memory::heap;
use core::ops::Range;
use core::ptr::{self, NonNull};

/// An `omp_allocator_handle_t`.
#[derive(Clone, Copy, Eq, PartialEq)]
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
    pub const DEFAULT_MEMORY: Self = Self(1);

    /// An allocator with these traits, or the null one if it cannot have them.
    #[inline]
    pub fn with_traits(traits: &[Trait]) -> Self {
        const ALIGNMENT: u32 = 2;
        const POOL_SIZE: u32 = 4;
        const FALLBACK: u32 = 5;
        const FALLBACK_DATA: u32 = 6;
        const NULL_FALLBACK: usize = 12;
        const ABORT_FALLBACK: usize = 13;
        const ALLOCATOR_FALLBACK: usize = 14;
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
        // Any block may have come from the fallback's allocator, so each has its traits too.
        let next = match (fallback, value(FALLBACK_DATA)) {
            (Some(ALLOCATOR_FALLBACK), Some(handle)) => Self(handle),
            _ => Self::DEFAULT_MEMORY,
        };
        let aborts = fallback == Some(ABORT_FALLBACK) || next.aborts();
        let alignment_log2 = alignment.max(next.alignment()).trailing_zeros() as usize;
        Self(WITH_TRAITS.start + alignment_log2 + usize::from(aborts) * ABORTS)
    }

    #[inline(always)]
    fn traits(self) -> usize {
        if WITH_TRAITS.contains(&self.0) {
            self.0 - WITH_TRAITS.start
        } else {
            0
        }
    }

    #[inline(always)]
    fn alignment(self) -> usize {
        1 << (self.traits() & ALIGNMENT_LOG2)
    }

    #[inline(always)]
    fn aborts(self) -> bool {
        self.traits() & ABORTS != 0
    }

    #[inline(always)]
    fn or_else(self, instead_of_null: impl FnOnce() -> Self) -> Self {
        if self == Self::NULL {
            instead_of_null()
        } else {
            self
        }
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
        let allocator = self.or_else(Self::default);
        if size == 0 || !align.is_power_of_two() {
            return ptr::null_mut();
        }
        match heap::allocate(size, align.max(allocator.alignment())) {
            Some(block) => block.as_ptr(),
            None if allocator.aborts() => messages::stop(
                c"the device heap is out of memory, and the allocator's fallback is to abort",
            ),
            None => ptr::null_mut(),
        }
    }

    /// A block for code that cannot do without: the kernel stops if there is no room.
    #[inline(always)]
    pub fn allocate_or_stop(self, size: usize, align: usize) -> *mut u8 {
        kernel::keep_generic();
        block_or_stop(size, align.max(self.or_else(Self::default).alignment())).as_ptr()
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

    /// Moves a block to one of a new size. If there is no room, the old one stays. Here the null
    /// allocator stands for the old block's.
    ///
    /// # Safety
    /// As for [`free`].
    #[inline(always)]
    pub unsafe fn reallocate(self, block: *mut u8, size: usize, old_allocator: Self) -> *mut u8 {
        let Some(old) = NonNull::new(block) else {
            return self.allocate(size, 1);
        };
        let capacity = heap::capacity(old);
        let new = match self.or_else(|| old_allocator) {
            // A block does not know its allocator, whose alignment is at most its capacity.
            Self::NULL => Self::DEFAULT_MEMORY.allocate(size, capacity.min(heap::MAX_ALIGN)),
            allocator => allocator.allocate(size, 1),
        };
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

/// A block for the runtime's own use. The kernel stops if there is no room.
#[inline(always)]
pub(super) fn block_or_stop(size: usize, align: usize) -> NonNull<u8> {
    heap::allocate(size, align)
        .unwrap_or_else(|| messages::stop(c"the device heap is out of memory"))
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
