//! Finds an AMD GPU without setting it up.

use super::api::Api;
use std::ffi::CStr;

/// An AMD GPU in this machine.
pub struct Card {
    pub name: String,
    /// Such as `gfx90a`.
    pub architecture: String,
    pub processors: u32,
    /// The shared memory that a team can have.
    pub shared_bytes: u32,
}

impl Card {
    /// The first GPU that `HIP_VISIBLE_DEVICES` leaves, or why there is none.
    pub fn first() -> Result<Self, String> {
        let api = Api::get()?;
        // SAFETY: the properties are plain data of the size that the call fills.
        let properties = unsafe {
            (api.check((api.hipInit)(0)))
                .and_then(|()| api.output(|out| (api.hipGetDevicePropertiesR0600)(out, 0)))
        };
        let properties = properties.map_err(|error| format!("no usable AMD GPU: {error}"))?;
        let text = |bytes| {
            let text = CStr::from_bytes_until_nul(bytes).unwrap_or_default();
            text.to_string_lossy().into_owned()
        };
        let mut architecture = text(&properties.architecture);
        // Settings follow, as in `gfx90a:sramecc+:xnack-`. The code is built to suit any.
        architecture.truncate(architecture.find(':').unwrap_or(usize::MAX));
        Ok(Self {
            name: text(&properties.name),
            architecture,
            processors: properties.processors.unsigned_abs(),
            shared_bytes: properties.shared_bytes.try_into().unwrap_or(u32::MAX),
        })
    }
}
