//! Barriers over a team and over its first threads.
#![no_std]
#![no_main]

mod common;

use common::random;
use gridrt::mapping::{warp_id, warp_size};
use gridrt::sync::{Atomic, Ordering::Relaxed, scope::Device};
use gridrt::{Team, arch, device_test, shared};

gridrt::device_tests!();

/// Counts on both sides of each multiple of a warp that changes the kind of barrier.
const COUNTS: [u32; 14] = [1, 2, 31, 32, 33, 45, 63, 64, 65, 96, 128, 991, 1023, 1024];

fn cell(rank: u32) -> *mut u32 {
    shared!([u32; 1024])
        .cast::<u32>()
        .wrapping_add(rank as usize)
}

/// Passes values round a ring, which goes wrong if any thread is early.
fn check_ring<Part>(team: &mut Team<'_, Part>) {
    let (rank, size) = (team.rank(), team.size());
    for turn in 0..3 {
        let other = (rank + 1 + 37 * turn) % size;
        // SAFETY: each thread writes its own cell, and barriers separate writes from reads.
        unsafe {
            cell(rank).write(random(turn, rank));
            team.barrier();
            assert_eq!(cell(other).read(), random(turn, other));
            team.barrier();
        }
    }
}

fn check_votes<Part>(team: &mut Team<'_, Part>) {
    let (rank, size) = (team.rank(), team.size());
    let is_last = rank + 1 == size;
    assert_eq!(team.barrier_count(true), size);
    assert_eq!(team.barrier_count(rank.is_multiple_of(3)), size.div_ceil(3));
    assert!(team.barrier_any(is_last));
    assert!(!team.barrier_any(false));
    assert!(!team.barrier_all(!is_last));
    assert!(team.barrier_all(true));
    // A vote is a barrier too.
    // SAFETY: each thread writes its own cell, and votes separate writes from reads.
    unsafe {
        cell(rank).write(size + rank);
        assert_eq!(team.barrier_count(false), 0);
        assert_eq!(cell(size - 1 - rank).read(), 2 * size - 1 - rank);
        team.barrier_any(false);
        cell(rank).write(rank);
        team.barrier_all(false);
        assert_eq!(cell(size - 1 - rank).read(), size - 1 - rank);
        team.barrier();
    }
}

#[device_test(team_size = [1, 31, 33, 96, 1024, (5, 7, 3)], teams = 2)]
fn of_the_team(mut team: Team<'_>) {
    check_ring(&mut team);
    check_votes(&mut team);
}

#[device_test(team_size = [1, 31, 33, 96, 1024, (5, 7, 3)])]
fn of_the_first_threads_while_the_others_wait_at_another(mut team: Team<'_>) {
    for count in COUNTS {
        let size = count.min(team.size());
        if let Some(mut first) = team.first(count) {
            assert_eq!(first.size(), size);
            check_ring(&mut first);
            check_votes(&mut first);
        }
    }
}

#[device_test(team_size = [96, 200], teams = 11)]
fn of_the_first_threads_when_the_others_are_gone(mut team: Team<'_>) {
    if let Some(mut first) = team.first(COUNTS[gridrt::mapping::team_rank() as usize]) {
        check_ring(&mut first);
        check_votes(&mut first);
    }
}

#[device_test(team_size = 1024, teams = 1024)]
#[ignore = "it is too slow for the simulator"]
fn of_every_number_of_threads(mut team: Team<'_>) {
    if let Some(mut first) = team.first(gridrt::mapping::team_rank() + 1) {
        check_ring(&mut first);
        check_votes(&mut first);
    }
}

#[device_test(team_size = 256)]
fn arriving_publishes_and_does_not_wait(mut team: Team<'_>) {
    for count in [65, 128, 191, 256] {
        let rank = team.rank();
        // SAFETY: each thread writes its own cell. The first warp reads after the barrier.
        unsafe {
            if let Some(mut first) = team.first(count) {
                cell(rank).write(random(count, rank));
                if warp_id() == 0 {
                    first.barrier();
                    assert_eq!(
                        cell(count - 1 - rank).read(),
                        random(count, count - 1 - rank)
                    );
                } else {
                    first.arrive();
                }
            }
        }
    }
}

#[device_test(team_size = [1, 31, 33, 96, 1024, (5, 7, 3)], teams = 2)]
fn in_two_halves(mut team: Team<'_>) {
    let (rank, size) = (team.rank(), team.size());
    for turn in 0..3 {
        let other = (rank + 1 + 37 * turn) % size;
        // SAFETY: each thread writes its own cell, and barriers separate writes from reads.
        unsafe {
            cell(rank).write(random(turn, rank));
            team.arrive().wait();
            let found = cell(other).read();
            let _arrival = team.arrive();
            assert_eq!(found, random(turn, other));
        }
    }
}

/// The last warp arrives only once the first is past its own arrival.
#[device_test(team_size = 129)]
fn the_first_half_does_not_wait(mut team: Team<'_>) {
    static IS_PAST: Atomic<u32, Device> = Atomic::new(0);
    team.arrive().wait();
    while team.rank() == 128 && IS_PAST.load(Relaxed) == 0 {
        arch::pause();
    }
    let arrival = team.arrive();
    if warp_id() == 0 {
        IS_PAST.store(1, Relaxed);
    }
    arrival.wait();
    assert_eq!(IS_PAST.load(Relaxed), 1);
}

#[device_test(team_size = [129, 1024])]
fn of_c_does_not_wait_for_warps_that_exited(team: Team<'_>) {
    unsafe extern "C" {
        fn gridrt_barrier();
    }
    if warp_id() >= 2 {
        // SAFETY: the whole warp is here, with nothing to drop.
        unsafe { arch::exit() }
    }
    let (rank, other) = (team.rank(), team.rank() ^ warp_size());
    // SAFETY: each thread writes its own cell, and reads after the barrier.
    unsafe {
        cell(rank).write(random(0, rank));
        gridrt_barrier();
        assert_eq!(cell(other).read(), random(0, other));
    }
}
