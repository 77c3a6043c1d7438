//! Debug assertions catch threads that do not make the same calls, and all builds catch input past
//! a limit.
#![no_std]
#![no_main]

use gridrt::sync::{Atomic, Mutex, scope::Device};
use gridrt::{Team, device_test, op::Add};

gridrt::device_tests!();

#[cfg(debug_assertions)]
mod checked {
    use super::*;
    use gridrt::mapping::{lane_id, team_rank, warp_id};

    #[device_test(team_size = 200)]
    fn calls_that_agree_pass(mut team: Team<'_>) {
        for _ in 0..20 {
            team.barrier();
            team.barrier_any(true);
        }
    }

    #[device_test(team_size = [2, 200])]
    #[should_panic(expected = "not every member of the team")]
    fn a_barrier_that_the_others_skip_by_ending(mut team: Team<'_>) {
        if team.rank() == 0 {
            team.barrier();
        }
    }

    #[device_test(team_size = 200)]
    #[should_panic(expected = "not every member of the team")]
    fn a_barrier_that_one_warp_has_more(mut team: Team<'_>) {
        if warp_id() == 1 {
            team.barrier();
        }
        team.barrier();
    }

    #[device_test(team_size = [2, 200])]
    #[should_panic(expected = "not every member of the team")]
    fn a_reduction_against_a_scan(mut team: Team<'_>) {
        if team.rank() == 1 {
            team.reduce(1u32, Add);
        } else {
            team.inclusive_scan(1u32, Add);
        }
    }

    #[device_test(team_size = 200)]
    #[should_panic(expected = "not every member of the team")]
    fn other_calls_among_the_first_threads(mut team: Team<'_>) {
        match team.first(130) {
            Some(mut first) if warp_id() == 0 => _ = first.reduce(1u32, Add),
            Some(mut first) => _ = first.barrier_count(true),
            None => {}
        }
    }

    #[device_test(team_size = 32)]
    #[should_panic(expected = "not every member of the group")]
    fn a_shuffle_that_a_lane_skips_by_ending(team: Team<'_>) {
        if lane_id() != 5 {
            team.warp().broadcast(1u32);
        }
    }

    #[device_test(team_size = 32)]
    #[should_panic(expected = "not every member of the group")]
    fn a_vote_against_a_shuffle(team: Team<'_>) {
        let tile = team.warp().tile::<8>();
        if lane_id() == 13 {
            tile.any(true);
        } else {
            tile.broadcast(1u32);
        }
    }

    #[device_test(team_size = 4, teams = 2)]
    #[should_panic(expected = "serves one call in each launch")]
    fn a_scratch_that_is_used_twice(mut team: Team<'_>) {
        static SCRATCH: [Atomic<u64, Device>; 3] = [const { Atomic::new(0) }; _];
        // The second team stays away, so that the first call cannot have ended.
        if team_rank() == 0 {
            team.grid_reduce(1u32, Add, &SCRATCH);
            team.grid_reduce(1u32, Add, &SCRATCH);
        }
    }
}

static SCRATCH: [Atomic<u64, Device>; 4] = [const { Atomic::new(0) }; _];
static OUTPUT: [Atomic<u32, Device>; 65] = [const { Atomic::new(0) }; _];

#[device_test(teams = 4)]
#[should_panic(expected = "shorter than `scratch_len`")]
fn a_short_scratch(mut team: Team<'_>) {
    team.grid_inclusive_scan(1u32, Add, &SCRATCH);
}

#[device_test(teams = 2)]
#[should_panic(expected = "fewer teams than `teams_to_scan`")]
fn too_few_teams_for_a_scan(mut team: Team<'_>) {
    team.inclusive_scan_slice(&[1; 65], &OUTPUT, Add, &SCRATCH);
}

#[device_test]
#[should_panic(expected = "not as long as the input")]
fn an_output_of_another_length(mut team: Team<'_>) {
    team.exclusive_scan_slice(&[1; 3], &OUTPUT, Add, &SCRATCH);
}

#[device_test(team_size = 3)]
#[should_panic(expected = "no member of that rank")]
fn a_broadcast_from_nobody(mut team: Team<'_>) {
    team.broadcast(1u32, 3);
}

#[device_test(team_size = [1, 40])]
#[should_panic(expected = "a mutex that it holds")]
fn a_mutex_within_itself() {
    static MUTEX: Mutex<()> = Mutex::new(());
    MUTEX.with(|()| MUTEX.with(|()| {}));
}
