//! Kernels built for one GPU, as a file.

use gridrt_gpu::Gpu;
use serde::{Deserialize, Serialize};

/// The linked kernels of one crate.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Image {
    /// The GPU that the code is for.
    pub gpu: Gpu,
    /// What the driver loads: PTX text or an AMD code object.
    pub native: Vec<u8>,
    /// The entry points.
    pub kernels: Vec<Kernel>,
}

/// An entry point, as its attribute describes it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Kernel {
    /// The Rust path, crate name included. The attribute exports the function under it.
    pub path: String,
    /// The name in the GPU's code, which the link step derives from the path.
    #[serde(default)]
    pub symbol: String,
    /// The most threads that a team may have.
    pub max_team_size: u32,
}
