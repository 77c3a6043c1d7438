//! A histogram. Each team counts in shared memory, whose size the launch gives, and then adds its
//! counts to the result.
#![cfg_attr(gpu, no_std, no_main)]
#![forbid(unsafe_code)]

use gridrt::sync::{Atomic, Ordering::Relaxed, scope::Device};
use gridrt::{Shared, Team, kernel, mapping};

const TEAM_SIZE: u32 = 256;

#[kernel(team_size = TEAM_SIZE)]
fn tally(
    mut team: Team<'_>,
    samples: &[u16],
    mut scratch: Shared<'_, u32>,
    bins: &[Atomic<u32, Device>],
) {
    let counts = scratch.atomics(&mut team, |_| 0);
    for index in (mapping::global_rank()..samples.len()).step_by(mapping::global_size()) {
        counts[usize::from(samples[index])].fetch_add(1, Relaxed);
    }
    team.barrier();
    for bin in (team.rank() as usize..bins.len()).step_by(team.size() as usize) {
        bins[bin].fetch_add(counts[bin].load(Relaxed), Relaxed);
    }
}

#[cfg(not(gpu))]
fn main() -> gridrt_host::Result<()> {
    use gridrt_host::{Device, Shape, SharedLen};

    const BINS: usize = 1000;

    let device = Device::open()?;
    let len = if device.is_simulated() {
        20_000
    } else {
        10_000_000
    };
    let mut random = fastrand::Rng::with_seed(1);
    let mut half = || random.u16(..BINS as u16 / 2);
    let values: Vec<u16> = (0..len).map(|_| half() + half()).collect();

    let samples = device.upload(&values)?;
    let mut bins = device.zeroed(BINS)?;
    let arguments = (&samples, SharedLen(BINS), &mut bins);
    // Just enough teams to fill the GPU, since each has a whole histogram to add.
    let teams = device.resident_teams(tally, TEAM_SIZE, &arguments)?;
    device.launch(tally, Shape::new(teams, TEAM_SIZE), arguments)?;

    let mut expected = [0; BINS];
    for value in values {
        expected[usize::from(value)] += 1;
    }
    assert_eq!(bins.read()?, expected);
    println!("{len} samples in {BINS} bins: the same as on the host");
    Ok(())
}
