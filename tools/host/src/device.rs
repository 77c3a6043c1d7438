//! A device with one image loaded.

use crate::{
    Arguments, Error, Kernel, Placement, Result, Shape,
    backend::{Backend, cuda::Cuda, simulator::Simulator},
};
use gridrt_gpu::Gpu;
use gridrt_image::Image;
use std::{
    cell::{RefCell, RefMut},
    env,
    path::Path,
    time::Duration,
};

/// The environment variable through which a program is told the path of its image.
pub const IMAGE_VARIABLE: &str = "GRIDRT_IMAGE";

/// The device's global that holds the address and size of the panic report.
const REPORT_GLOBAL: &str = "GRIDRT_PANIC_REPORT";

/// A GPU or the simulator, with one image loaded.
pub struct Device {
    gpu: Gpu,
    kernels: Vec<gridrt_image::Kernel>,
    simulated: bool,
    backend: RefCell<Box<dyn Backend>>,
}

impl Device {
    /// Loads the running program's kernels, and says on standard error where they will run.
    pub fn open() -> Result<Self> {
        let path = env::var_os(IMAGE_VARIABLE).ok_or(Error::NoImage)?;
        let image = Image::read(Path::new(&path))?;
        let placement = Placement::choose(image.gpu)?;
        eprintln!("{placement}");
        Self::load(image, placement)
    }

    /// Loads `image` at a placement that was chosen for its GPU.
    pub fn load(image: Image, placement: Placement) -> Result<Self> {
        let simulated = matches!(placement, Placement::Simulator { .. });
        let backend: Box<dyn Backend> = match placement {
            Placement::Hardware { .. } => Box::new(Cuda::load(&image)?),
            Placement::Simulator { options, .. } => {
                Box::new(Simulator::load(image.program, options)?)
            }
        };
        let device = Self {
            gpu: image.gpu,
            kernels: image.kernels,
            simulated,
            backend: RefCell::new(backend),
        };
        device.connect_report()?;
        Ok(device)
    }

    /// The architecture that the kernels were built for.
    pub fn gpu(&self) -> Gpu {
        self.gpu
    }

    /// Whether this is the simulator, for which a program may want a smaller problem.
    pub fn is_simulated(&self) -> bool {
        self.simulated
    }

    /// Gives every static of the image its initial value again.
    pub fn reset(&mut self) -> Result<()> {
        self.backend().reset()?;
        self.connect_report()
    }

    /// Runs a kernel to its end.
    ///
    /// # Safety
    ///
    /// The kernel must use its pointers within their buffers, write no buffer that it also gets as
    /// a shared reference, and find valid values in every [`View`](crate::View).
    pub unsafe fn launch<P>(
        &self,
        kernel: impl FnOnce() -> Kernel<P>,
        shape: Shape,
        arguments: impl Arguments<P>,
    ) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { self.time(kernel, shape, arguments, 1) }.map(drop)
    }

    /// Runs a kernel `repeats` times, back to back, and gives the mean time of a launch.
    ///
    /// A GPU measures it with events. On the simulator it is only the time spent simulating.
    ///
    /// # Safety
    ///
    /// As for [`Self::launch`].
    pub unsafe fn time<P>(
        &self,
        kernel: impl FnOnce() -> Kernel<P>,
        shape: Shape,
        arguments: impl Arguments<P>,
        repeats: u32,
    ) -> Result<Duration> {
        // SAFETY: the handle's type makes the words match, and the caller vouches for the rest.
        let total =
            unsafe { self.launch_raw(kernel().path, shape, &arguments.to_words(), repeats) };
        Ok(total?.checked_div(repeats).unwrap_or_default())
    }

    /// Runs the kernel with the Rust path `path` `repeats` times, and gives the total time.
    ///
    /// # Safety
    ///
    /// As for [`Self::launch`], and `words` must hold a valid pair for each parameter.
    pub unsafe fn launch_raw(
        &self,
        path: &str,
        shape: Shape,
        words: &[u64],
        repeats: u32,
    ) -> Result<Duration> {
        let kernel = self.kernels.iter().find(|kernel| kernel.path == path);
        let kernel = kernel.ok_or_else(|| Error::NoKernel(path.to_owned()))?;
        shape
            .check(self.gpu.vendor(), kernel.max_team_size)
            .map_err(|reason| Error::DoesNotFit {
                kernel: path.to_owned(),
                reason,
            })?;
        // SAFETY: the caller vouches for the words.
        let outcome = unsafe { self.backend().launch(kernel, shape, words, repeats) };
        outcome.map_err(|error| self.explain(error))
    }

    pub(crate) fn backend(&self) -> RefMut<'_, Box<dyn Backend>> {
        self.backend.borrow_mut()
    }

    fn connect_report(&self) -> Result<()> {
        let mut backend = self.backend();
        // An image in which nothing can panic may have lost the global.
        let Some(global) = backend.global(REPORT_GLOBAL)? else {
            return Ok(());
        };
        let buffer = [
            backend.report_address(),
            crate::backend::REPORT_BYTES as u64,
        ];
        backend.write(global, bytemuck::bytes_of(&buffer))
    }

    /// Replaces a trap with the panic behind it, if there is one.
    fn explain(&self, error: Error) -> Error {
        if matches!(&error, Error::Simulator(fault) if fault.kind != gridrt_sim::FaultKind::Trap) {
            return error;
        }
        let report = self.backend().report();
        let text = String::from_utf8_lossy(&report);
        match text.trim_end_matches('\0').split_once(":\n") {
            Some((place, message)) => Error::Panic {
                place: place.to_owned(),
                message: message.to_owned(),
            },
            None => error,
        }
    }
}
