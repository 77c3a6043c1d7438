//! What can go wrong between the host and a device.

use std::fmt;

/// The result of an operation on a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong between the host and a device.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Hardware was demanded, and none here can run the code.
    #[error("{0}; without --hardware the simulator runs the code")]
    NoHardware(String),
    /// The program was not started through `cargo gridrt`.
    #[error("this program's kernels are not built: start it with `cargo gridrt run`")]
    NoImage,
    /// The image cannot be read.
    #[error(transparent)]
    Image(#[from] gridrt_image::ReadError),
    /// The image lacks the kernel with this path.
    #[error("the image has no kernel `{0}`: build both halves with `cargo gridrt run`")]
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
    /// A thread panicked. On hardware, the process cannot use the GPU any more.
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
