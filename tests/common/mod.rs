//! Inputs that every thread can compute for any other, so that each can check a collective
//! against a serial model, and turns that hide no race.
#![allow(dead_code, reason = "each test file uses a part")]

use gridrt::op::{Monoid, WithIdentity};
use gridrt::sync::{Atomic, Ordering::Relaxed, scope::Device};
use gridrt::{arch, mapping};

/// A well-mixed word for each seed and index.
pub fn random(seed: u32, index: u32) -> u32 {
    let mut x = seed.wrapping_mul(0x9e37_79b9) ^ index.wrapping_mul(0x85eb_ca6b) ^ 0x1234_5678;
    x = (x ^ x >> 16).wrapping_mul(0x7feb_352d);
    x = (x ^ x >> 15).wrapping_mul(0x846c_a68b);
    x ^ x >> 16
}

/// The map `x -> a * x + b`, as `[a, b]`.
pub type Affine = [u32; 2];

pub fn affine(seed: u32, index: u32) -> Affine {
    [random(seed, index) | 1, random(!seed, index)]
}

/// Composition, which is associative and does not commute.
pub fn compose() -> impl Monoid<Affine> {
    WithIdentity([1, 0], |[a, b]: Affine, [c, d]: Affine| {
        [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
    })
}

/// A fraction whose sums over a team are exact.
pub fn eighths(seed: u32, index: u32) -> f32 {
    (random(seed, index) % 64) as f32 / 8.0 - 3.0
}

/// Combines the values of `indices` one by one.
pub fn serial<T>(
    indices: impl Iterator<Item = u32>,
    value: impl Fn(u32) -> T,
    op: impl Monoid<T>,
) -> T {
    indices.fold(op.identity(), |total, index| op.apply(total, value(index)))
}

/// Gives the threads of one team turns at `work`, with nothing in between that orders memory.
pub fn take_turns(turns: u32, work: impl Fn(u32)) {
    static TURN: Atomic<u32, Device> = Atomic::new(0);
    for turn in 0..turns {
        if turn % mapping::team_size() == mapping::thread_rank() {
            work(turn);
            TURN.fetch_add(1, Relaxed);
        }
        // Lockstep lanes must not wait before that thread has had its turn.
        arch::reconverge();
        while TURN.load(Relaxed) <= turn {
            arch::pause();
        }
    }
}
