//! Chooses a launch's shape as LLVM 22's host library does.

use gridrt_gpu::{Gpu, Vendor};

const DEFAULT_TEAMS: u64 = 3200;
const MAX_THREADS: u32 = 1024;
/// A short loop shrinks its teams, but not below this.
const MIN_THREADS: u32 = 32;

const GENERIC: u8 = 1;
const SPMD: u8 = 2;
const SPMD_WITHOUT_LOOP: u8 = 6;

/// What the compiler says about a kernel.
#[derive(Clone, Copy, Default)]
pub struct Configuration {
    mode: u8,
    min_threads: u32,
    max_threads: u32,
    /// The size of the buffer for reductions across teams.
    pub reduction_bytes: u64,
}

/// What the program asks for. Zero leaves the choice open.
#[derive(Clone, Copy, Default)]
pub struct Request {
    pub teams: u32,
    pub threads: u32,
    pub trips: u64,
}

impl Configuration {
    pub fn parse(bytes: &[u8; 28]) -> Self {
        let field = |index: usize| i32::from_le_bytes(bytes.as_chunks().0[index]).max(0) as u32;
        Self {
            mode: bytes[2],
            min_threads: field(1),
            max_threads: field(2),
            reduction_bytes: u64::from(field(5)) * u64::from(field(6)),
        }
    }

    /// The number of teams, and of threads in each.
    pub fn shape(&self, gpu: Gpu, request: Request) -> (u32, u32) {
        let usual = if gpu.vendor() == Vendor::Amd {
            256
        } else {
            128
        };
        let wanted = match request.threads {
            0 => self.min_threads.max(usual),
            n if self.mode == GENERIC => n.saturating_add(gpu.warp_size()),
            n => n,
        };
        let limit = if self.max_threads == 0 {
            MAX_THREADS
        } else {
            self.max_threads
        };
        let mut threads = wanted.min(limit).min(MAX_THREADS);
        let teams = match (request.teams, request.trips) {
            (0, 0) => DEFAULT_TEAMS,
            (0, trips) if self.mode == SPMD_WITHOUT_LOOP => trips.div_ceil(threads.into()),
            (0, trips) if self.mode == SPMD => {
                if request.threads == 0 {
                    let enough = trips.div_ceil(DEFAULT_TEAMS).min(threads.into()) as u32;
                    threads = threads.min(enough.next_power_of_two().max(MIN_THREADS));
                }
                trips.div_ceil(threads.into()).min(DEFAULT_TEAMS)
            }
            (0, trips) => trips.min(DEFAULT_TEAMS),
            (teams, _) => teams.into(),
        };
        (teams as u32, threads)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_shapes_seen_from_libomptarget() {
        // Mode, compiled limit, `thread_limit` and trips, then teams and threads.
        for (mode, max_threads, threads, trips, shape) in [
            (SPMD, 128, 0, 10_000_000, (3200, 128)),
            (SPMD, 128, 0, 200_000, (3125, 64)),
            (SPMD, 128, 0, 1000, (32, 32)),
            (SPMD, 50, 50, 10_000_000, (3200, 50)),
            (GENERIC, 128, 0, 0, (3200, 128)),
            (GENERIC, 128, 64, 0, (3200, 96)),
            (GENERIC, 128, 50, 0, (3200, 82)),
            (GENERIC, 64, 64, 0, (3200, 64)),
            (GENERIC, 1, 1, 0, (3200, 1)),
            (GENERIC | SPMD, 128, 50, 7, (7, 50)),
        ] {
            let kernel = Configuration {
                mode,
                max_threads,
                ..Configuration::default()
            };
            let request = Request {
                teams: 0,
                threads,
                trips,
            };
            assert_eq!(kernel.shape("sm_90".parse().unwrap(), request), shape);
        }
    }
}
