//! The workspace that the host gives a cooperative launch, as a last argument.
//!
//! It is zeroed once, and every launch that finishes leaves it ready for the next. It starts with
//! the barrier's counter. Two rounds of records follow, each with room for a value per team.

/// The largest value that a grid can reduce or scan.
pub const MAX_VALUE_BYTES: usize = 64;

/// The counter has a cache line to itself.
const COUNTER_BYTES: usize = 128;

/// Where the records of round 0 or 1 start.
pub const fn records_offset(round: usize, teams: u32) -> usize {
    COUNTER_BYTES + round * teams as usize * MAX_VALUE_BYTES
}

/// The size of the workspace.
pub const fn workspace_bytes(teams: u32) -> usize {
    records_offset(2, teams)
}
