//! What can go wrong between the host and a device.

use std::{fmt, path::PathBuf};

/// The result of an operation on a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong between the host and a device.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Hardware was demanded, and none here can run the code.
    #[error("{0}; without --hardware the simulator runs the code")]
    NoHardware(String),
    /// Cargo did not start the program, and it has no image.
    #[error(
        "this program has no kernels: start it with `cargo run`, or put the image that \
         `cargo gridrt build` writes at {}", .0.display()
    )]
    NoImage(PathBuf),
    /// `cargo gridrt` has failed to build the image.
    #[error(
        "`cargo gridrt` did not build this program's kernels ({0}). \
         If cargo has no such command, install the package cargo-gridrt"
    )]
    Build(String),
    /// The image cannot be read.
    #[error(transparent)]
    Image(#[from] gridrt_image::ReadError),
    /// The image lacks a kernel with this path and these parameters.
    #[error("the image has no kernel `{0}`: build it again from the program's source")]
    NoKernel(String),
    /// An environment variable makes no sense.
    #[error(transparent)]
    Variable(#[from] gridrt_sim::BadVariable),
    /// The launch exceeds a limit of the kernel or of the GPU.
    #[error("the launch of `{kernel}` does not fit: {reason}")]
    DoesNotFit {
        /// The kernel's path.
        kernel: String,
        /// The limit, and what to do about it.
        reason: String,
    },
    /// The data and the buffer differ in length.
    #[error("cannot write {data} elements to a buffer of {buffer}")]
    Length {
        /// Elements in the data.
        data: usize,
        /// Elements in the buffer.
        buffer: usize,
    },
    /// An earlier launch has failed, and may have left the kernels' statics in any state.
    #[error("an earlier launch on this device has failed")]
    Lost,
    /// A thread panicked. The device launches nothing more.
    #[error("{place}:\n{message}")]
    Panic {
        /// The team, thread, file and line.
        place: String,
        /// What the thread said.
        message: String,
    },
    /// The simulator found a fault.
    #[error(transparent)]
    Simulator(#[from] gridrt_sim::Fault),
    /// The GPU or its driver reported a failure.
    #[error("{0}")]
    Driver(String),
}

/// The same as `Display`, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
