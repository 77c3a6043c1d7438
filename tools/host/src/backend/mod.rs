//! What a kind of device has to provide.

pub mod cuda;
pub mod hip;
pub mod simulator;

use crate::{Result, Shape};
use gridrt_image::Kernel;
use std::{
    ffi::{CString, c_void},
    ptr,
    time::Duration,
};

/// A driver cannot size a stack through the indirect calls of `core::fmt`, and assumes 1 KiB.
const STACK_BYTES: usize = 16 << 10;

/// What a team of one kernel can have on this device.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Threads, as far as the registers go.
    pub team_size: u32,
    /// Shared memory, beyond what the kernel declares.
    pub shared_bytes: u32,
}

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

    /// Replaces the mailbox: zeroed memory that the host can read after a trap. Gives its address.
    fn new_mailbox(&mut self, bytes: usize) -> Result<u64>;

    /// Lets `visit` read and change the mailbox, which is aligned for a `u64`.
    fn with_mailbox(&mut self, visit: &mut dyn FnMut(&mut [u8])) -> Result<()>;

    fn limits(&mut self, kernel: &Kernel) -> Result<Limits>;

    /// How many teams run at once. The shape is within the kernel's limits.
    fn resident_teams(&mut self, kernel: &Kernel, shape: Shape) -> Result<u32>;

    /// Runs a kernel `repeats` times, waits, and gives the total time.
    ///
    /// # Safety
    ///
    /// `words` must be valid arguments for the kernel, and the shape must be within its limits.
    unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        shape: Shape,
        words: &[u64],
        repeats: u32,
    ) -> Result<Duration>;
}

/// Arguments as both drivers take them: a pointer to each.
fn pointers_to(words: &[u64]) -> Vec<*mut c_void> {
    let pointer = |word: &u64| ptr::from_ref(word).cast_mut().cast();
    words.iter().map(pointer).collect()
}

fn from_milliseconds(elapsed: f32) -> Duration {
    Duration::from_secs_f64(f64::from(elapsed.max(0.0)) / 1e3)
}

fn c_name(symbol: &str) -> CString {
    CString::new(symbol).expect("symbols hold no NUL")
}
