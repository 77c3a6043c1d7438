//! The flags that say where and how kernels run.

use gridrt_host::HARDWARE_VARIABLE;
use std::env;

/// Where and how kernels run. Each flag stands for an environment variable.
#[derive(clap::Args, Debug)]
pub struct Settings {
    /// Use the simulator even if there is a GPU [env: GRIDRT_SIM=1]
    #[arg(long)]
    sim: bool,
    /// Never use the simulator; without a GPU, tests are ignored [env: GRIDRT_HARDWARE=1]
    #[arg(long, conflicts_with = "sim")]
    hardware: bool,
    /// The simulator's schedule [env: GRIDRT_SEED]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Have the simulator warn of data races and go on [env: GRIDRT_ALLOW_RACES=1]
    #[arg(long)]
    allow_races: bool,
    /// Have the simulator print what each launch executed [env: GRIDRT_COUNTS=1]
    #[arg(long)]
    counts: bool,
}

impl Settings {
    /// Puts the settings into the environment, for this process and those that it starts.
    ///
    /// # Safety
    ///
    /// The process must have no other thread.
    pub unsafe fn export(&self) {
        let on = |flag: bool| flag.then_some(1);
        for (name, value) in [
            ("GRIDRT_SIM", on(self.sim).or(self.hardware.then_some(0))),
            (HARDWARE_VARIABLE, on(self.hardware)),
            ("GRIDRT_SEED", self.seed),
            ("GRIDRT_ALLOW_RACES", on(self.allow_races)),
            ("GRIDRT_COUNTS", on(self.counts)),
        ] {
            if let Some(value) = value {
                // SAFETY: no other thread can be reading the environment.
                unsafe { env::set_var(name, value.to_string()) };
            }
        }
    }
}
