//! Kernels that are never run. `tests/codegen` reads their code.
#![cfg_attr(not(unix), no_std, no_main)]

use core::sync::atomic::{AtomicU32, Ordering};
use gridrt::sync::{Atomic, fence, scope::Device};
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

/// No other access is pending at any of these releases.
#[kernel]
fn releases(words: *mut u32) {
    // SAFETY: there are two words, and all access to them is atomic.
    let (own, cores) = unsafe {
        let own = Atomic::<u32, Device>::from_ptr(words);
        (own, AtomicU32::from_ptr(words.add(1)))
    };
    own.store(cores.load(Ordering::Acquire), Ordering::Release);
    cores.fetch_add(own.load(Ordering::Acquire), Ordering::AcqRel);
    _ = own.compare_exchange(0, cores.load(Ordering::Acquire), Ordering::Release);
    let last = own.load(Ordering::Acquire);
    fence::<Device>(Ordering::Release);
    own.store(last, Ordering::Relaxed);
}

/// A panic's message is formatted through pointers, so LLVM cannot see all that this calls.
#[kernel]
fn may_panic(words: &[u32], index: u32) {
    assert_eq!(words[index as usize], 0);
}

/// No store of the total comes before its load, and all lanes load one address.
#[kernel]
fn spin_lock() {
    static IS_HELD: Atomic<u32, Device> = Atomic::new(0);
    static mut TOTAL: u32 = 0;
    while IS_HELD.swap(1, Ordering::Acquire) != 0 {}
    // SAFETY: this thread holds the lock.
    unsafe { TOTAL = TOTAL * 3 + 1 };
    IS_HELD.store(0, Ordering::Release);
}

#[kernel]
fn float_sum(total: &Atomic<f32, Device>, value: f32) {
    total.fetch_add(value, Ordering::Relaxed);
}

#[kernel]
fn integer_maximum(most: &Atomic<u32, Device>, value: u32) {
    most.fetch_max(value, Ordering::Relaxed);
}

/// Its function stays out of line, and wants more registers than a team of 1,024 threads has.
#[kernel(team_size = 64)]
fn small_team(rows: *mut [u64; 80], count: usize) {
    fn reverse(rows: *mut [u64; 80], count: usize) {
        if count >= 2 {
            // SAFETY: there are `count` rows, which are this thread's.
            unsafe {
                let (first, last) = (rows.read_volatile(), rows.add(count - 1));
                rows.write_volatile(last.read_volatile());
                reverse(rows.add(1), count - 2);
                last.write_volatile(first);
            }
        }
    }
    reverse(rows, count);
}

#[cfg(unix)]
fn main() {}
