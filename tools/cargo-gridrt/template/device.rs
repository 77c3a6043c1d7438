//! Tests that every thread of a launch runs, on a GPU or on the simulator.
#![no_std]
#![no_main]

use gridrt::{Team, device_test};

gridrt::device_tests!();

#[device_test(team_size = [1, 33, 128])]
fn equal_values_get_equal_shares(mut team: Team<'_>) {
    let share = project_name::share_of_team(&mut team, 2.0);
    assert_eq!(share, 1.0 / team.size() as f32);
}
