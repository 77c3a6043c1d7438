//! Stream compaction: keeps the values below a limit, in their order.
//!
//! One kernel counts what each team keeps, and the host turns the counts into offsets. In a second
//! kernel, a scan gives each kept value its place from there.
#![cfg_attr(gpu, no_std, no_main)]
#![forbid(unsafe_code)]

use gridrt::sync::{Atomic, Ordering::Relaxed, scope::Device};
use gridrt::{PerTeam, Team, kernel, mapping, op};

const TEAM_SIZE: u32 = 256;

/// This thread's value, if it has one that is kept.
fn kept(input: &[u32], limit: u32) -> Option<u32> {
    let own = input.get(mapping::global_rank()).copied();
    own.filter(|&value| value < limit)
}

#[kernel(team_size = TEAM_SIZE)]
fn count(mut team: Team<'_>, input: &[u32], limit: u32, mut counts: PerTeam<'_, u32>) {
    let count = team.barrier_count(kept(input, limit).is_some());
    if let Some(own) = counts.own_mut() {
        *own = count;
    }
}

/// A thread that computes where it writes does so through atomics. A relaxed store waits for nothing.
#[kernel(team_size = TEAM_SIZE)]
fn scatter(
    mut team: Team<'_>,
    input: &[u32],
    limit: u32,
    offsets: &[u32],
    output: &[Atomic<u32, Device>],
) {
    let own = kept(input, limit);
    let before = team.exclusive_scan(u32::from(own.is_some()), op::Add);
    if let Some(value) = own {
        let place = offsets[mapping::team_rank() as usize] + before;
        output[place as usize].store(value, Relaxed);
    }
}

#[cfg(not(gpu))]
fn main() -> gridrt_host::Result<()> {
    use gridrt_host::{Device, Shape};

    let device = Device::open()?;
    let len = if device.is_simulated() {
        5000
    } else {
        10_000_000
    };
    let mut random = fastrand::Rng::with_seed(1);
    let values: Vec<u32> = (0..len).map(|_| random.u32(..1000)).collect();
    let limit = 300;

    let teams = u32::div_ceil(len, TEAM_SIZE);
    let shape = Shape::new(teams, TEAM_SIZE);
    let input = device.upload(&values)?;
    let mut counts = device.zeroed(teams as usize)?;
    device.launch(count, shape, (&input, limit, &mut counts))?;

    let (mut offsets, mut total) = (counts.read()?, 0);
    for offset in &mut offsets {
        (*offset, total) = (total, total + *offset);
    }
    let offsets = device.upload(&offsets)?;
    let mut output = device.zeroed(total as usize)?;
    device.launch(scatter, shape, (&input, limit, &offsets, &mut output))?;

    let expected: Vec<u32> = values.into_iter().filter(|&value| value < limit).collect();
    assert!(output.read()? == expected, "the kept values differ");
    println!("kept {total} of {len} values, in order: the same as on the host");
    Ok(())
}
