//! Records for launches that have more teams than the host allocates records.
//!
//! Filing in batches makes each batch wait for the one before, which takes longer than all the rest
//! of a small reduction. So team 0 borrows an area with room for every team, if one is free, and the
//! last team gives it back. Nobody ever waits for another kernel.
//!
//! An area also has counters, so that the teams can file in groups. The last of each group folds
//! its records and files the result. That spreads both the counting and the reading.

use super::Stage;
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
/// One bit for each area that a launch has.
static BORROWED: Atomic<u32, Device> = Atomic::new(0);

/// An area that this launch has borrowed.
#[derive(Clone, Copy)]
pub struct Area(u32);

/// Whether the teams of a launch look for an area.
#[inline(always)]
pub fn is_wanted(record_size: usize, record_count: u32) -> bool {
    let teams = region::team_count();
    teams > record_count && record_size * (teams as usize + MAX_GROUPS as usize) <= AREA_BYTES
}

/// Borrows an area, and tells the other teams which, or that none is free.
#[inline]
pub fn borrow(launch: &Launch) {
    let mut area = 0;
    while area < AREA_COUNT {
        let borrowed = BORROWED.fetch_or(1 << area, Relaxed);
        if borrowed & 1 << area == 0 {
            break;
        }
        area = borrowed.trailing_ones();
    }
    // With this fence and the readers', the last borrower's reads are over before any new write.
    crate::sync::fence::<Device>(AcqRel);
    launch.spare_area.store(area + 1, Relaxed);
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

    /// The area's records from number `first` on.
    #[inline(always)]
    fn records(self, first: u32, record_size: usize) -> *mut c_void {
        let offset = self.0 as usize * AREA_BYTES + first as usize * record_size;
        AREAS.0.get().wrapping_byte_add(offset).cast()
    }

    /// Where this team files: with its group, or else for its group.
    #[inline(always)]
    pub fn stage(self, launch: &Launch, record_size: usize, is_for_group: bool) -> Stage<'_> {
        let (teams, team) = (region::team_count(), region::team_number());
        let shift = ((teams - 1) / MAX_GROUPS).max(SMALLEST_GROUP - 1).ilog2() + 1;
        let (group, first) = (team >> shift, team >> shift << shift);
        let counter = &COUNTERS[(self.0 * MAX_GROUPS + group) as usize % COUNTERS.len()];
        let (filed, teams, team, first) = if is_for_group {
            (
                &launch.teams_filed,
                ((teams - 1) >> shift) + 1,
                group,
                teams,
            )
        } else {
            (
                &counter.0,
                (teams - first).min(1 << shift),
                team - first,
                first,
            )
        };
        // SAFETY: this team is in its group, and that is one of the groups.
        unsafe { core::hint::assert_unchecked(team < teams) };
        Stage {
            ledger: Ledger {
                filed,
                records: teams,
                teams,
                team,
            },
            records: self.records(first, record_size),
        }
    }

    #[inline(always)]
    pub fn give_back(self) {
        BORROWED.fetch_and(!(1 << self.0), Release);
    }
}
