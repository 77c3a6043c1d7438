//! Device code that the kernels and the device tests share.
#![no_std]

use gridrt::{Team, op};

/// This thread's value as a share of its team's total. Every thread of the team calls it.
pub fn share_of_team(team: &mut Team<'_>, value: f32) -> f32 {
    value / team.reduce(value, op::Add)
}
