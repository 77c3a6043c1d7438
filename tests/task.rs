//! Tasks, cancellable barriers and the symbols of `gridrt.h`.
#![no_std]
#![no_main]

extern crate alloc;

mod common;

use alloc::vec::Vec;
use common::take_turns;
use core::{cell::UnsafeCell, ffi::c_void, hint::black_box, ptr};
use gridrt::sync::{Atomic, Ordering::*, scope::Device};
use gridrt::{Cancelled, Tasks, Team, arch, device_test, mapping};

gridrt::device_tests!();

type Counter = Atomic<u32, Device>;

/// Plain memory for each of two teams, so that the simulator reports what is not ordered.
struct Cells(UnsafeCell<[[u32; 1024]; 2]>);

// SAFETY: each use of a cell says why it does not race.
unsafe impl Sync for Cells {}

fn cell(index: u32) -> *mut u32 {
    static CELLS: Cells = Cells(UnsafeCell::new([[0; _]; _]));
    let index = mapping::team_rank() * 1024 + index;
    CELLS.0.get().cast::<u32>().wrapping_add(index as usize)
}

/// Checks that the first `count` cells hold `value`, just after the end of a scope.
fn expect_cells(team: &mut Team<'_>, count: u32, value: u32) {
    for index in (team.rank()..count).step_by(team.size() as usize) {
        // SAFETY: barriers stand on both sides, and nobody writes between them.
        assert_eq!(unsafe { cell(index).read() }, value, "cell {index}");
    }
    team.barrier();
}

/// The queue has 256 slots.
#[device_test(team_size = [1, 33, 128, (5, 7, 3)], teams = 2)]
fn each_task_runs_once_whoever_makes_it(mut team: Team<'_>) {
    const TASKS: u32 = 600;
    let (rank, size) = (team.rank(), team.size());
    for (round, makers) in (1..).zip([1, size]) {
        let result = team.task_scope(|tasks| {
            let mine = (size - 1 - rank..TASKS).step_by(makers as usize);
            for index in mine.filter(|_| size - 1 - rank < makers) {
                // SAFETY: each task has its own cell.
                tasks.spawn(move |_| unsafe { *cell(index) += 1 });
            }
            rank
        });
        assert_eq!(result, rank);
        expect_cells(&mut team, TASKS, round);
    }
}

/// The children of node `n` are `2n + 1` and `2n + 2`. Each reads what its parent wrote.
fn visit(tasks: Tasks<'_, '_>, node: u32, nodes: u32) {
    for child in (2 * node + 1..nodes).take(2) {
        tasks.spawn(move |tasks| {
            // SAFETY: a cell is written by its own task, before that makes the ones which read it.
            unsafe { *cell(child) += cell(node).read() };
            visit(tasks, child, nodes);
        });
    }
}

#[device_test(team_size = [1, 33, 256], teams = 2)]
fn the_scope_waits_for_tasks_of_tasks(mut team: Team<'_>) {
    const NODES: u32 = 700;
    let rank = team.rank();
    team.task_scope(|tasks| {
        if rank == 0 {
            // SAFETY: no task exists yet.
            unsafe { cell(0).write(7) };
            visit(tasks, 0, NODES);
        }
    });
    expect_cells(&mut team, NODES, 7);
}

#[device_test(team_size = [65, 256])]
fn other_warps_run_tasks_before_their_maker_arrives(mut team: Team<'_>) {
    static RUNS: Counter = Atomic::new(0);
    let rank = team.rank();
    team.task_scope(|tasks| {
        if rank == 0 {
            (0..40).for_each(|_| tasks.spawn(|_| _ = RUNS.fetch_add(1, Relaxed)));
            while RUNS.load(Relaxed) != 40 {
                arch::pause();
            }
        }
    });
    assert_eq!(RUNS.load(Relaxed), 40);
}

#[device_test(team_size = [1, 70])]
fn captures_of_any_size_and_alignment_arrive_and_are_dropped_once(mut team: Team<'_>) {
    static DROPS: Counter = Atomic::new(0);
    #[repr(align(128))]
    struct Aligned<const WORDS: usize>([u32; WORDS]);
    impl<const WORDS: usize> Drop for Aligned<WORDS> {
        fn drop(&mut self) {
            DROPS.fetch_add(1, Relaxed);
        }
    }
    fn spawn<const WORDS: usize>(tasks: Tasks<'_, '_>, word: u32) {
        let capture = Aligned([word; WORDS]);
        tasks.spawn(move |_| assert!({ capture }.0.iter().all(|&found| found == word)));
    }

    let rank = team.rank();
    team.task_scope(|tasks| {
        spawn::<1>(tasks, rank);
        spawn::<70>(tasks, !rank);
    });
    assert_eq!(DROPS.load(Relaxed), 2 * team.size());
}

