//! Chooses between the GPU and the simulator.

use crate::{
    Error, Result,
    backend::{cuda, hip},
};
use gridrt_gpu::{Gpu, Vendor};
use gridrt_sim::Options;
use std::{env, fmt, path::Path};

/// The environment variable that, set to `1`, forbids falling back to the simulator.
pub const HARDWARE_VARIABLE: &str = "GRIDRT_HARDWARE";

/// Where code runs. It prints as a line for the user.
#[derive(Clone, Debug)]
pub enum Placement {
    /// On this machine's first GPU.
    Hardware {
        /// What the driver calls it.
        name: String,
    },
    /// On the simulator.
    Simulator {
        /// The GPU that it simulates.
        gpu: Gpu,
        /// How it is set up.
        options: Options,
        /// Why no hardware is used, unless the user asked for the simulator.
        reason: Option<String>,
    },
}

impl Placement {
    /// Where code for `gpu` runs: on hardware if there is any, unless `GRIDRT_SIM` is set.
    pub fn choose(gpu: Gpu) -> Result<Self> {
        Self::decide(gpu, || match gpu.vendor() {
            Vendor::Nvidia => nvidia_card(gpu),
            Vendor::Amd => amd_card(gpu),
        })
    }

    /// The same for an OpenMP program, which clang's host library launches for either vendor.
    pub fn choose_for_openmp(gpu: Gpu) -> Result<Self> {
        Self::decide(gpu, || match gpu.vendor() {
            Vendor::Nvidia => nvidia_card(gpu),
            Vendor::Amd if Path::new("/dev/kfd").exists() => Ok("an AMD GPU".to_owned()),
            Vendor::Amd => Err("no AMD driver found: there is no /dev/kfd".to_owned()),
        })
    }

    fn decide(gpu: Gpu, find_hardware: impl FnOnce() -> Result<String, String>) -> Result<Self> {
        let reason = match (!Options::requested()).then(find_hardware) {
            Some(Ok(name)) => return Ok(Self::Hardware { name }),
            Some(Err(reason)) if env::var_os(HARDWARE_VARIABLE).is_some_and(|on| on == "1") => {
                return Err(Error::NoHardware(reason));
            }
            Some(Err(reason)) => Some(reason),
            None => None,
        };
        Ok(Self::Simulator {
            gpu,
            options: Options::from_env()?,
            reason,
        })
    }
}

impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hardware { name } => write!(f, "running on {name}"),
            Self::Simulator {
                gpu,
                options,
                reason,
            } => {
                write!(f, "running on a simulated {gpu}, seed {}", options.seed)?;
                reason.iter().try_for_each(|why| write!(f, " ({why})"))
            }
        }
    }
}

/// The newest supported architecture whose code this machine's first NVIDIA GPU runs, or else that
/// of its first AMD GPU.
pub fn installed_gpu() -> Option<Gpu> {
    match cuda::Card::first() {
        Ok(card) => Gpu::ALL.iter().copied().rfind(|&gpu| card.runs(gpu)),
        Err(_) => hip::Card::first().ok()?.architecture.parse().ok(),
    }
}

/// The name of the AMD GPU that runs code for `gpu`, or why there is none.
fn amd_card(gpu: Gpu) -> Result<String, String> {
    let card = hip::Card::first()?;
    if card.architecture != gpu.name() {
        return Err(format!(
            "the {} is {} and cannot run code for {gpu}: change --gpu",
            card.name, card.architecture
        ));
    }
    Ok(card.name)
}

/// The name of the NVIDIA GPU that runs code for `gpu`, or why there is none.
fn nvidia_card(gpu: Gpu) -> Result<String, String> {
    let card = cuda::Card::first()?;
    if !card.runs(gpu) {
        return Err(format!(
            "the {} is sm_{} and cannot run code for {gpu}: change --gpu",
            card.name, card.architecture
        ));
    }
    Ok(card.name)
}
