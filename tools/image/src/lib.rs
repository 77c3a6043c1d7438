//! Kernels built for one GPU, as a file.

use gridrt_gpu::Gpu;
use serde::{Deserialize, Serialize};
use std::{fs, path::Path};

/// The linked kernels of one crate.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Image {
    /// The GPU that the code is for.
    pub gpu: Gpu,
    /// What the driver loads: PTX text or an AMD code object.
    pub native: Vec<u8>,
    /// Whether kernels call functions, but only to panic or print. Those may then be slow.
    pub calls_are_cold: bool,
    /// The same code, as the simulator runs it.
    pub program: gridrt_sim::Program,
    /// The entry points.
    pub kernels: Vec<Kernel>,
}

/// An entry point, as its attribute describes it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Kernel {
    /// The Rust path, crate name included. The attribute exports the function under it.
    pub path: String,
    /// The name in the GPU's code, which the link step derives from the path.
    #[serde(default)]
    pub symbol: String,
    /// The types that the host passes, as the source spells them.
    pub signature: String,
    /// Whether it takes a `Grid`, so that all its teams must run at once.
    pub cooperative: bool,
    /// The most threads that a team may have.
    pub max_team_size: u32,
    /// How to run it, if it is a device test.
    #[serde(default)]
    pub test: Option<Test>,
}

/// The settings of a device test. Each pair of a team size and a grid is one case.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Test {
    /// Threads per team, in x, y and z.
    pub team_sizes: Vec<[u32; 3]>,
    /// Teams per launch, in x, y and z.
    pub grids: Vec<[u32; 3]>,
    /// How long a case may take, if the test says.
    pub timeout_ms: Option<u64>,
    /// Why the test is ignored, if it is. The reason may be empty.
    pub ignore: Option<String>,
    /// What the message must contain, if the test must panic.
    pub should_panic: Option<String>,
}

/// A file that cannot be read as an image.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the kernel image {path}: {reason}")]
pub struct ReadError {
    path: String,
    reason: String,
}

/// Starts every image. The version, the encoded image and a checksum of all that follow.
const MAGIC: &[u8] = b"gridrt image ";
/// The encoding may change with each version.
const VERSION: &[u8] = concat!(env!("CARGO_PKG_VERSION"), "\n").as_bytes();

impl Image {
    /// The contents of an image file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let bytes = postcard::to_extend(self, [MAGIC, VERSION].concat());
        let mut bytes = bytes.expect("an image holds only plain data");
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Reads an image file.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let error = |reason: &str| ReadError {
            path: path.display().to_string(),
            reason: reason.to_owned(),
        };
        let bytes = fs::read(path).map_err(|cause| error(&cause.to_string()))?;
        if !bytes.starts_with(MAGIC) {
            return Err(error("it is not an image that `cargo gridrt` has built"));
        }
        (bytes.split_last_chunk())
            .filter(|(checked, sum)| crc32fast::hash(checked).to_le_bytes() == **sum)
            .and_then(|(checked, _)| checked.strip_prefix(MAGIC)?.strip_prefix(VERSION))
            .and_then(|body| postcard::from_bytes(body).ok())
            .ok_or_else(|| error("it is damaged or from another version of gridrt; build it again"))
    }
}
