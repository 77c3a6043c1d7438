//! The shape of a launch, and the limits on it.

use gridrt_gpu::Vendor;
use std::fmt;

/// A size in x, y and z. It converts from `33`, `(8, 4)` and `(8, 4, 3)`, and prints as `8x4x3`.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Extent(pub [u32; 3]);

impl Extent {
    pub(crate) fn count(self) -> u128 {
        self.0.map(u128::from).iter().product()
    }
}

impl From<u32> for Extent {
    fn from(x: u32) -> Self {
        Self([x, 1, 1])
    }
}

impl From<(u32, u32)> for Extent {
    fn from((x, y): (u32, u32)) -> Self {
        Self([x, y, 1])
    }
}

impl From<(u32, u32, u32)> for Extent {
    fn from(sizes: (u32, u32, u32)) -> Self {
        Self(sizes.into())
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 1, 1] => write!(f, "{x}"),
            [x, y, 1] => write!(f, "{x}x{y}"),
            [x, y, z] => write!(f, "{x}x{y}x{z}"),
        }
    }
}

/// How many teams a launch starts, and how many threads each has.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Shape {
    /// Teams in the grid.
    pub teams: Extent,
    /// Threads in a team.
    pub team_size: Extent,
    /// Bytes of shared memory that each team gets beyond the kernel's `Shared` arrays.
    pub shared_bytes: u32,
}

impl Shape {
    /// A grid of `teams`, each of `team_size` threads.
    pub fn new(teams: impl Into<Extent>, team_size: impl Into<Extent>) -> Self {
        Self {
            teams: teams.into(),
            team_size: team_size.into(),
            shared_bytes: 0,
        }
    }

    /// Says which limit the shape exceeds, if any. The simulator keeps to the hardware's limits.
    pub(crate) fn check(&self, vendor: Vendor, max_team_size: u32) -> Result<(), String> {
        let (teams, team_size) = (self.teams, self.team_size);
        let threads = team_size.count();
        if threads == 0 || teams.0.contains(&0) {
            return Err(format!(
                "{teams} teams of {team_size} threads is an empty launch; make every size at least 1"
            ));
        }
        if threads > max_team_size.into() {
            return Err(format!(
                "a team of {threads} threads exceeds the kernel's limit of {max_team_size}; \
                 use smaller teams, or raise `team_size` in its attribute (1024 at most)"
            ));
        }
        let (deepest_team, most_teams) = match vendor {
            Vendor::Nvidia => (64, [i32::MAX.unsigned_abs(), 65535, 65535]),
            Vendor::Amd => {
                // AMD's grid counts threads, in 32 bits. HIP limits the teams as well.
                let [x, y, z] = team_size.0.map(|threads| u32::MAX / threads);
                (
                    1024,
                    [x.min(i32::MAX.unsigned_abs()), y.min(65536), z.min(65536)],
                )
            }
        };
        if team_size.0[2] > deepest_team {
            return Err(format!(
                "a team of {team_size} exceeds {deepest_team} threads in z; make x or y the long side"
            ));
        }
        if teams.0.iter().zip(most_teams).any(|(&n, most)| n > most) {
            return Err(format!(
                "a grid of {teams} teams exceeds the limit of {}; give each team more work",
                Extent(most_teams)
            ));
        }
        if teams.count() > u32::MAX.into() {
            return Err(format!(
                "a grid of {teams} teams has more than {} in all; give each team more work",
                u32::MAX
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_are_inclusive() {
        let shape = Shape::new((1, 65535), (4, 4, 64));
        assert_eq!(shape.check(Vendor::Nvidia, 1024), Ok(()));
        assert_eq!(Shape::new((1, 65536), 1).check(Vendor::Amd, 1), Ok(()));
    }

    #[test]
    fn each_excess_is_named() {
        let huge = (u32::MAX, u32::MAX, u32::MAX);
        for (shape, vendor, expected) in [
            (Shape::new(0, 32), Vendor::Amd, "empty launch"),
            (Shape::new(1, (4, 0)), Vendor::Amd, "empty launch"),
            (Shape::new(1, 257), Vendor::Nvidia, "limit of 256"),
            (Shape::new(1, huge), Vendor::Nvidia, "limit of 256"),
            (Shape::new(1, (1, 1, 65)), Vendor::Nvidia, "64 threads in z"),
            (Shape::new((1, 65536), 1), Vendor::Nvidia, "1x65536 teams"),
            (Shape::new((1 << 30, 4), 1), Vendor::Nvidia, "in all"),
            (Shape::new(1 << 24, 256), Vendor::Amd, "16777216 teams"),
            (Shape::new(1 << 31, 1), Vendor::Amd, "2147483648 teams"),
            (Shape::new((1, 65537), 1), Vendor::Amd, "1x65537 teams"),
            (Shape::new((1, 1, 65537), 1), Vendor::Amd, "1x1x65537 teams"),
        ] {
            let reason = shape.check(vendor, 256).unwrap_err();
            assert!(reason.contains(expected), "{shape:?}: {reason}");
        }
    }
}
