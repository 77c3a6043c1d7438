//! Reductions whose types and operator only the compiler's callbacks know.

mod exchange;
mod list;
mod spare;

pub use exchange::exchange;
pub use list::{ExchangeFn, GatherFn, Items, List};

use super::environment::{Kernel, Launch};
use super::parallel::switch_spmd;
use super::region::{self, WHOLE_TEAM};
use crate::barrier::{Extent, Members};
use crate::reduce::grid::{Ledger, Partial};
use core::ffi::c_void;

/// Copies or combines between the items and a record.
pub type RecordFn = unsafe extern "C" fn(records: *mut c_void, index: u32, Items);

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
                    self.pass_stages(
                        area,
                        true,
                        #[inline(always)]
                        |list, ledger| ledger.fold_alone(list),
                    )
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
                self.list.fold(members, members.size());
            }
            if members.rank() == 0 {
                spare_area().set(self.find_spare_area());
            }
            members.wait();
            let has_result = self.pass_stages(
                spare_area().get(),
                members.rank() == 0,
                #[inline(always)]
                |list, ledger| {
                    let is_last = ledger.file_for_team(members, list);
                    if is_last {
                        ledger.fold_with_team(members, list);
                    }
                    is_last
                },
            );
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
        let mut ledger = Ledger {
            filed: &launch.teams_filed,
            records: self.record_count,
            teams: region::team_count(),
            team: region::team_number(),
        };
        if let Some(area) = area {
            let (group, records) = area.for_group(record_size().get() as usize);
            let hosts = core::mem::replace(&mut self.records, records);
            if !fold(self, group) {
                return false;
            }
            (self.records, ledger.teams, ledger.team) =
                (hosts, spare::group_count(), spare::group());
        }
        let is_last = fold(self, ledger);
        // Filing has had the fence that this needs.
        if let Some(area) = area.filter(|_| is_leader) {
            area.leave();
        }
        is_last && is_leader
    }
}

#[allow(
    unsafe_op_in_unsafe_fn,
    reason = "each body is the access that its caller vouches for"
)]
impl Partial for TeamList {
    const COMMUTES: bool = true;

    #[inline(always)]
    fn size(&self) -> usize {
        self.list.size
    }

    #[inline(always)]
    fn fold(&mut self, members: Members, holders: u32) {
        self.list.fold(members, holders);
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
