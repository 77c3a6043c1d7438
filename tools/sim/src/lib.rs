//! A GPU simulator that finds hangs and races.

mod fault;
mod options;

pub use fault::{Fault, FaultKind};
pub use options::{BadVariable, Options};

/// A decoded module.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Program {
    /// The GPU that it was compiled for.
    pub gpu: gridrt_gpu::Gpu,
}

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// Teams in each dimension.
    pub grid: [u32; 3],
    /// Threads per team in each dimension.
    pub team: [u32; 3],
    /// Bytes of dynamic shared memory per team.
    pub dynamic_shared: u32,
}

/// What a launch executed. It prints as one line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// Instructions issued, each for any number of lanes of one warp.
    pub warp_instructions: u64,
    /// Instructions, counted once for each lane.
    pub lane_instructions: u64,
    /// Arrivals of a warp at a team barrier.
    pub barriers: u64,
    /// Atomic accesses, counted once for each lane.
    pub atomics: u64,
}

impl std::fmt::Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?}")
    }
}

/// A simulated GPU with one program loaded. Only its interface exists so far.
pub struct Device(());

fn pending<T>() -> Result<T, Fault> {
    Err(Fault::new(FaultKind::Unsupported, "no executor yet"))
}

impl Device {
    /// Loads a program.
    pub fn new(_program: Program, _options: Options) -> Self {
        Self(())
    }

    /// Its options, which may change between launches.
    pub fn options_mut(&mut self) -> &mut Options {
        unimplemented!()
    }

    /// Allocates global memory and returns its address.
    pub fn alloc(&mut self, _bytes: u64) -> Result<u64, Fault> {
        pending()
    }

    /// Frees what [`Self::alloc`] returned.
    pub fn free(&mut self, _address: u64) -> Result<(), Fault> {
        pending()
    }

    /// Copies bytes to the device.
    pub fn write(&mut self, _address: u64, _bytes: &[u8]) -> Result<(), Fault> {
        pending()
    }

    /// Copies bytes from the device. This also works after a fault.
    pub fn read(&self, _address: u64, _bytes: &mut [u8]) -> Result<(), Fault> {
        pending()
    }

    /// The address and size of a global variable.
    pub fn global(&self, _name: &str) -> Option<(u64, u64)> {
        None
    }

    /// Runs a kernel to its end. Each argument holds the bits of one scalar parameter.
    pub fn launch(&mut self, _kernel: &str, _shape: Launch, _args: &[u64]) -> Result<Counts, Fault> {
        pending()
    }

    /// Takes what kernels have printed.
    pub fn take_output(&mut self) -> Vec<u8> {
        Vec::new()
    }
}