/// The pool has 256 cells, so the first is used again while its task still runs.
#[device_test(team_size = 65)]
fn a_running_task_has_given_up_its_memory(mut team: Team<'_>) {
    static STAGE: Counter = Atomic::new(0);
    let await_stage = |stage| {
        while STAGE.load(Relaxed) != stage {
            arch::pause();
        }
    };
    let rank = team.rank();
    team.task_scope(|tasks| {
        if rank == 0 {
            tasks.spawn(move |_| {
                STAGE.store(1, Relaxed);
                await_stage(2);
            });
            await_stage(1);
            (0..300).for_each(|_| tasks.spawn(|_| {}));
            STAGE.store(2, Relaxed);
        }
    });
}

/// One lane writes to the heap's first page, the next takes that for the pool, and the third
/// makes a task there. Only the runtime orders them.
#[device_test(team_size = 3)]
fn the_pool_passes_on_what_the_heap_has_ordered(mut team: Team<'_>) {
    team.task_scope(|tasks| {
        take_turns(3, |turn| match turn {
            0 => {
                let mut heap = Vec::<u8>::with_capacity(512 << 20);
                heap.resize(1024, 1);
                black_box(&heap);
            }
            _ => tasks.spawn(|_| {}),
        });
    });
}

#[device_test(team_size = [33, 200])]
fn scopes_follow_each_other_without_a_barrier(mut team: Team<'_>) {
    let (rank, size) = (team.rank(), team.size());
    for round in 0..8 {
        for offset in [round, round + 37] {
            // SAFETY: each task has its own cell, and the end of a scope orders it before the next.
            let add = move || unsafe { *cell((rank + offset) % size) += 1 };
            team.task_scope(|tasks| tasks.spawn(move |_| add()));
        }
        for fails in [true, false] {
            let is_canceller = fails && rank == 37 * round % size;
            let result = team.cancellable(|_| if is_canceller { Err(Cancelled) } else { Ok(()) });
            assert_eq!(result.is_err(), fails);
        }
    }
    expect_cells(&mut team, size, 16);
}

/// Each scope takes 64 KiB of a heap of 512 MiB. Were they kept, tasks would run on their maker.
#[device_test(team_size = 65)]
#[ignore = "it is too slow for the simulator"]
fn scopes_give_their_memory_back(mut team: Team<'_>) {
    static RUNS: Counter = Atomic::new(0);
    let rank = team.rank();
    for round in 1..=10_000 {
        team.task_scope(|tasks| {
            if rank == 0 {
                tasks.spawn(|_| {
                    assert_ne!(mapping::thread_rank(), 0);
                    RUNS.fetch_add(1, Relaxed);
                });
                while RUNS.load(Relaxed) != round {
                    arch::pause();
                }
            }
        });
    }
}

#[device_test(team_size = [1, 33, 256], teams = 2)]
fn a_cancellable_barrier_is_a_barrier_until_any_thread_cancels(mut team: Team<'_>) {
    let (rank, size) = (team.rank(), team.size());
    let other = (rank + 37) % size;
    // The last is no thread's rank.
    for canceller in [0, size / 2, size - 1, size] {
        let mut passed = 0;
        let result = team.cancellable(|team| {
            for turn in 0..3 {
                if turn == 2 && rank == canceller {
                    return Err(team.cancel());
                }
                // SAFETY: each thread writes its own cell, and barriers separate writes from reads.
                unsafe { cell(rank).write(canceller + turn + rank) };
                team.barrier()?;
                // SAFETY: as above.
                assert_eq!(unsafe { cell(other).read() }, canceller + turn + other);
                team.barrier()?;
                passed += 1;
            }
            team.check().map(|()| rank)
        });
        let expected = if canceller < size {
            (Err(Cancelled), 2)
        } else {
            (Ok(rank), 3)
        };
        assert_eq!((result, passed), expected);
    }
}

#[device_test(team_size = [1, 70])]
fn one_error_fails_the_scope_in_all_threads(mut team: Team<'_>) {
    let is_last = team.rank() + 1 == team.size();
    let result = team.cancellable(|_| if is_last { Err(Cancelled) } else { Ok(()) });
    assert_eq!(result, Err(Cancelled));
    let result = team.cancellable(|team| {
        if is_last {
            Err(Cancelled)
        } else {
            team.barrier()
        }
    });
    assert_eq!(result, Err(Cancelled));
}

#[device_test(team_size = [1, 70])]
fn barriers_after_a_cancel_fail_at_once(mut team: Team<'_>) {
    let rank = team.rank();
    let result = team.cancellable(|team| {
        if rank == 0 {
            team.cancel();
        }
        assert_eq!([team.barrier(), team.barrier()], [Err(Cancelled); 2]);
        assert_eq!(team.check(), Err(Cancelled));
        Ok(())
    });
    assert_eq!(result, Err(Cancelled));
}

