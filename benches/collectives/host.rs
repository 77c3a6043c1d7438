//! Launches the kernels, and works out what they should give.

use super::*;
use gridrt::op::Operator;
use gridrt_host::{Kernel, Result, Shape};
use std::{ops::RangeInclusive, process::ExitCode};

const SCAN_TEAM_SIZE: u32 = 512;
const RUNS: usize = 9;

/// The threads of a team whose values make up this thread's result.
type Operands = fn(usize) -> RangeInclusive<usize>;
type Chain<T> = fn(&'static ()) -> Kernel<(&'static Output<T>,)>;

struct Bench {
    device: gridrt_host::Device,
    is_right: bool,
}

/// The median microseconds of a launch.
fn median(mut time: impl FnMut() -> Result<std::time::Duration>) -> Result<f64> {
    let mut times = (0..RUNS).map(|_| time()).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[RUNS / 2].as_secs_f64() * 1e6)
}

fn report(name: &str, microseconds: f64, is_right: bool) -> bool {
    let verdict = if is_right { "ok" } else { "WRONG" };
    // A kernel for any team size shares its workload, and so its peers, with the sized one.
    let (name, interface) = (name.strip_prefix("any_")).map_or((name, ""), |name| (name, "-any"));
    println!("{name} gridrt{interface} {microseconds:.2} {verdict}");
    is_right
}

impl Bench {
    /// The first for a GPU, and the second for the simulator.
    fn size<T>(&self, real: T, simulated: T) -> T {
        if self.device.is_simulated() {
            simulated
        } else {
            real
        }
    }

    fn chain<T>(&mut self, name: &str, kernel: Chain<T>, operands: Operands) -> Result<()>
    where
        T: Number + Into<f64>,
        Add: Operator<T>,
    {
        let (teams, repeats) = self.size((1056, 5), (1, 1));
        let mut output = self.device.zeroed::<T>((teams * TEAM_SIZE) as usize)?;
        let shape = Shape::new(teams, TEAM_SIZE);
        let time = median(|| self.device.time(kernel, shape, (&mut output,), repeats))?;

        let is_member =
            |thread: &usize| !name.starts_with("sparse") || takes_part(*thread as u32 % 32);
        let own: Vec<_> = (0..=u8::MAX).map(T::from).collect();
        let step = |values: Vec<T>, _| {
            let next = |thread| {
                let operands = operands(thread)
                    .filter(is_member)
                    .map(|index| values[index]);
                let sum = operands.fold(T::from(0), |sum, value| Add.apply(sum, value));
                sum.feed(own[thread])
            };
            (0..own.len()).map(next).collect()
        };
        let expected = (0..ROUNDS).fold(own.clone(), step);
        let is_close = |found: &[T], thread: usize| {
            let (found, expected) = (found[thread].into(), expected[thread].into());
            (found - expected).abs() < 0.01
        };
        let is_right = (output.read()?.chunks(own.len())).all(|team| {
            (0..own.len())
                .filter(is_member)
                .all(|thread| is_close(team, thread))
        });
        self.is_right &= report(name, time, is_right);
        Ok(())
    }

    fn grid(&mut self, log: u32) -> Result<()> {
        let (device, len) = (&self.device, 1usize << log);
        let repeats = self.size(if log < 24 { 200 } else { 10 }, 1);
        let mut data: Vec<_> = (0..len as u32)
            .map(|index| index.wrapping_mul(0x9e37_79b9))
            .collect();
        let input = device.upload(&data)?;
        let (mut sum, mut sums) = (device.zeroed::<u32>(1)?, device.zeroed::<u32>(len)?);
        (1..len).for_each(|index| data[index] = data[index].wrapping_add(data[index - 1]));

        let reduce = (
            grid_sum as fn(_) -> _,
            gridrt::teams_to_reduce::<u32>(len, TEAM_SIZE),
            TEAM_SIZE,
        );
        let scan = (
            grid_scan as fn(_) -> _,
            gridrt::teams_to_scan::<u32>(len, SCAN_TEAM_SIZE),
            SCAN_TEAM_SIZE,
        );
        for (name, (kernel, teams, size), output) in
            [("sum", reduce, &mut sum), ("scan", scan, &mut sums)]
        {
            let mut scratch = device.zeroed::<u64>(gridrt::scratch_len::<u32>(teams))?;
            let shape = Shape::new(teams, size);
            let time = median(|| {
                device.time(kernel, shape, (&input, &mut *output, &mut scratch), repeats)
            })?;
            let is_right = data.ends_with(&output.read()?);
            self.is_right &= report(&format!("grid_{name}_2^{log}"), time, is_right);
        }
        Ok(())
    }
}

pub fn run() -> Result<ExitCode> {
    let device = gridrt_host::Device::open()?;
    let mut bench = Bench {
        device,
        is_right: true,
    };
    macro_rules! chains {
        ($($operands:expr => $($kernel:ident)*;)*) => {
            $($(bench.chain(stringify!($kernel), $kernel, $operands)?;)*)*
        };
    }
    chains! {
        |thread| thread & !31..=thread | 31 =>
            warp_sum_u32 warp_sum_f32 warp_sum_f64 any_warp_sum_u32 any_warp_sum_f32 any_warp_sum_f64
            sparse_sum_u32 sparse_sum_f32;
        |thread| thread & !31..=thread => warp_scan_u32 any_warp_scan_u32 sparse_scan_u32;
        |_| 0..=255 =>
            team_sum_u32 team_sum_f32 team_sum_f64 any_team_sum_u32 any_team_sum_f32 any_team_sum_f64;
        |thread| 0..=thread => team_scan_u32 team_scan_f32 any_team_scan_u32 any_team_scan_f32;
    }
    for log in (12..=bench.size(28, 14)).step_by(2) {
        bench.grid(log)?;
    }
    Ok(ExitCode::from(u8::from(!bench.is_right)))
}
