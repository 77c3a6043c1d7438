//! Launches gridrt kernels on an NVIDIA or AMD GPU, or on the simulator.
//!
//! A program opens a [`Device`], fills [`Buffer`]s and launches the handles that `#[kernel]` makes.
//! Under `cargo run`, opening the device builds the kernels.
//!
//! ```no_run
//! # use gridrt_host::{Device, Kernel, Shape};
//! # fn scale(_: &()) -> Kernel<(&'static [f32], f32, &'static mut [f32])> { unreachable!() }
//! // #[kernel] fn scale(input: &[f32], factor: f32, output: PerThread<f32>) { .. }
//! let device = Device::open()?;
//! let input = device.upload(&[1.0, 2.0, 3.0])?;
//! let mut output = device.zeroed(3)?;
//! device.launch(scale, Shape::new(1, 3), (&input, 2.0, &mut output))?;
//! assert_eq!(output.read()?, [2.0, 4.0, 6.0]);
//! # Ok::<(), gridrt_host::Error>(())
//! ```

mod argument;
mod backend;
mod buffer;
mod device;
mod error;
mod launch;
mod mailbox;
mod placement;
mod program;
mod shape;

pub use argument::{Argument, Arguments, Kernel, SharedLen};
pub use buffer::{Buffer, View};
pub use device::Device;
pub use error::{Error, Result};
pub use placement::{HARDWARE_VARIABLE, Placement, installed_gpu};
pub use program::IMAGE_VARIABLE;
pub use shape::{Extent, Shape};
