//! How a simulated device is set up.

use std::{env, path::PathBuf};

/// How a simulated device is set up.
#[derive(Clone, Debug)]
pub struct Options {
    /// Decides how lanes, warps and teams interleave. The same seed replays the same run.
    pub seed: u64,
    /// Whether to look for races and for uses of values that no lane or store supplied.
    /// Deadlocks, barrier faults and bad addresses are always reported.
    pub checks: bool,
    /// Whether a race is printed as a warning and lets the kernel go on.
    pub races_are_warnings: bool,
    /// Whether threads of one team may, with one instruction, store the same value to one place.
    /// clang's code for `lastprivate` does; `docs/simulator.md` shows it.
    pub allow_repeated_stores: bool,
    /// Whether the user wants each launch's [`Counts`](crate::Counts) shown. The caller prints them.
    pub show_counts: bool,
    /// How many teams run at once. The next one starts when one of those ends.
    pub resident_teams: u32,
    /// The size of each thread's stack.
    pub stack_bytes: u32,
    /// A file that gets a line for each acquire, release and barrier that runs, with its source.
    pub sync_log: Option<PathBuf>,
    /// Leaves out each acquire, release and barrier whose line in that log has one of these texts.
    pub weaken: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            checks: true,
            races_are_warnings: false,
            allow_repeated_stores: false,
            show_counts: false,
            resident_teams: 8,
            stack_bytes: 16 << 10,
            sync_log: None,
            weaken: Vec::new(),
        }
    }
}

/// An environment variable whose value makes no sense.
#[derive(Debug, thiserror::Error)]
#[error("{name} must be a whole number, not `{value}`")]
pub struct BadVariable {
    name: &'static str,
    value: String,
}

fn text(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn number<T: std::str::FromStr>(name: &'static str) -> Result<Option<T>, BadVariable> {
    text(name)
        .map(|value| value.parse().map_err(|_| BadVariable { name, value }))
        .transpose()
}

fn switch(name: &str) -> bool {
    text(name).is_some_and(|value| value != "0")
}

impl Options {
    /// Whether `GRIDRT_SIM` asks for the simulator even where there is a GPU.
    pub fn requested() -> bool {
        switch("GRIDRT_SIM")
    }

    /// The defaults, as changed by the variables that `docs/simulator.md` lists.
    pub fn from_env() -> Result<Self, BadVariable> {
        let (default, weaken) = (Self::default(), text("GRIDRT_WEAKEN").unwrap_or_default());
        Ok(Self {
            seed: number("GRIDRT_SEED")?.unwrap_or(default.seed),
            checks: !switch("GRIDRT_NO_CHECKS"),
            races_are_warnings: switch("GRIDRT_ALLOW_RACES"),
            show_counts: switch("GRIDRT_COUNTS"),
            resident_teams: number("GRIDRT_RESIDENT_TEAMS")?.unwrap_or(default.resident_teams),
            stack_bytes: number("GRIDRT_STACK_BYTES")?.unwrap_or(default.stack_bytes),
            sync_log: text("GRIDRT_SYNC_LOG").map(PathBuf::from),
            weaken: weaken.lines().map(str::to_owned).collect(),
            ..default
        })
    }
}
