//! Ids and sizes.
#![no_std]
#![no_main]

use gridrt::mapping::{self, Dim3, generic};
use gridrt::sync::{Atomic, Ordering::*, scope::Device};
use gridrt::{Team, arch, device_test};

gridrt::device_tests!();

#[device_test(team_size = (5, 7, 3), teams = (2, 3, 4))]
fn shapes_are_those_of_the_launch() {
    assert_eq!(mapping::team_shape(), Dim3 { x: 5, y: 7, z: 3 });
    assert_eq!(mapping::grid_shape(), Dim3 { x: 2, y: 3, z: 4 });
    assert_eq!((mapping::team_size(), mapping::team_count()), (105, 24));
    let (thread, team) = (mapping::thread_id(), mapping::team_id());
    assert_eq!(
        mapping::thread_rank(),
        thread.x + 5 * thread.y + 35 * thread.z
    );
    assert_eq!(mapping::team_rank(), team.x + 2 * team.y + 6 * team.z);
}

#[device_test(team_size = [1, 33, 1024, (5, 7, 3)], teams = [1, (3, 1, 2)])]
fn every_thread_has_its_own_global_rank() {
    static SEEN: [Atomic<u32, Device>; 6 * 1024] = [const { Atomic::new(0) }; _];
    assert!(mapping::global_rank() < mapping::global_size());
    assert_eq!(SEEN[mapping::global_rank()].fetch_add(1, Relaxed), 0);
}

#[device_test(team_size = [1, 31, 33, 96, 1024, (7, 9), (5, 7, 3), (16, 8, 8)])]
fn warps_are_runs_of_ranks(mut team: Team<'_>) {
    let (rank, width) = (team.rank(), mapping::warp_size());
    assert_eq!(mapping::lane_id(), rank % width);
    assert_eq!(mapping::warp_id(), rank / width);
    assert_eq!(team.warp().broadcast(rank), rank / width * width);
    assert_eq!(
        team.barrier_count(mapping::lane_id() == 0),
        mapping::warp_count()
    );
}

#[device_test(team_size = [1, 31, 32, 33, 64, 65, 82, 96, 128, 1024])]
fn the_main_thread_has_the_last_warp_to_itself(mut team: Team<'_>) {
    let is_last_warp = mapping::warp_id() + 1 == mapping::warp_count();
    assert_eq!(
        generic::is_main_thread(),
        is_last_warp && mapping::lane_id() == 0
    );
    assert!(!(is_last_warp && generic::is_worker()));
    let workers = team.size().saturating_sub(mapping::warp_size());
    assert_eq!(team.barrier_count(generic::is_worker()), workers);
}

#[device_test]
fn clocks_advance() {
    let (cycles, time) = (arch::cycles(), arch::steady_clock());
    while arch::steady_clock() == time {
        arch::pause();
    }
    assert!(arch::steady_clock() > time);
    assert_ne!(arch::cycles(), cycles);
}
