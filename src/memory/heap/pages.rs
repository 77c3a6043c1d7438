//! The heap's pages, and who holds each.
//!
//! A page's header is its kind and a count of claims. A claim is one `fetch_add`, which is undone
//! if the page turns out to be full or of another kind. Whoever drops the last claim frees the page.

use crate::sync::{Atomic, Ordering::Relaxed, scope::Device};
use core::{cell::UnsafeCell, mem::MaybeUninit, ptr::NonNull};

pub const PAGE_BYTES: usize = 1 << 16;
pub const PAGE_COUNT: u32 = 8192;

const KIND_SHIFT: u32 = 27;
const CLAIMS: u32 = (1 << KIND_SHIFT) - 1;
/// The kind of a page of a large block. Other kinds are the log2 of a block size.
pub const LARGE: u32 = 31;

/// Has one page to spare, since no loader aligns a variable to a page.
struct Arena(UnsafeCell<MaybeUninit<[[u8; PAGE_BYTES]; PAGE_COUNT as usize + 1]>>);

// SAFETY: a block belongs to one owner at a time.
unsafe impl Sync for Arena {}

static ARENA: Arena = Arena(UnsafeCell::new(MaybeUninit::uninit()));
static HEADERS: [Atomic<u32, Device>; PAGE_COUNT as usize] = [const { Atomic::new(0) }; _];

#[inline(always)]
pub fn first_page() -> *mut u8 {
    let arena = ARENA.0.get().cast::<u8>();
    arena.wrapping_add(arena.addr().wrapping_neg() % PAGE_BYTES)
}

#[derive(Clone, Copy)]
pub struct Page(u32);

impl Page {
    /// The page of this number, wrapping around.
    #[inline(always)]
    pub fn new(number: u32) -> Self {
        Self(number)
    }

    /// The page that a block starts in, and its offset there.
    #[inline(always)]
    pub fn of(block: NonNull<u8>) -> (Self, usize) {
        let offset = block.addr().get() - first_page().addr();
        (Self((offset / PAGE_BYTES) as u32), offset % PAGE_BYTES)
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 % PAGE_COUNT) as usize
    }

    #[inline(always)]
    pub fn at(self, offset: usize) -> Option<NonNull<u8>> {
        NonNull::new(first_page().wrapping_add(self.index() * PAGE_BYTES + offset))
    }

    #[inline(always)]
    fn header(self) -> &'static Atomic<u32, Device> {
        &HEADERS[self.index()]
    }

    /// The size of its blocks, unless it is part of a large one. The caller holds a claim.
    #[inline(always)]
    pub fn block_size_log2(self) -> Option<u32> {
        Some(self.header().load(Relaxed) >> KIND_SHIFT).filter(|&kind| kind != LARGE)
    }

    #[inline(always)]
    pub fn is_free(self) -> bool {
        self.header().load(Relaxed) == 0
    }

    /// Takes up to `wanted` of the `capacity` claims on a page that is free or of this kind.
    /// Returns how many were held before, and how many it took.
    #[inline]
    pub fn claim(self, kind: u32, wanted: u32, capacity: u32) -> (u32, u32) {
        let room = |header: u32| {
            if header >> KIND_SHIFT == kind {
                capacity.saturating_sub(header & CLAIMS)
            } else {
                0
            }
        };
        let mut header = self.header().load(Relaxed);
        if header == 0 {
            let taken = wanted.min(capacity);
            match self
                .header()
                .compare_exchange(0, kind << KIND_SHIFT | taken, Relaxed)
            {
                Ok(_) => return (0, taken),
                Err(found) => header = found,
            }
        }
        // A large block has the page to itself, even while its last owner is still leaving.
        if kind == LARGE || room(header) == 0 {
            return (0, 0);
        }
        let header = self.header().fetch_add(wanted, Relaxed);
        let taken = wanted.min(room(header));
        if taken < wanted {
            self.release(wanted - taken);
        }
        (header & CLAIMS, taken)
    }

    /// Drops claims.
    #[inline]
    pub fn release(self, claims: u32) {
        let left = self.header().fetch_sub(claims, Relaxed) - claims;
        if left & CLAIMS == 0 {
            // It stays as it is if someone has claimed it meanwhile.
            _ = self.header().compare_exchange(left, 0, Relaxed);
        }
    }
}
