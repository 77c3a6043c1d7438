//! The product of a sparse matrix, in compressed rows, and a vector.
//!
//! Each thread owns a row of the result. A warp works through its lanes' rows together, so that its
//! loads are neighbours and a long row is shared.
#![cfg_attr(gpu, no_std, no_main)]
#![forbid(unsafe_code)]

use gridrt::{PerThread, Team, kernel, mapping, op};

const TEAM_SIZE: u32 = 256;

/// Row `r` has the entries from `starts[r]` up to `starts[r + 1]`.
#[kernel(team_size = TEAM_SIZE)]
fn multiply(
    team: Team<'_>,
    starts: &[u32],
    columns: &[u32],
    entries: &[f32],
    vector: &[f32],
    mut product: PerThread<'_, f32>,
) {
    let warp = team.warp();
    let first_row = mapping::global_rank() - warp.rank() as usize;
    let mut own_sum = 0.0;
    for (owner, row) in (0..warp.size()).zip(first_row..product.len()) {
        let share = (starts[row] + warp.rank()) as usize..starts[row + 1] as usize;
        let terms = share.step_by(warp.size() as usize);
        let partial = terms.map(|at| entries[at] * vector[columns[at] as usize]);
        let sum = warp.reduce(partial.sum::<f32>(), op::Add);
        if warp.rank() == owner {
            own_sum = sum;
        }
    }
    if let Some(own) = product.own_mut() {
        *own = own_sum;
    }
}

#[cfg(not(gpu))]
fn main() -> gridrt_host::Result<()> {
    use gridrt_host::{Device, Shape};

    let device = Device::open()?;
    let rows = if device.is_simulated() { 600 } else { 200_000 };
    let mut random = fastrand::Rng::with_seed(1);
    let mut starts = vec![0];
    for row in 0..rows as usize {
        starts.push(starts[row] + random.u32(..100));
    }
    let len = starts[rows as usize];
    let columns: Vec<u32> = (0..len).map(|_| random.u32(..rows)).collect();
    let entries: Vec<f32> = (0..len).map(|_| random.f32()).collect();
    let vector: Vec<f32> = (0..rows).map(|_| random.f32()).collect();

    let mut product = device.zeroed(rows as usize)?;
    let arguments = (
        &device.upload(&starts)?,
        &device.upload(&columns)?,
        &device.upload(&entries)?,
        &device.upload(&vector)?,
        &mut product,
    );
    let shape = Shape::new(rows.div_ceil(TEAM_SIZE), TEAM_SIZE);
    device.launch(multiply, shape, arguments)?;

    for (row, found) in product.read()?.into_iter().enumerate() {
        let terms = starts[row] as usize..starts[row + 1] as usize;
        let sum: f32 = terms
            .map(|at| entries[at] * vector[columns[at] as usize])
            .sum();
        assert!(
            (found - sum).abs() <= sum * 1e-5,
            "row {row} is {found}, not {sum}"
        );
    }
    println!("{rows} rows with {len} entries: the same as on the host");
    Ok(())
}
