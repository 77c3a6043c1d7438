//! A barrier of all teams, in one word of global memory.
//!
//! The arrivals of a round add up to the top bit, so the last one flips it and leaves the other bits
//! 0 again. Each team thus needs one atomic update, and nobody resets the word.

use crate::mapping::{team_count, team_rank};
use crate::sync::{Atomic, Ordering, fence, scope::Device};

const PHASE: u32 = 1 << 31;

/// Counts this team in and waits for the others. Between two team barriers, this orders all
/// threads' memory accesses.
///
/// # Safety
/// All teams run at once, and one thread of each makes this call. Only such calls use `word`, which
/// was 0 before the first.
#[inline(always)]
pub unsafe fn meet(word: &Atomic<u32, Device>) {
    let arrival = match team_rank() {
        0 => PHASE - (team_count() - 1),
        _ => 1,
    };
    let before = word.fetch_add(arrival, Ordering::Release);
    while (word.load(Ordering::Relaxed) ^ before) & PHASE == 0 {}
    fence::<Device>(Ordering::Acquire);
}
