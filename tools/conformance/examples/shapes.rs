//! Kernels that are never run. `tests/codegen` reads their code.
#![cfg_attr(not(unix), no_std, no_main)]

use gridrt::{Team, kernel, op};

/// Jump threading would give each arm a barrier of its own.
#[kernel]
fn barrier_between_equal_branches(mut team: Team<'_>, before: *mut u32, after: *mut u32) {
    let is_first = team.rank() == 0;
    if is_first {
        // SAFETY: only this thread writes the word.
        unsafe { before.write_volatile(1) };
    }
    team.barrier();
    if is_first {
        // SAFETY: as above.
        unsafe { after.write_volatile(2) };
    }
}

#[kernel]
fn warp_sum(team: Team<'_>, sums: *mut u32) {
    let sum = team.warp().reduce(team.rank(), op::Add);
    // SAFETY: each thread has its own element.
    unsafe { sums.add(team.rank() as usize).write(sum) };
}

#[cfg(unix)]
fn main() {}
