//! Each block has 32 lanes along X and a warp for each thread along Y, as GCC launches it.

use crate::libgomp::*;
use gridrt::mapping::{team_rank, warp_count, warp_id};
use gridrt::sync::Ordering::*;
use gridrt::{Team, arch, device_test};

/// Every way to wait at a team's barrier.
const WAITS: [fn(&GompTeam); 5] = [
    |team| gomp_team_barrier_wait(team.barrier()),
    |team| gomp_team_barrier_wait_end(team.barrier(), team.count_in()),
    |team| assert_eq!(gomp_team_barrier_wait_cancel(team.barrier()), 0),
    |team| assert_eq!(wait_cancel_in_halves(team), 0),
    |team| gomp_team_barrier_wait_final(team.barrier()),
];

fn wait_cancel_in_halves(team: &GompTeam) -> u32 {
    gomp_team_barrier_wait_cancel_end(team.barrier(), team.count_in())
}

/// Runs a region on the first `threads` warps, while the others wait as libgomp's idle threads do.
fn region(block: &mut Team<'_>, threads: u32, body: impl FnOnce(&GompTeam)) {
    let team = enter(0, threads);
    block.barrier();
    if warp_id() < threads {
        // SAFETY: the team is ready, and only its atomics change until the block's next barrier.
        body(unsafe { &*team });
    }
    block.barrier();
}

/// Plain words, one for each thread of each of two blocks, on which the simulator finds any race.
static mut CELLS: [[u32; 32]; 2] = [[0; _]; _];

fn write(value: u32) {
    once(|| {
        // SAFETY: the cell is this thread's, and the tests' barriers keep its readers away.
        unsafe { CELLS[team_rank() as usize][warp_id() as usize] = value };
        0
    });
}

fn read(block: u32, thread: u32) -> u32 {
    // SAFETY: the tests' barriers keep the writer away.
    unsafe { CELLS[block as usize][thread as usize] }
}

fn check_ring(team: &GompTeam, round: u32, wait: impl Fn()) {
    let next = (warp_id() + 1) % team.barrier.total;
    write(32 * round + warp_id());
    wait();
    assert_eq!(read(team_rank(), next), 32 * round + next);
    wait();
}

#[device_test(team_size = [(32, 1), (32, 2), (32, 8), (32, 32)], teams = 2)]
fn team_barriers_order_writes_while_other_warps_idle(mut block: Team<'_>) {
    for threads in [warp_count(), warp_count().div_ceil(3)] {
        region(&mut block, threads, |team| {
            for (round, wait) in (1..).zip(WAITS) {
                check_ring(team, round, || wait(team));
                gomp_team_barrier_wake(&team.barrier, 0);
            }
        });
    }
}

#[device_test(team_size = [(32, 1), (32, 5)])]
fn plain_barriers_order_writes(mut block: Team<'_>) {
    region(&mut block, warp_count(), |team| {
        let barrier = &team.barrier;
        check_ring(team, 1, || gomp_barrier_wait(barrier));
        check_ring(team, 2, || gomp_barrier_wait_end(barrier, team.count_in()));
        assert_eq!(barrier.awaited.load(Relaxed), barrier.total);
    });
}

#[device_test(team_size = [(32, 2), (32, 5)])]
fn wait_last_publishes_and_does_not_wait(mut block: Team<'_>) {
    static GONE: Word = Word::new(0);
    region(&mut block, warp_count(), |team| {
        write(7);
        if warp_id() != 0 {
            gomp_barrier_wait_last(&team.barrier);
            once(|| GONE.fetch_add(1, Relaxed));
            return;
        }
        await_value(&GONE, warp_count() - 1);
        gomp_barrier_wait(&team.barrier);
        assert!((0..warp_count()).all(|thread| read(0, thread) == 7));
    });
}

fn await_value(word: &Word, value: u32) {
    while word.load(Relaxed) < value {
        arch::pause();
    }
}

#[device_test(team_size = (32, 8))]
fn one_thread_comes_last_at_each_of_many_split_barriers(mut block: Team<'_>) {
    static LAST: Word = Word::new(0);
    region(&mut block, 8, |team| {
        for round in 1..=30 {
            let state = team.count_in();
            once(|| LAST.fetch_add(state & CAME_LAST, Relaxed));
            gomp_team_barrier_wait_end(team.barrier(), state);
            assert!((round..=round + 1).contains(&LAST.load(Relaxed)));
        }
    });
    assert_eq!(LAST.load(Relaxed), 30);
}

#[device_test(team_size = [(32, 1), (32, 3), (32, 8)])]
fn tasks_and_those_that_they_free_finish_at_every_barrier(mut block: Team<'_>) {
    region(&mut block, warp_count(), |team| {
        let mut expected = 0;
        for (round, wait) in (0..).zip(WAITS) {
            let (tasks, dependants) = (1 + 2 * round, 4 - round);
            if warp_id() == round % warp_count() {
                once(|| team.dependants.swap(dependants, Relaxed));
                team.spawn(tasks);
            }
            wait(team);
            expected += tasks + dependants;
            assert_eq!(team.finished.load(Relaxed), expected);
            wait(team);
        }
    });
}

