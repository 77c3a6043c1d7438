//! Launches gridrt kernels on a GPU or on the simulator.
//!
//! `cargo gridrt run` builds a program's kernels into an image and starts the program, which opens
//! a [`Device`], fills [`Buffer`]s and launches the handles that `#[kernel]` makes.
//!
//! ```no_run
//! # use gridrt_host::{Device, Kernel, Shape};
//! # fn scale() -> Kernel<(&'static [f32], f32, *mut f32)> { Kernel::new("app::scale") }
//! // #[kernel] fn scale(input: &[f32], factor: f32, output: *mut f32) { .. }
//! let device = Device::open()?;
//! let input = device.upload(&[1.0, 2.0, 3.0])?;
//! let output = device.zeroed(3)?;
//! // SAFETY: each thread writes its own element of `output`.
//! unsafe { device.launch(scale, Shape::new(1, 3), (&input, 2.0, &output)) }?;
//! assert_eq!(output.read()?, [2.0, 4.0, 6.0]);
//! # Ok::<(), gridrt_host::Error>(())
//! ```

mod argument;
mod backend;
mod buffer;
mod device;
mod error;
mod placement;
mod shape;

pub use argument::{Argument, Arguments, Kernel};
pub use buffer::{Buffer, View};
pub use device::{Device, IMAGE_VARIABLE};
pub use error::{Error, Result};
pub use placement::{HARDWARE_VARIABLE, Placement, installed_gpu};
pub use shape::{Extent, Shape};
