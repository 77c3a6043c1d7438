//! What goes into a launch and what comes out.

use crate::{Fault, FaultKind};
use gridrt_gpu::{Gpu, Vendor};
use std::fmt;

const MAX_TEAM: u64 = 1024;

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// Teams in each dimension.
    pub grid: [u32; 3],
    /// Threads per team in each dimension.
    pub team: [u32; 3],
    /// Bytes of dynamic shared memory per team.
    pub dynamic_shared: u32,
}

fn volume(sides: [u32; 3]) -> u64 {
    sides.iter().fold(1, |n, &s| n.saturating_mul(s.into()))
}

impl Launch {
    /// A one-dimensional launch with no dynamic shared memory.
    pub fn linear(teams: u32, threads: u32) -> Self {
        Self {
            grid: [teams, 1, 1],
            team: [threads, 1, 1],
            dynamic_shared: 0,
        }
    }

    pub(crate) fn teams(&self) -> u32 {
        volume(self.grid) as u32
    }

    pub(crate) fn threads(&self) -> u32 {
        volume(self.team) as u32
    }

    /// The most dynamic shared memory that a team can have.
    pub fn max_shared_bytes(gpu: Gpu) -> u32 {
        match gpu.vendor() {
            Vendor::Nvidia => 227 << 10,
            Vendor::Amd => 64 << 10,
        }
    }

    pub(crate) fn check(&self, gpu: Gpu) -> Result<(), Fault> {
        let max_shared = Self::max_shared_bytes(gpu);
        let problem = if !(1..=MAX_TEAM).contains(&volume(self.team)) {
            format!("a team has 1 to {MAX_TEAM} threads, not {:?}", self.team)
        } else if !(1..=u32::MAX.into()).contains(&volume(self.grid)) {
            format!("a grid has 1 to {} teams, not {:?}", u32::MAX, self.grid)
        } else if self.dynamic_shared > max_shared {
            let wanted = self.dynamic_shared;
            format!("{gpu} has {max_shared} bytes of shared memory per team, not {wanted}")
        } else {
            return Ok(());
        };
        Err(Fault::new(FaultKind::BadLaunch, problem))
    }

    /// AMD's hidden kernel arguments, as code object versions 5 and 6 lay them out.
    pub(crate) fn implicit_arguments(&self) -> [u8; 256] {
        let mut bytes = [0; 256];
        for axis in 0..3 {
            put(&mut bytes, 4 * axis, self.grid[axis]);
            put(&mut bytes, 12 + 2 * axis, self.team[axis]);
        }
        put(&mut bytes, 64, self.dimensions());
        put(&mut bytes, 120, self.dynamic_shared);
        bytes
    }

    /// AMD's dispatch packet, whose grid size counts threads.
    pub(crate) fn dispatch_packet(&self) -> [u8; 64] {
        let mut bytes = [0; 64];
        put(&mut bytes, 2, self.dimensions());
        for axis in 0..3 {
            put(&mut bytes, 4 + 2 * axis, self.team[axis]);
            let threads = self.grid[axis].wrapping_mul(self.team[axis]);
            put(&mut bytes, 12 + 4 * axis, threads);
        }
        put(&mut bytes, 28, self.dynamic_shared);
        bytes
    }

    fn dimensions(&self) -> u32 {
        let used = |&axis: &usize| self.grid[axis] > 1 || self.team[axis] > 1;
        (0..3).rfind(used).map_or(1, |axis| axis as u32 + 1)
    }
}

/// Sets a field of a zeroed structure. The value fits the field, which may be under four bytes.
fn put(bytes: &mut [u8], offset: usize, value: u32) {
    for (byte, part) in bytes[offset..].iter_mut().zip(value.to_le_bytes()) {
        *byte |= part;
    }
}

/// What a launch executed. It prints as one line.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Counts {
    /// Instructions issued, each for any number of lanes of one warp.
    pub warp_instructions: u64,
    /// Instructions, counted once for each lane.
    pub lane_instructions: u64,
    /// Arrivals of a warp at a team barrier.
    pub barriers: u64,
    /// Atomic updates and exchanges, counted once for each lane.
    pub atomics: u64,
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} warp instructions, {} lane instructions, {} barrier arrivals, {} atomics",
            self.warp_instructions, self.lane_instructions, self.barriers, self.atomics
        )
    }
}