#[device_test(team_size = [(32, 2), (32, 8), (32, 32)])]
fn every_thread_takes_a_task_if_the_others_are_busy(mut block: Team<'_>) {
    region(&mut block, warp_count(), |team| {
        team.quorum.store(warp_count(), Relaxed);
        team.spawn(1);
        gomp_team_barrier_wait(team.barrier());
        assert_eq!(team.finished.load(Relaxed), warp_count());
    });
}

#[device_test(team_size = [(32, 1), (32, 4)], teams = 2)]
fn a_detached_task_holds_the_barrier_until_another_team_fulfils_it(mut block: Team<'_>) {
    static ARRIVING: Word = Word::new(0);
    region(&mut block, warp_count(), |team| {
        if team_rank() == 0 {
            team.locked(|| {
                team.dependants.store(1, Relaxed);
                team.task_count.store(1, Relaxed);
                ARRIVING.fetch_add(1, Release)
            });
            gomp_team_barrier_wait(team.barrier());
            assert_eq!((read(1, 0), team.finished.load(Relaxed)), (7, 2));
        } else if warp_id() == 0 {
            await_value(&ARRIVING, warp_count());
            (0..100).for_each(|_| arch::pause());
            write(7);
            // SAFETY: that team is ready, and this uses only its atomics.
            unsafe { &*team_of(0, 0) }.complete();
        }
    });
}

#[device_test(team_size = [(32, 1), (32, 4)], teams = 2)]
fn a_barrier_flushes_for_other_teams(mut block: Team<'_>) {
    static SENT: [Word; 2] = [const { Word::new(0) }; 2];
    let (own, other) = (team_rank(), 1 - team_rank());
    region(&mut block, warp_count(), |team| {
        for (round, wait) in (0..).zip(WAITS) {
            // Only the barriers order anything here.
            let meet_other_team = |meeting: u32| {
                wait(team);
                once(|| SENT[own as usize].fetch_add(1, Relaxed));
                await_value(&SENT[other as usize], meeting * warp_count());
                wait(team);
            };
            write(2 * round + own);
            meet_other_team(2 * round + 1);
            assert!((0..warp_count()).all(|thread| read(other, thread) == 2 * round + other));
            meet_other_team(2 * round + 2);
        }
    });
}

#[device_test(team_size = (32, 6))]
fn nested_teams_of_one_leave_the_outer_barrier_alone(mut block: Team<'_>) {
    region(&mut block, 6, |outer| {
        if warp_id() % 2 == 1 {
            // SAFETY: this thread is the team's only member.
            let inner = unsafe { &*enter(warp_id(), 1) };
            for (round, wait) in (1..).zip(WAITS) {
                inner.spawn(1);
                wait(inner);
                assert_eq!(inner.finished.load(Relaxed), round);
            }
            gomp_barrier_wait(&inner.barrier);
        }
        check_ring(outer, 1, || gomp_team_barrier_wait(outer.barrier()));
    });
}

#[device_test(team_size = [(32, 1), (32, 4)])]
fn a_loops_cancellation_ends_at_its_barrier(mut block: Team<'_>) {
    region(&mut block, warp_count(), |team| {
        for (round, wait) in (0..).zip(WAITS) {
            if warp_id() == round % warp_count() {
                team.work_share_cancelled.store(1, Relaxed);
            }
            wait(team);
            assert_eq!(team.work_share_cancelled.load(Relaxed), 0);
            wait(team);
        }
    });
}

/// Each of three threads cancels, waits at either barrier, or is at the end already.
#[device_test(team_size = (32, 4))]
fn a_cancelled_region_releases_its_waiters_and_leaves_the_team_usable(mut block: Team<'_>) {
    for roles in 0..64 {
        region(&mut block, 4, |team| {
            team.spawn(roles % 2);
            match roles >> (2 * ((warp_id() + roles) % 4)) & 3 {
                0 => gomp_team_barrier_cancel(team),
                1 => assert_eq!(gomp_team_barrier_wait_cancel(team.barrier()), 1),
                2 => assert_eq!(wait_cancel_in_halves(team), 1),
                _ => {}
            }
            check_ring(team, roles, || gomp_team_barrier_wait_final(team.barrier()));
            assert_eq!(team.task_count.load(Relaxed), 0);
            assert_eq!(team.barrier.generation.load(Relaxed), 0);
            assert_eq!(team.barrier.awaited.load(Relaxed), 4);
        });
    }
}

/// libgomp changes the word that has the cancellation's bit with plain stores, under its lock.
#[device_test(team_size = (32, 2))]
fn a_cancel_takes_the_lock_of_the_tasks(mut block: Team<'_>) {
    static TURN: Word = Word::new(0);
    region(&mut block, 2, |team| {
        for turn in [[0, 2], [1, 3]][warp_id() as usize] {
            await_value(&TURN, turn);
            if warp_id() == 1 {
                gomp_team_barrier_cancel(team);
            } else {
                let word = team.barrier.generation.as_ptr();
                // SAFETY: nobody is at a barrier, so all access is under the lock.
                team.locked(|| unsafe { word.replace(*word ^ 2) });
            }
            once(|| TURN.fetch_add(1, Relaxed));
        }
    });
}
