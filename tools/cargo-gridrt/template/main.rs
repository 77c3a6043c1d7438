//! Scales each row of a matrix so that it sums to 1. This file is built twice: for the GPU, with
//! `cfg(gpu)`, and for the host.
#![cfg_attr(gpu, no_std, no_main)]

use gridrt::{PerThread, Team, kernel, mapping};

const COLUMNS: u32 = 128;

/// Each team takes a row, and each of its threads an element.
#[kernel(team_size = COLUMNS)]
fn normalise(mut team: Team<'_>, input: &[f32], mut output: PerThread<'_, f32>) {
    let value = input[mapping::global_rank()];
    let share = project_name::share_of_team(&mut team, value);
    if let Some(own) = output.own_mut() {
        *own = share;
    }
}

#[cfg(not(gpu))]
fn main() -> gridrt_host::Result<()> {
    use gridrt_host::{Device, Shape};

    let rows = 10;
    let matrix: Vec<f32> = (0..rows * COLUMNS).map(|i| (i % 7) as f32).collect();

    let device = Device::open()?;
    let input = device.upload(&matrix)?;
    let mut output = device.zeroed(matrix.len())?;
    device.launch(normalise, Shape::new(rows, COLUMNS), (&input, &mut output))?;

    for row in output.read()?.chunks(COLUMNS as usize) {
        assert!((row.iter().sum::<f32>() - 1.0).abs() < 1e-4);
    }
    println!("all {rows} rows sum to 1");
    Ok(())
}
