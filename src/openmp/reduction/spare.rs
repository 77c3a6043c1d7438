//! Records for launches that have more teams than the host allocates records.
//!
//! Filing in batches makes each batch wait for the one before, which takes longer than all the rest
//! of a small reduction. So team 0 borrows an area with room for every team, if one is free. Nobody
//! ever waits for another kernel.
//!
//! An area also has counters, so that the teams can file in groups. The last of each group folds
//! its records, files the result in one of the host's, and gives up its group's claim on the area.
//! That spreads both the counting and the reading.

use crate::arch;
use crate::openmp::environment::Launch;
use crate::openmp::region;
use crate::reduce::grid::Ledger;
use crate::sync::{Atomic, Ordering::*, scope::Device};
use core::{cell::UnsafeCell, ffi::c_void, mem::MaybeUninit};

const AREA_BYTES: usize = 512 << 10;
const AREA_COUNT: u32 = 32;
const MAX_GROUPS: u32 = 64;
const SMALLEST_GROUP: u32 = 64;

/// Each has a cache line, and is 0 between reductions.
#[repr(align(128))]
struct Counter(Atomic<u32, Device>);

static COUNTERS: [Counter; (AREA_COUNT * MAX_GROUPS) as usize] =
    [const { Counter(Atomic::new(0)) }; _];

#[repr(align(256))]
struct Areas(UnsafeCell<MaybeUninit<[[u8; AREA_BYTES]; AREA_COUNT as usize]>>);

// SAFETY: an area belongs to one launch at a time.
unsafe impl Sync for Areas {}

static AREAS: Areas = Areas(UnsafeCell::new(MaybeUninit::uninit()));
/// For each area, the groups that have yet to leave it.
static CLAIMS: [Atomic<u32, Device>; AREA_COUNT as usize] = [const { Atomic::new(0) }; _];

/// An area that this launch has borrowed.
#[derive(Clone, Copy)]
pub struct Area(u32);

/// Whether the teams of a launch look for an area.
#[inline(always)]
pub fn is_wanted(record_size: usize, record_count: u32) -> bool {
    let teams = region::team_count();
    record_count >= MAX_GROUPS && teams > record_count && record_size * teams as usize <= AREA_BYTES
}

/// The logarithm of the number of teams in a group.
#[inline(always)]
fn group_shift() -> u32 {
    ((region::team_count() - 1) / MAX_GROUPS)
        .max(SMALLEST_GROUP - 1)
        .ilog2()
        + 1
}

#[inline(always)]
pub fn group_count() -> u32 {
    ((region::team_count() - 1) >> group_shift()) + 1
}

#[inline(always)]
pub fn group() -> u32 {
    region::team_number() >> group_shift()
}

/// Borrows an area, and tells the other teams which, or that none is free.
#[inline]
pub fn borrow(launch: &Launch) {
    // From a constant, LLVM would copy the body for each area.
    let mut area = arch::opaque_zero();
    while area < AREA_COUNT
        && Area(area)
            .claims()
            .compare_exchange(0, group_count(), Relaxed)
            .is_err()
    {
        area += 1;
    }
    // With this fence and the readers', the last borrower's reads are over before any new write.
    // UNTESTED(Acquire, Release): simulated launches never overlap.
    crate::sync::fence::<Device>(AcqRel);
    launch.spare_area.store(area + 1, Relaxed);
}

impl Area {
    /// What team 0 has found. It starts first, and looks before it does anything else.
    #[inline(always)]
    pub fn of(launch: &Launch) -> Option<Self> {
        loop {
            // UNTESTED(Acquire): it passes on the fence of `borrow`.
            match launch.spare_area.load(Acquire).checked_sub(1) {
                Some(area) => return (area < AREA_COUNT).then_some(Self(area)),
                None => arch::pause_for(4),
            }
        }
    }

    #[inline(always)]
    fn claims(self) -> &'static Atomic<u32, Device> {
        &CLAIMS[self.0 as usize % CLAIMS.len()]
    }

    /// Where this team files with its group: the ledger and the records.
    #[inline(always)]
    pub fn for_group(self, record_size: usize) -> (Ledger<'static>, *mut c_void) {
        let first = group() << group_shift();
        let teams = (region::team_count() - first).min(1 << group_shift());
        let team = region::team_number() - first;
        // SAFETY: this team is in its group.
        unsafe { core::hint::assert_unchecked(team < teams) };
        let counter = &COUNTERS[(self.0 * MAX_GROUPS + group()) as usize % COUNTERS.len()];
        let ledger = Ledger {
            filed: &counter.0,
            records: teams,
            teams,
            team,
        };
        let offset = self.0 as usize * AREA_BYTES + first as usize * record_size;
        (ledger, AREAS.0.get().wrapping_byte_add(offset).cast())
    }

    /// Gives up this group's claim. A release fence has followed the group's use of the area.
    #[inline(always)]
    pub fn leave(self) {
        self.claims().fetch_sub(1, Relaxed);
    }
}