unsafe extern "C" {
    safe fn gridrt_thread_id(dimension: i32) -> u32;
    safe fn gridrt_team_shape(dimension: i32) -> u32;
    safe fn gridrt_team_id(dimension: i32) -> u32;
    safe fn gridrt_grid_shape(dimension: i32) -> u32;
    safe fn gridrt_thread_rank() -> u32;
    safe fn gridrt_team_size() -> u32;
    safe fn gridrt_team_rank() -> u32;
    safe fn gridrt_team_count() -> u32;
    safe fn gridrt_lane_id() -> u32;
    safe fn gridrt_warp_size() -> u32;
    safe fn gridrt_warp_id() -> u32;
    safe fn gridrt_warp_count() -> u32;
    fn gridrt_barrier();
    fn gridrt_barrier_and(predicate: i32) -> u32;
    fn gridrt_barrier_or(predicate: i32) -> u32;
    fn gridrt_barrier_count(predicate: i32) -> u32;
    fn gridrt_barrier_prepare();
    fn gridrt_barrier_first(threads: u32);
    fn gridrt_barrier_arrive(threads: u32);
    fn gridrt_task_barrier(
        count: *const u32,
        drain: extern "C" fn(*mut c_void),
        context: *mut c_void,
    );
}

#[device_test(team_size = (5, 7, 3), teams = (2, 3, 2))]
fn c_mapping() {
    assert_eq!([0, 1, 2].map(|axis| gridrt_team_shape(axis)), [5, 7, 3]);
    assert_eq!([0, 1, 2].map(|axis| gridrt_grid_shape(axis)), [2, 3, 2]);
    let rank = (gridrt_thread_id(2) * 7 + gridrt_thread_id(1)) * 5 + gridrt_thread_id(0);
    let team = (gridrt_team_id(2) * 3 + gridrt_team_id(1)) * 2 + gridrt_team_id(0);
    assert_eq!((rank, team), (mapping::thread_rank(), mapping::team_rank()));
    assert_eq!((gridrt_thread_rank(), gridrt_team_rank()), (rank, team));
    assert_eq!((gridrt_team_size(), gridrt_team_count()), (105, 12));
    let lanes = mapping::warp_size();
    assert_eq!(gridrt_warp_size(), lanes);
    assert_eq!(gridrt_warp_id(), rank / lanes);
    assert_eq!(gridrt_lane_id(), rank % lanes);
    assert_eq!(gridrt_warp_count(), 105u32.div_ceil(lanes));
}

#[device_test(team_size = [1, 33, 200], teams = 2)]
fn c_barriers() {
    let (rank, size) = (mapping::thread_rank(), mapping::team_size());
    let (opposite, first) = (size - 1 - rank, size.div_ceil(2));
    // SAFETY: the threads that each barrier names call it. Each thread writes its own cell, and
    // barriers separate writes from reads.
    unsafe {
        cell(rank).write(rank);
        gridrt_barrier();
        assert_eq!(cell(opposite).read(), opposite);
        assert_eq!(gridrt_barrier_count(rank as i32 & 1), size / 2);
        cell(rank).write(opposite);
        assert_eq!(gridrt_barrier_and(-2), 1);
        assert_eq!(cell(opposite).read(), rank);
        assert_eq!(gridrt_barrier_or((opposite == 0).into()), 1);
        cell(rank).write(0);
        assert_eq!(gridrt_barrier_and(opposite as i32), 0);
        assert_eq!(gridrt_barrier_or(0), 0);

        gridrt_barrier_prepare();
        if rank < first {
            cell(rank).write(!rank);
            if mapping::warp_id() == 0 {
                gridrt_barrier_first(first);
                assert_eq!(cell(first - 1 - rank).read(), !(first - 1 - rank));
            } else {
                gridrt_barrier_arrive(first);
            }
        }
    }
}

#[device_test(team_size = [1, 33, 200])]
fn c_task_barrier_drains_until_nothing_is_left(mut team: Team<'_>) {
    const ITEMS: u32 = 450;
    static LEFT: Counter = Atomic::new(ITEMS);
    static CALLS: Counter = Atomic::new(0);
    extern "C" fn drain(context: *mut c_void) {
        let item = CALLS.fetch_add(1, Relaxed);
        if item < ITEMS {
            // SAFETY: each item has its own cell.
            unsafe { *cell(item) += context.addr() as u32 };
            LEFT.fetch_sub(1, Relaxed);
        }
    }

    // SAFETY: all threads call it, and the count is changed atomically.
    let barrier = || unsafe {
        gridrt_task_barrier(LEFT.as_ptr(), drain, ptr::without_provenance_mut(5));
    };
    barrier();
    let calls = CALLS.load(Relaxed);
    assert!(calls.is_multiple_of(team.size()));
    expect_cells(&mut team, ITEMS, 5);
    barrier();
    assert_eq!(CALLS.load(Relaxed), calls);
}
