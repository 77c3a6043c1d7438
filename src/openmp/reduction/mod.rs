//! Reductions whose types and operator only the compiler's callbacks know.

mod exchange;
mod spare;

pub use exchange::exchange;

use super::environment::{Kernel, Launch};
use super::parallel::switch_spmd;
use super::region::{self, WHOLE_TEAM};
use crate::arch;
use crate::barrier::{Extent, Members};
use crate::mapping::{lane_of, warp_size};
use crate::reduce::{Partial, Recorded, grid::Ledger, team};
use core::ffi::c_void;
use exchange::{Request, SCRATCH_WORDS};

/// An array of pointers to a thread's private copies.
pub type Items = *mut c_void;
/// Passes each piece of the items through [`exchange`], with `request`. Then `action` says what
/// becomes of the pieces that it got back.
pub type ExchangeFn = unsafe extern "C" fn(Items, lane: i16, request: i16, action: i16);
/// Moves lane 0 of each warp to the first threads, with two barriers for every four bytes.
pub type GatherFn = unsafe extern "C" fn(Items, warps: u32);
/// Copies or combines between the items and a record.
pub type RecordFn = unsafe extern "C" fn(records: *mut c_void, index: u32, Items);

const UNROLLED_BYTES: usize = 64;

type LaunchPointer = *const Launch;
type SpareArea = Option<spare::Area>;

team_state! {
    /// Only valid in a kernel with a reduction across teams.
    launch: LaunchPointer;
    had_region: bool;
    spare_area: SpareArea;
    /// The size of a record of the reduction across teams, or 0 if there is none.
    pub(super) record_size: u32;
}

/// # Safety
/// Both are what the kernel was started with.
#[inline(always)]
pub(super) unsafe fn init_team(kernel: &Kernel, environment: *const Launch) {
    if kernel.record_size != 0
        && region::team_number() == 0
        && spare::is_wanted(kernel.record_size as usize, kernel.record_count)
    {
        // SAFETY: a kernel with records has a launch environment.
        spare::borrow(unsafe { &*environment });
    }
    record_size().set(kernel.record_size);
    launch().set(environment);
    had_region().set(false);
}

/// Notes that the team is in a region of an SPMD kernel.
#[inline(always)]
pub(super) fn note_region() {
    if region::thread() == 0 {
        had_region().set(true);
    }
}

/// The records that the host allocated for this launch.
///
/// # Safety
/// The kernel has a reduction across teams.
#[inline(always)]
pub unsafe fn records() -> *mut c_void {
    // SAFETY: such a kernel has a launch environment.
    unsafe { (*launch().get()).records }
}

/// The same members, in a form from which LLVM computes nothing ahead of the loop over a team's
/// chunks. That loop reduces once, and the registers would be taken during the user's own.
#[inline(always)]
fn unhoistable(members: Members) -> Members {
    let zero = arch::opaque_zero();
    // SAFETY: these are the same threads.
    unsafe {
        Members::new(
            members.extent(),
            members.size() + zero,
            members.rank() + zero,
        )
    }
}

/// A thread's private copies, `size` bytes in all.
pub struct List {
    pub items: Items,
    pub size: usize,
    pub exchange: ExchangeFn,
    pub gather: GatherFn,
}

/// What the exchange callback does with what it gets back.
enum Then {
    CombineIf(bool),
    Replace,
}

impl List {
    /// Combines the lists of the innermost region's threads. Returns true where the result is.
    ///
    /// # Safety
    /// Those threads all make this call, with the compiler's callbacks for the items.
    #[inline(always)]
    pub unsafe fn reduce_region(mut self) -> bool {
        let members = match super::cancel::all_present() {
            Ok(Some(members)) => members,
            alone_or_cancelled => return alone_or_cancelled.is_ok(),
        };
        let folders = if super::composite::applies() {
            unhoistable(members)
        } else {
            members
        };
        team::fold(folders, folders.size(), &mut self, |_| {});
        members.rank() == 0
    }

    /// How many lists fit in the scratch memory. A piece may be one byte, and takes a whole word.
    #[inline(always)]
    fn slots(&self) -> u32 {
        (SCRATCH_WORDS / self.size.max(1)).min(32) as u32
    }

    #[inline(always)]
    fn exchange(&self, request: Request, then: Then) {
        // Action 2 combines in even lanes, and action 1 replaces in lanes at or above the request.
        let (lane, action) = match then {
            Then::CombineIf(condition) => ((!condition).into(), 2),
            Then::Replace => (i16::MAX, 1),
        };
        // SAFETY: the callback belongs to these items.
        unsafe { (self.exchange)(self.items, lane, request.begin(), action) }
    }
}

impl Partial for List {
    #[inline(always)]
    fn fold_lanes(&mut self, lanes: u32) {
        // Each step is a copy of the callback, which is worth it only for short lists.
        if lanes != warp_size() || self.size > UNROLLED_BYTES {
            return self.fold_few_lanes(lanes);
        }
        for step in (0..6).rev().filter(|step| 1 << step < warp_size()) {
            self.exchange(
                Request::Shuffle {
                    delta: 1 << step,
                    absent_lanes: 0,
                },
                Then::CombineIf(true),
            );
        }
    }

    #[inline(always)]
    fn fold_few_lanes(&mut self, lanes: u32) {
        let mut holders = lanes;
        while holders > 1 {
            let delta = holders.div_ceil(2);
            let request = Request::Shuffle {
                delta,
                absent_lanes: warp_size() - lanes,
            };
            self.exchange(
                request,
                Then::CombineIf(lane_of(region::thread()) + delta < holders),
            );
            holders = delta;
        }
    }

