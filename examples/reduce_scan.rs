//! Numbers the lines of a text: a scan gives each byte its line, and a reduction across teams
//! sums the bytes. The host checks both.
//!
//! `cargo gridrt run --example reduce_scan -- FILE` reads a file in place of this source.
#![cfg_attr(gpu, no_std, no_main)]

use gridrt::{GridReduction, Team, kernel, mapping, op};

const TEAM_SIZE: u32 = 256;

static CHECKSUM: GridReduction<u64, 4096> = GridReduction::new();

/// This thread's byte, and 1 if it ends a line.
fn own_byte(text: &[u8]) -> (u8, u32) {
    let byte = text.get(mapping::global_rank()).copied().unwrap_or(0);
    (byte, (byte == b'\n').into())
}

/// Counts the line ends in each team's part of the text, and sums all bytes.
#[kernel(team_size = TEAM_SIZE)]
fn survey(mut team: Team<'_>, text: &[u8], line_ends: *mut u32, checksum: *mut u64) {
    let (byte, is_end) = own_byte(text);
    let ends = team.reduce(is_end, op::Add);
    // SAFETY: each team has its own element. All teams reduce once, and one thread gets the sum.
    unsafe {
        if team.rank() == 0 {
            line_ends.add(mapping::team_rank() as usize).write(ends);
        }
        if let Some(sum) = team.reduce_grid(u64::from(byte), op::Add, &CHECKSUM) {
            checksum.write(sum);
        }
    }
}

/// Replaces each count with the sum of those before it. One team runs this.
#[kernel(team_size = TEAM_SIZE)]
fn accumulate(mut team: Team<'_>, counts: *mut u32, len: u32) {
    let mut carry = 0;
    for start in (0..len).step_by(TEAM_SIZE as usize) {
        let index = start + team.rank();
        // SAFETY: the element is in range, and only this thread uses it.
        let own = (index < len).then(|| unsafe { &mut *counts.add(index as usize) });
        let count = own.as_deref().copied().unwrap_or(0);
        let before = team.exclusive_scan(count, op::Add);
        if let Some(own) = own {
            *own = carry + before;
        }
        carry += team.reduce(count, op::Add);
    }
}

/// Gives each byte the number of its line.
#[kernel(team_size = TEAM_SIZE)]
fn number(mut team: Team<'_>, text: &[u8], first_lines: &[u32], lines: *mut u32) {
    let line =
        first_lines[mapping::team_rank() as usize] + team.exclusive_scan(own_byte(text).1, op::Add);
    if mapping::global_rank() < text.len() {
        // SAFETY: there is an element for each byte, and only this thread uses it.
        unsafe { lines.add(mapping::global_rank()).write(line) };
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
    let teams = u32::try_from(bytes.len())?.div_ceil(TEAM_SIZE).max(1);
    let grid = Shape::new(teams, TEAM_SIZE);

    let device = Device::open()?;
    let text = device.upload(&bytes)?;
    let (counts, checksum, lines) = (
        device.zeroed(teams as usize)?,
        device.zeroed(1)?,
        device.zeroed(bytes.len())?,
    );
    // SAFETY: the buffers have the lengths that the kernels write.
    unsafe {
        device.launch(survey, grid, (&text, &counts, &checksum))?;
        device.launch(accumulate, Shape::new(1, TEAM_SIZE), (&counts, teams))?;
        device.launch(number, grid, (&text, &counts, &lines))?;
    }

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
