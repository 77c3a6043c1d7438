//! A model of what GCC's library does around its barriers, with a layout of its own.

use core::mem::offset_of;
use gridrt::mapping::{lane_id, team_rank, warp_id};
use gridrt::sync::{Atomic, Ordering::*, fence, scope, scope::Device};
use gridrt::warp::{Group, LaneMask};
use gridrt::{arch, shared};

pub type Word = Atomic<u32, Device>;

pub const CAME_LAST: u32 = 1;
pub const CANCELLED: u32 = 4;

unsafe extern "C" {
    pub safe fn gomp_barrier_wait(barrier: &Barrier);
    pub safe fn gomp_barrier_wait_end(barrier: &Barrier, state: u32);
    pub safe fn gomp_barrier_wait_last(barrier: &Barrier);
    pub safe fn gomp_team_barrier_wait(barrier: *const Barrier);
    pub safe fn gomp_team_barrier_wait_end(barrier: *const Barrier, state: u32);
    pub safe fn gomp_team_barrier_wait_final(barrier: *const Barrier);
    pub safe fn gomp_team_barrier_wait_cancel(barrier: *const Barrier) -> u32;
    pub safe fn gomp_team_barrier_wait_cancel_end(barrier: *const Barrier, state: u32) -> u32;
    pub safe fn gomp_team_barrier_cancel(team: &GompTeam);
    pub safe fn gomp_team_barrier_wake(barrier: &Barrier, threads: i32);
}

#[repr(C)]
pub struct Barrier {
    pub total: u32,
    pub generation: Word,
    pub awaited: Atomic<u32, scope::Team>,
}

#[repr(C)]
pub struct GompTeam {
    pub task_queued_count: Word,
    pub work_share_cancelled: Word,
    pub barrier: Barrier,
    pub task_count: Word,
    pub task_lock: Word,
    /// How many more tasks there are, each of which waits for an earlier one.
    pub dependants: Word,
    /// The number of tasks that have run.
    pub finished: Word,
    /// No task ends before this many have started.
    pub quorum: Word,
    started: Word,
}

macro_rules! offsets {
    ($($name:ident: $field:ident,)*) => {$(
        #[unsafe(export_name = concat!("gridrt_gomp_", stringify!($field)))]
        static $name: u32 = offset_of!(GompTeam, $field) as u32;
    )*};
}

offsets! {
    BARRIER: barrier,
    TASK_LOCK: task_lock,
    TASK_COUNT: task_count,
    TASK_QUEUED_COUNT: task_queued_count,
    WORK_SHARE_CANCELLED: work_share_cancelled,
}

/// For each of two blocks, a team for each warp to lead.
static mut TEAMS: [[[u32; size_of::<GompTeam>() / 4]; 32]; 2] = [[[0; _]; _]; _];

/// The team that warp `leader` of block `block` leads.
pub fn team_of(block: u32, leader: u32) -> *mut GompTeam {
    // SAFETY: only an address is taken.
    unsafe { &raw mut TEAMS[block as usize][leader as usize] }.cast()
}

/// Where this thread's current team is noted.
fn current() -> *mut *const GompTeam {
    shared!([*const GompTeam; 32])
        .cast::<*const GompTeam>()
        .wrapping_add(warp_id() as usize)
}

/// Runs `work` on one lane, and gives its result to all.
pub fn once(work: impl FnOnce() -> u32) -> u32 {
    // SAFETY: all lanes of a thread run the same code.
    let warp = unsafe { Group::new(LaneMask::below(32)) };
    warp.sync();
    let result = if lane_id() == 0 { work() } else { 0 };
    warp.sync();
    warp.broadcast(result)
}

/// Makes this thread a member of the team of `threads` that `leader` leads. A barrier of all
/// members must follow.
pub fn enter(leader: u32, threads: u32) -> *const GompTeam {
    let team = team_of(team_rank(), leader);
    once(|| {
        // SAFETY: each warp has its own note, and the others are not using the team.
        unsafe {
            current().write(team);
            if warp_id() == leader {
                (*team).barrier.total = threads;
                (*team).barrier.awaited.store(threads, Relaxed);
            }
        }
        0
    });
    team
}

impl GompTeam {
    pub fn barrier(&self) -> *const Barrier {
        // Derived from the whole team, which the callee reaches through it.
        (&raw const *self)
            .wrapping_byte_add(BARRIER as usize)
            .cast()
    }

    /// The half of a barrier that is inlined into libgomp, with its fences narrowed to the team.
    pub fn count_in(&self) -> u32 {
        once(|| {
            let cancelled = self.barrier.generation.load(Relaxed) & CANCELLED;
            let is_last = self.barrier.awaited.fetch_sub(1, AcqRel) == 1;
            cancelled | if is_last { CAME_LAST } else { 0 }
        })
    }

    pub fn locked(&self, work: impl FnOnce() -> u32) -> u32 {
        once(|| {
            while self.task_lock.swap(1, Acquire) != 0 {
                arch::pause();
            }
            let result = work();
            fence::<Device>(Release);
            self.task_lock.store(0, Relaxed);
            arch::keep_before_barrier();
            result
        })
    }

    /// Queues tasks, and raises no flag for them.
    pub fn spawn(&self, tasks: u32) {
        self.locked(|| self.enqueue(tasks));
    }

    fn enqueue(&self, tasks: u32) -> u32 {
        self.task_count.fetch_add(tasks, Relaxed);
        self.task_queued_count.fetch_add(tasks, Relaxed)
    }

    /// Ends a task, and queues one that waited for it.
    pub fn complete(&self) {
        self.locked(|| {
            if take(&self.dependants) {
                self.enqueue(1);
            }
            self.finished.fetch_add(1, Relaxed);
            self.task_count.fetch_sub(1, Relaxed)
        });
    }
}

fn take(count: &Word) -> bool {
    count.load(Relaxed) != 0 && count.fetch_sub(1, Relaxed) != 0
}

#[unsafe(no_mangle)]
extern "C" fn gomp_barrier_handle_tasks(state: u32) {
    // SAFETY: the thread has entered a team.
    let team = unsafe { &*current().read() };
    // With another count GCC 16 runs nothing, and with the last arrival's bit all advance the count.
    assert_eq!(state, team.barrier.generation.load(Relaxed) & !7);
    while team.locked(|| take(&team.task_queued_count).into()) != 0 {
        once(|| {
            team.started.fetch_add(1, Relaxed);
            while team.started.load(Relaxed) < team.quorum.load(Relaxed) {
                arch::pause();
            }
            0
        });
        team.complete();
    }
}
