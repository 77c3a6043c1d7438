//! Numbers the lines of a text: a scan over the grid gives each byte its line, and a reduction sums
//! the bytes. The host checks both.
//!
//! `cargo run --example reduce_scan -- FILE` reads a file in place of this source.
#![cfg_attr(gpu, no_std, no_main)]
#![forbid(unsafe_code)]

use gridrt::{Grid, PerThread, kernel, op};

const TEAM_SIZE: u32 = 256;

#[kernel(team_size = TEAM_SIZE)]
fn number(
    mut grid: Grid<'_>,
    text: &[u8],
    mut lines: PerThread<'_, u32>,
    mut checksum: PerThread<'_, u64>,
) {
    let mut own_lines = lines.iter_mut();
    let (mut earlier_lines, mut sum) = (0, 0);
    // Threads past the end of the text take part too, with a byte of 0.
    for part in text.chunks(grid.size()) {
        let byte = part.get(grid.rank()).copied().unwrap_or(0);
        let is_end = u32::from(byte == b'\n');
        let line = earlier_lines + grid.exclusive_scan(is_end, op::Add);
        if let Some((_, own)) = own_lines.next() {
            *own = line;
        }
        earlier_lines += grid.reduce(is_end, op::Add);
        sum += u64::from(byte);
    }
    let sum = grid.reduce(sum, op::Add);
    if let Some(own) = checksum.own_mut() {
        *own = sum;
    }
}

#[cfg(not(gpu))]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use gridrt_host::{Device, Shape};

    let bytes = match std::env::args_os().nth(1) {
        Some(path) => {
            std::fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?
        }
        None => include_bytes!("reduce_scan.rs").to_vec(),
    };

    let device = Device::open()?;
    let text = device.upload(&bytes)?;
    let (mut lines, mut checksum) = (device.zeroed(bytes.len())?, device.zeroed(1)?);
    let arguments = (&text, &mut lines, &mut checksum);
    let most = device.resident_teams(number, TEAM_SIZE, &arguments)?;
    let teams = u32::try_from(bytes.len())?
        .div_ceil(TEAM_SIZE)
        .clamp(1, most);
    device.launch(number, Shape::new(teams, TEAM_SIZE), arguments)?;

    let mut line = 0;
    for (&byte, found) in bytes.iter().zip(lines.read()?) {
        assert_eq!(found, line);
        line += u32::from(byte == b'\n');
    }
    let sum: u64 = bytes.iter().copied().map(u64::from).sum();
    assert_eq!(checksum.read()?, [sum]);
    println!(
        "{} bytes, {line} lines, checksum {sum}: the same as on the host",
        bytes.len()
    );
    Ok(())
}
