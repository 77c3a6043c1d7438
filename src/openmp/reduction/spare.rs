//! Records for launches that have more teams than the host allocates records.
//!
//! Filing in batches makes each batch wait for the one before, which takes longer than all the rest
//! of a small reduction. So team 0 borrows an area with room for every team, if one is free, and the
//! last team gives it back. Nobody ever waits for another kernel.

use crate::arch;
use crate::openmp::environment::Launch;
use crate::openmp::region;
use crate::sync::{Atomic, Ordering::*, scope::Device};
use core::{cell::UnsafeCell, ffi::c_void, mem::MaybeUninit};

const AREA_BYTES: usize = 512 << 10;
const AREA_COUNT: u32 = 8;

#[repr(align(256))]
struct Areas(UnsafeCell<MaybeUninit<[[u8; AREA_BYTES]; AREA_COUNT as usize]>>);

// SAFETY: an area belongs to one launch at a time.
unsafe impl Sync for Areas {}

static AREAS: Areas = Areas(UnsafeCell::new(MaybeUninit::uninit()));
/// One bit for each area that a launch has.
static BORROWED: Atomic<u32, Device> = Atomic::new(0);

/// An area that this launch has borrowed.
#[derive(Clone, Copy)]
pub struct Area(u32);

/// Whether the teams of a launch look for an area.
#[inline(always)]
pub fn is_wanted(record_size: usize, record_count: u32) -> bool {
    let teams = region::team_count();
    teams > record_count && record_size * teams as usize <= AREA_BYTES
}

/// Borrows an area, and tells the other teams which, or that none is free.
#[inline]
pub fn borrow(launch: &Launch) {
    let area = (0..AREA_COUNT).find(|area| BORROWED.fetch_or(1 << area, Relaxed) & 1 << area == 0);
    // With this fence and the readers', the last borrower's reads are over before any new write.
    crate::sync::fence::<Device>(AcqRel);
    launch
        .spare_area
        .store(area.unwrap_or(AREA_COUNT) + 1, Relaxed);
}

impl Area {
    /// What team 0 has found. It starts first, and looks before it does anything else.
    #[inline(always)]
    pub fn of(launch: &Launch) -> Option<Self> {
        loop {
            match launch.spare_area.load(Acquire).checked_sub(1) {
                Some(area) => return (area < AREA_COUNT).then_some(Self(area)),
                None => arch::pause_for(4),
            }
        }
    }

    #[inline(always)]
    pub fn records(self) -> *mut c_void {
        AREAS
            .0
            .get()
            .wrapping_byte_add(self.0 as usize * AREA_BYTES)
            .cast()
    }

    #[inline(always)]
    pub fn give_back(self) {
        BORROWED.fetch_and(!(1 << self.0), Release);
    }
}
