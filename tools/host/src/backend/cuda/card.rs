//! Finds an NVIDIA GPU without setting it up.

use super::describe;
use cudarc::driver::{
    DriverError, result,
    sys::{self, CUdevice_attribute::*},
};
use gridrt_gpu::Gpu;

/// An NVIDIA GPU in this machine.
pub struct Card {
    pub name: String,
    /// The compute capability, as in `sm_90`.
    pub architecture: u32,
}

impl Card {
    /// The first GPU that `CUDA_VISIBLE_DEVICES` leaves, or why there is none.
    pub fn first() -> Result<Self, String> {
        // SAFETY: it loads the driver's library, whose initialisers have no precondition.
        if !unsafe { sys::is_culib_present() } {
            return Err("no NVIDIA driver found: libcuda.so.1 is not on the library path".into());
        }
        Self::query().map_err(|error| format!("no usable NVIDIA GPU: {}", describe(error)))
    }

    fn query() -> Result<Self, DriverError> {
        result::init()?;
        let device = result::device::get(0)?;
        // SAFETY: the driver has just given out the handle.
        let attribute = |which| unsafe { result::device::get_attribute(device, which) };
        let major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok(Self {
            name: result::device::get_name(device)?,
            architecture: (major * 10 + minor).unsigned_abs(),
        })
    }

    /// Whether the driver can compile PTX for `gpu` for this card: it can for any older one.
    pub fn runs(&self, gpu: Gpu) -> bool {
        let number = gpu.name().strip_prefix("sm_").map(str::parse::<u32>);
        matches!(number, Some(Ok(number)) if number <= self.architecture)
    }
}
