//! A device with one image loaded.

use crate::{
    Placement, Result,
    backend::{Backend, Limits, cuda::Cuda, hip::Hip, simulator::Simulator},
    mailbox, program,
};
use gridrt_gpu::{Gpu, Vendor};
use gridrt_image::Image;
use std::cell::{Cell, RefCell, RefMut};

/// The room for what one launch prints, until the program asks for more.
const PRINT_BYTES: u32 = 1 << 20;

/// A GPU or the simulator, with one image loaded.
pub struct Device {
    gpu: Gpu,
    /// Each with its limits, once it has been used.
    pub(crate) kernels: Vec<(gridrt_image::Kernel, Cell<Option<Limits>>)>,
    simulated: bool,
    backend: RefCell<Box<dyn Backend>>,
    print_bytes: Cell<u32>,
    /// The workspace of cooperative launches, and the number of teams that it serves.
    pub(crate) workspace: Cell<Option<(u64, u32)>>,
    pub(crate) is_lost: Cell<bool>,
}

impl Device {
    /// Loads the running program's kernels, and says on standard error where they will run.
    ///
    /// In a program that cargo has started, this first has `cargo gridrt` build them.
    pub fn open() -> Result<Self> {
        let image = Image::read(&program::image()?)?;
        let placement = Placement::choose(image.gpu)?;
        eprintln!("{placement}");
        Self::load(image, placement)
    }

    /// Loads `image` at a placement that was chosen for its GPU.
    pub fn load(image: Image, placement: Placement) -> Result<Self> {
        let simulated = matches!(placement, Placement::Simulator { .. });
        let mut backend: Box<dyn Backend> = match (placement, image.gpu.vendor()) {
            (Placement::Hardware { .. }, Vendor::Nvidia) => Box::new(Cuda::load(&image)?),
            (Placement::Hardware { .. }, Vendor::Amd) => Box::new(Hip::load(&image)?),
            (Placement::Simulator { options, .. }, _) => {
                Box::new(Simulator::load(image.program, options))
            }
        };
        mailbox::connect(&mut *backend, PRINT_BYTES)?;
        let kernels = image.kernels.into_iter();
        Ok(Self {
            gpu: image.gpu,
            kernels: kernels.map(|kernel| (kernel, Cell::default())).collect(),
            simulated,
            backend: RefCell::new(backend),
            print_bytes: Cell::new(PRINT_BYTES),
            workspace: Cell::default(),
            is_lost: Cell::default(),
        })
    }

    /// The architecture that the kernels were built for.
    pub fn gpu(&self) -> Gpu {
        self.gpu
    }

    /// Whether this is the simulator, for which a program may want a smaller problem.
    pub fn is_simulated(&self) -> bool {
        self.simulated
    }

    /// Sets the room for what one launch prints, which starts as 1 MiB. A print takes 64 bytes of
    /// it for every 56 of text, or part of that.
    pub fn set_print_capacity(&self, bytes: u32) -> Result<()> {
        mailbox::connect(&mut **self.backend(), bytes)?;
        self.print_bytes.set(bytes);
        Ok(())
    }

    /// Gives every static of the image its initial value again, and empties the heap. The simulator
    /// thus recovers from a failed launch; a GPU does not.
    pub fn reset(&mut self) -> Result<()> {
        self.free_workspace()?;
        self.backend().reset()?;
        for (_, limits) in &self.kernels {
            limits.set(None);
        }
        self.is_lost.set(false);
        self.set_print_capacity(self.print_bytes.get())
    }

    pub(crate) fn free_workspace(&self) -> Result<()> {
        let workspace = self.workspace.take();
        workspace.map_or(Ok(()), |(address, _)| self.backend().free(address))
    }

    pub(crate) fn backend(&self) -> RefMut<'_, Box<dyn Backend>> {
        self.backend.borrow_mut()
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // This fails only on a device that a launch has already reported as lost.
        let _ = self.free_workspace();
    }
}
