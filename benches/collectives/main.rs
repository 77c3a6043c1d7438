//! Times the collectives, and checks their results. `peers.cu` does the same work with CCCL.
//!
//! Each line has a workload, who ran it, the median microseconds of a launch, and `ok` or `WRONG`.
#![cfg_attr(gpu, no_std, no_main)]
#![forbid(unsafe_code)]

#[cfg(not(gpu))]
mod host;

use gridrt::sync::{Atomic, Ordering::Relaxed, Scalar, scope::Device};
use gridrt::{Team, kernel, mapping, op::Add, warp::Group};

const TEAM_SIZE: u32 = 256;
const ROUNDS: u32 = 1000;

type Output<T> = [Atomic<T, Device>];

trait Number: Scalar + From<u8> {
    /// Makes the next operand of a result, so that each operation waits for the one before.
    fn feed(self, own: Self) -> Self;
}

impl Number for u32 {
    fn feed(self, own: Self) -> Self {
        self.wrapping_add(own)
    }
}

impl Number for f32 {
    fn feed(self, own: Self) -> Self {
        self / 512.0 + own
    }
}

impl Number for f64 {
    fn feed(self, own: Self) -> Self {
        self / 512.0 + own
    }
}

/// Whether a thread is among the two in three that a sparse workload has.
fn takes_part(lane: u32) -> bool {
    !lane.is_multiple_of(3)
}

#[inline(always)]
fn chain<T: Number>(output: &Output<T>, mut collective: impl FnMut(T) -> T) {
    let own = T::from(mapping::thread_rank() as u8);
    let last = (0..ROUNDS).fold(own, |value, _| collective(value).feed(own));
    if let Some(cell) = output.get(mapping::global_rank()) {
        cell.store(last, Relaxed);
    }
}

macro_rules! chains {
    ($($name:ident: $ty:ty, $members:ident, $collective:ident;)*) => {$(
        #[kernel(team_size = TEAM_SIZE)]
        fn $name(team: Team<'_>, output: &Output<$ty>) {
            #[allow(unused_mut)]
            if let Some(mut members) = $members(team) {
                chain(output, |value| members.$collective(value, Add));
            }
        }
    )*};
}

fn any_team(team: Team<'_>) -> Option<Team<'_>> {
    Some(team)
}

/// The test tells the compiler the size, which CCCL has as a template argument.
fn sized_team(team: Team<'_>) -> Option<Team<'_>> {
    (team.size() == TEAM_SIZE).then_some(team)
}

fn any_warp(team: Team<'_>) -> Option<Group> {
    Some(team.warp())
}

fn sized_warp(team: Team<'_>) -> Option<Group> {
    sized_team(team).and_then(any_warp)
}

fn sparse(team: Team<'_>) -> Option<Group> {
    let takes_part = takes_part(mapping::lane_id());
    Some(team.warp().partition(takes_part)).filter(|_| takes_part)
}

chains! {
    warp_sum_u32: u32, sized_warp, reduce;
    warp_sum_f32: f32, sized_warp, reduce;
    warp_sum_f64: f64, sized_warp, reduce;
    warp_scan_u32: u32, sized_warp, inclusive_scan;
    any_warp_sum_u32: u32, any_warp, reduce;
    any_warp_sum_f32: f32, any_warp, reduce;
    any_warp_sum_f64: f64, any_warp, reduce;
    any_warp_scan_u32: u32, any_warp, inclusive_scan;
    sparse_sum_u32: u32, sparse, reduce;
    sparse_sum_f32: f32, sparse, reduce;
    sparse_scan_u32: u32, sparse, inclusive_scan;
    team_sum_u32: u32, sized_team, reduce;
    team_sum_f32: f32, sized_team, reduce;
    team_sum_f64: f64, sized_team, reduce;
    team_scan_u32: u32, sized_team, inclusive_scan;
    team_scan_f32: f32, sized_team, inclusive_scan;
    any_team_sum_u32: u32, any_team, reduce;
    any_team_sum_f32: f32, any_team, reduce;
    any_team_sum_f64: f64, any_team, reduce;
    any_team_scan_u32: u32, any_team, inclusive_scan;
    any_team_scan_f32: f32, any_team, inclusive_scan;
}

#[kernel(team_size = TEAM_SIZE)]
fn grid_sum(mut team: Team<'_>, input: &[u32], output: &Output<u32>, scratch: &gridrt::Scratch) {
    if let Some(sum) = team.reduce_slice(input, Add, scratch) {
        output[0].store(sum, Relaxed);
    }
}

/// Room for teams of 1024 holds it to 64 registers, so that two teams share a multiprocessor.
#[kernel]
fn grid_scan(mut team: Team<'_>, input: &[u32], output: &Output<u32>, scratch: &gridrt::Scratch) {
    team.inclusive_scan_slice(input, output, Add, scratch);
}

#[cfg(not(gpu))]
fn main() -> gridrt_host::Result<std::process::ExitCode> {
    host::run()
}