    #[inline(always)]
    fn gather(&mut self, members: Members, warps: u32) {
        let slots = self.slots();
        if slots == 0 {
            // SAFETY: the callback belongs to these items, and its barriers are the region's.
            return unsafe { (self.gather)(self.items, warps) };
        }
        let write = |list: &Self, slot| {
            list.exchange(Request::Write { slot, slots }, Then::CombineIf(false))
        };
        let read =
            |list: &mut Self, slot| list.exchange(Request::Read { slot, slots }, Then::Replace);
        team::gather_through(members, warps, slots, self, write, read);
    }
}

/// Some records, and the teams that file in them.
#[derive(Clone, Copy)]
struct Stage<'a> {
    ledger: Ledger<'a>,
    records: *mut c_void,
}

/// A team's private copies, and the way to the launch's records.
pub struct TeamList {
    pub list: List,
    pub records: *mut c_void,
    pub record_count: u32,
    pub store: RecordFn,
    pub merge_into: RecordFn,
    pub load: RecordFn,
    pub absorb: RecordFn,
}

impl TeamList {
    /// Combines the lists of all teams. Returns true in the one thread that has the result.
    ///
    /// # Safety
    /// The threads that run the serial code make this call, with the compiler's callbacks.
    #[inline(always)]
    pub unsafe fn reduce_teams(mut self) -> bool {
        // SAFETY: the mode says which threads are here.
        unsafe {
            if !region::is_replicated() {
                // The team has one list, and other threads may have exited.
                return (!region::is_spmd() || region::thread() == 0) && {
                    let area = self.find_spare_area();
                    self.pass_stages(area, true, |list, ledger| ledger.fold_alone(list))
                };
            }
            let needs_region = self.list.slots() == 0;
            if needs_region {
                switch_spmd(1, WHOLE_TEAM);
            }
            let members = Members::new(
                Extent::AlignedTeam,
                region::launched_threads(),
                region::thread(),
            );
            // A region may have added to any thread's copy. Serial code makes duplicates of them.
            if had_region().get() && !super::composite::had_serial_body() {
                team::fold(members, members.size(), &mut self, |_| {});
            }
            if members.rank() == 0 {
                spare_area().set(self.find_spare_area());
            }
            members.wait();
            let has_result =
                self.pass_stages(spare_area().get(), members.rank() == 0, |list, ledger| {
                    let is_last = ledger.file_for_team(members, list);
                    if is_last {
                        ledger.fold_with_team(members, list);
                    }
                    is_last
                });
            if needs_region {
                switch_spmd(0, 1);
            }
            has_result
        }
    }

    #[inline(always)]
    unsafe fn find_spare_area(&self) -> Option<spare::Area> {
        let is_wanted = spare::is_wanted(record_size().get() as usize, self.record_count);
        // SAFETY: the kernel has a launch environment.
        is_wanted.then(|| spare::Area::of(unsafe { &*launch().get() }))?
    }

    /// Calls `fold` for each stage, while that says that this team came last. Returns true in the
    /// leader of the team that came last in all.
    #[inline(always)]
    unsafe fn pass_stages(
        &mut self,
        area: Option<spare::Area>,
        is_leader: bool,
        fold: impl Fn(&mut Self, Ledger<'_>) -> bool,
    ) -> bool {
        if region::team_count() == 1 {
            return is_leader;
        }
        // SAFETY: the kernel has a launch environment.
        let launch = unsafe { &*launch().get() };
        let ledger = Ledger {
            filed: &launch.teams_filed,
            records: self.record_count,
            teams: region::team_count(),
            team: region::team_number(),
        };
        let only = Stage {
            ledger,
            records: self.records,
        };
        let mut pass = |stage: Stage<'_>| {
            self.records = stage.records;
            fold(self, stage.ledger)
        };
        let stage = |is_for_group| {
            area.map(|area| area.stage(launch, record_size().get() as usize, is_for_group))
        };
        if !(stage(false).is_none_or(&mut pass) && pass(stage(true).unwrap_or(only))) {
            return false;
        }
        if let Some(area) = area.filter(|_| is_leader) {
            area.give_back();
        }
        is_leader
    }
}

impl Partial for TeamList {
    #[inline(always)]
    fn fold_lanes(&mut self, lanes: u32) {
        self.list.fold_lanes(lanes);
    }

    #[inline(always)]
    fn fold_few_lanes(&mut self, lanes: u32) {
        self.list.fold_few_lanes(lanes);
    }

    #[inline(always)]
    fn gather(&mut self, members: Members, warps: u32) {
        self.list.gather(members, warps);
    }
}

#[allow(
    unsafe_op_in_unsafe_fn,
    reason = "each body is the access that its caller vouches for"
)]
impl Recorded for TeamList {
    const COMMUTES: bool = true;

    #[inline(always)]
    fn size(&self) -> usize {
        self.list.size
    }

    #[inline(always)]
    unsafe fn store(&self, record: u32) {
        (self.store)(self.records, record, self.list.items);
    }

    #[inline(always)]
    unsafe fn merge_into(&self, record: u32) {
        (self.merge_into)(self.records, record, self.list.items);
    }

    #[inline(always)]
    unsafe fn load(&mut self, record: u32) {
        (self.load)(self.records, record, self.list.items);
    }

    #[inline(always)]
    unsafe fn absorb(&mut self, record: u32) {
        (self.absorb)(self.records, record, self.list.items);
    }
}
