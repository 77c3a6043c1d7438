//! Who this thread is: its place in its warp, its team and the grid.
//!
//! A rank numbers threads or teams along X, then Y, then Z. Warps are runs of consecutive ranks.

pub mod generic;

pub use crate::arch::{Axis, lane_id, warp_size};

use crate::arch;

/// The most threads that a team can have.
pub const MAX_TEAM_SIZE: u32 = 1024;
/// The most warps that a team can have.
pub const MAX_WARPS: u32 = 32;

/// A position or an extent in three dimensions.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Dim3 {
    /// Along [`Axis::X`].
    pub x: u32,
    /// Along [`Axis::Y`].
    pub y: u32,
    /// Along [`Axis::Z`].
    pub z: u32,
}

impl Dim3 {
    #[inline(always)]
    fn read(along: impl Fn(Axis) -> u32) -> Self {
        Self {
            x: along(Axis::X),
            y: along(Axis::Y),
            z: along(Axis::Z),
        }
    }

    #[inline(always)]
    fn volume(self) -> u32 {
        self.x * self.y * self.z
    }

    #[inline(always)]
    fn rank_in(self, extent: Self) -> u32 {
        self.x + extent.x * (self.y + extent.y * self.z)
    }
}

/// This thread's position in its team.
#[inline(always)]
pub fn thread_id() -> Dim3 {
    Dim3::read(arch::thread_id)
}

/// The extent of a team, in threads.
#[inline(always)]
pub fn team_shape() -> Dim3 {
    Dim3::read(arch::team_size)
}

/// This team's position in the grid.
#[inline(always)]
pub fn team_id() -> Dim3 {
    Dim3::read(arch::team_id)
}

/// The extent of the grid, in teams.
#[inline(always)]
pub fn grid_shape() -> Dim3 {
    Dim3::read(arch::grid_size)
}

/// This thread's number in its team.
#[inline(always)]
pub fn thread_rank() -> u32 {
    thread_id().rank_in(team_shape())
}

/// The number of threads in a team.
#[inline(always)]
pub fn team_size() -> u32 {
    team_shape().volume()
}

/// This team's number in the grid, for grids of fewer than 2³² teams.
#[inline(always)]
pub fn team_rank() -> u32 {
    team_id().rank_in(grid_shape())
}

/// The number of teams in the grid, for grids of fewer than 2³² teams.
#[inline(always)]
pub fn team_count() -> u32 {
    grid_shape().volume()
}

/// This thread's number in the grid.
#[inline(always)]
pub fn global_rank() -> usize {
    team_rank() as usize * team_size() as usize + thread_rank() as usize
}

/// The number of threads in the grid.
#[inline(always)]
pub fn global_size() -> usize {
    team_count() as usize * team_size() as usize
}

/// This warp's number in its team.
#[inline(always)]
pub fn warp_id() -> u32 {
    warp_of(thread_rank())
}

/// The number of warps in a team, the last of which may be partial.
#[inline(always)]
pub fn warp_count() -> u32 {
    warps_for(team_size())
}

/// The warp that the thread of this rank is in.
#[inline(always)]
pub(crate) fn warp_of(rank: u32) -> u32 {
    rank >> warp_size().trailing_zeros()
}

/// The lane of the thread of this rank.
#[inline(always)]
pub(crate) fn lane_of(rank: u32) -> u32 {
    rank & (warp_size() - 1)
}

/// The warps that the first `threads` threads make up.
#[inline(always)]
pub(crate) fn warps_for(threads: u32) -> u32 {
    warp_of(threads + warp_size() - 1)
}

/// How many of the first `threads` threads are in the warp of `rank`, which is one of them.
#[inline(always)]
pub(crate) fn lanes_among(threads: u32, rank: u32) -> u32 {
    (threads - (rank - lane_of(rank))).min(warp_size())
}
