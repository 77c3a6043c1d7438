//! What a kind of device has to provide.

pub mod cuda;
pub mod simulator;

use crate::{Result, Shape};
use gridrt_image::Kernel;
use std::time::Duration;

/// The size of the panic report. A longer one is cut off.
pub const REPORT_BYTES: usize = 4096;

/// A device with one image loaded. Addresses are the device's.
pub trait Backend {
    fn alloc(&mut self, bytes: usize) -> Result<u64>;

    fn free(&mut self, address: u64) -> Result<()>;

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()>;

    fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<()>;

    /// The address of an unmangled global, if the image has it.
    fn global(&mut self, name: &str) -> Result<Option<u64>>;

    /// Restores the image's statics. No buffer is alive.
    fn reset(&mut self) -> Result<()>;

    /// The address of [`REPORT_BYTES`] of zeroed memory that outlive a trap.
    fn report_address(&self) -> u64;

    /// What that memory holds.
    fn report(&self) -> Vec<u8>;

    /// Runs a kernel `repeats` times, waits, and gives the total time.
    ///
    /// # Safety
    ///
    /// `words` must be valid arguments for the kernel.
    unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        shape: Shape,
        words: &[u64],
        repeats: u32,
    ) -> Result<Duration>;
}
