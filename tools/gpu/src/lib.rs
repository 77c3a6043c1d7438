//! The GPUs that gridrt supports.

use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// A maker of GPUs. Each has one LLVM target.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub enum Vendor {
    /// NVIDIA, through PTX.
    Nvidia,
    /// AMD, through HSA code objects.
    Amd,
}

impl Vendor {
    /// Every vendor.
    pub const ALL: [Self; 2] = [Self::Nvidia, Self::Amd];

    /// The target triple, as both rustc and clang spell it.
    pub const fn triple(self) -> &'static str {
        match self {
            Self::Nvidia => "nvptx64-nvidia-cuda",
            Self::Amd => "amdgcn-amd-amdhsa",
        }
    }

    /// The vendor whose target this is.
    pub fn from_triple(triple: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|v| v.triple() == triple)
    }
}

/// A GPU architecture, such as `sm_90` or `gfx90a`.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(into = "String", try_from = "String")]
pub struct Gpu {
    #[serde(skip)]
    name: &'static str,
    vendor: Vendor,
    warp_size: u32,
}

const fn nvidia(name: &'static str) -> Gpu {
    Gpu {
        name,
        vendor: Vendor::Nvidia,
        warp_size: 32,
    }
}

const fn amd(name: &'static str, warp_size: u32) -> Gpu {
    Gpu {
        name,
        vendor: Vendor::Amd,
        warp_size,
    }
}

impl Gpu {
    /// Every supported GPU, oldest first within a vendor.
    pub const ALL: &[Self] = &[
        nvidia("sm_70"),
        nvidia("sm_72"),
        nvidia("sm_75"),
        nvidia("sm_80"),
        nvidia("sm_86"),
        nvidia("sm_87"),
        nvidia("sm_88"),
        nvidia("sm_89"),
        nvidia("sm_90"),
        nvidia("sm_100"),
        nvidia("sm_103"),
        nvidia("sm_110"),
        nvidia("sm_120"),
        nvidia("sm_121"),
        amd("gfx90a", 64),
        amd("gfx942", 64),
        amd("gfx1100", 32),
        amd("gfx1201", 32),
    ];

    /// The name that LLVM and clang use.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// Who makes it.
    pub const fn vendor(self) -> Vendor {
        self.vendor
    }

    /// Lanes per warp.
    pub const fn warp_size(self) -> u32 {
        self.warp_size
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// A name that is not in [`Gpu::ALL`].
#[derive(Debug, thiserror::Error)]
#[error("unknown GPU `{0}`; choose one of {names}", names = Gpu::ALL.iter().map(|gpu| gpu.name).collect::<Vec<_>>().join(", "))]
pub struct UnknownGpu(String);

impl FromStr for Gpu {
    type Err = UnknownGpu;

    fn from_str(name: &str) -> Result<Self, UnknownGpu> {
        let found = Self::ALL.iter().find(|gpu| gpu.name == name);
        found.copied().ok_or_else(|| UnknownGpu(name.to_owned()))
    }
}

impl TryFrom<String> for Gpu {
    type Error = UnknownGpu;

    fn try_from(name: String) -> Result<Self, UnknownGpu> {
        name.parse()
    }
}

impl From<Gpu> for String {
    fn from(gpu: Gpu) -> Self {
        gpu.name.to_owned()
    }
}
