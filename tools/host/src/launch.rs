//! Checks a launch against its kernel and the device, and runs it.

use crate::{
    Arguments, Device, Error, Extent, Kernel, Result, Shape, argument::Packet, mailbox::Mail,
};
use gridrt_protocol::grid::workspace_bytes;
use std::time::Duration;

impl Device {
    /// Runs a kernel to its end, and prints what it has printed.
    ///
    /// The types see to it that no buffer is both written and passed a second time. A kernel that
    /// takes raw pointers answers for them in its own `unsafe` blocks.
    pub fn launch<P>(
        &self,
        kernel: impl FnOnce(&'static ()) -> Kernel<P>,
        shape: Shape,
        arguments: impl Arguments<P>,
    ) -> Result<()> {
        self.time(kernel, shape, arguments, 1).map(drop)
    }

    /// Runs a kernel `repeats` times, back to back, and gives the mean time of a launch.
    ///
    /// A GPU measures it with events. On the simulator it is only the time spent simulating.
    pub fn time<P>(
        &self,
        kernel: impl FnOnce(&'static ()) -> Kernel<P>,
        shape: Shape,
        arguments: impl Arguments<P>,
        repeats: u32,
    ) -> Result<Duration> {
        let kernel = kernel(&());
        let (shape, words) = self.pack(&kernel, shape, &arguments)?;
        // SAFETY: the arguments match the handle's type, and the handle matches the image.
        let total = unsafe { self.launch_raw(kernel.path, shape, &words, repeats) };
        Ok(total?.checked_div(repeats).unwrap_or_default())
    }

    /// How many teams of a kernel the device runs at once, which is the most that a kernel with a
    /// `Grid` can have. Of the arguments, only the lengths of shared arrays matter.
    pub fn resident_teams<P>(
        &self,
        kernel: impl FnOnce(&'static ()) -> Kernel<P>,
        team_size: impl Into<Extent>,
        arguments: &impl Arguments<P>,
    ) -> Result<u32> {
        let kernel = kernel(&());
        let (shape, _) = self.pack(&kernel, Shape::new(1, team_size), arguments)?;
        let kernel = self.fitting(kernel.path, shape)?;
        self.backend().resident_teams(kernel, shape)
    }

    /// Runs the kernel with the Rust path `path` `repeats` times, and gives the total time.
    ///
    /// # Safety
    ///
    /// `words` must hold a valid pair for each parameter, as a typed launch would pass them.
    pub unsafe fn launch_raw(
        &self,
        path: &str,
        shape: Shape,
        words: &[u64],
        repeats: u32,
    ) -> Result<Duration> {
        let kernel = self.fitting(path, shape)?;
        let mut words = words.to_vec();
        if kernel.cooperative {
            let (teams, most) = (
                shape.teams.count(),
                self.backend().resident_teams(kernel, shape)?,
            );
            if teams > most.into() {
                let reason = format!(
                    "a `Grid` needs all its {teams} teams to run at once, and this device runs \
                     {most}; launch at most `Device::resident_teams`"
                );
                return Err(does_not_fit(path, reason));
            }
            words.push(self.workspace_for(teams as u32)?);
        }
        let mut backend = self.backend();
        // SAFETY: the caller vouches for the words, and the shape is checked.
        let outcome = unsafe { backend.launch(kernel, shape, &words, repeats) };
        self.is_lost.set(outcome.is_err());
        let mail = Mail::collect(&mut **backend)?;
        mail.print(path);
        outcome.map_err(|error| mail.explain(error))
    }

    /// The shape with room for the arguments' shared arrays, and their words.
    fn pack<P>(
        &self,
        kernel: &Kernel<P>,
        mut shape: Shape,
        arguments: &impl Arguments<P>,
    ) -> Result<(Shape, Vec<u64>)> {
        let (path, signature) = (kernel.path, kernel.signature);
        let mut built = self.kernels.iter();
        if !built.any(|(built, _)| built.path == path && built.signature == signature) {
            return Err(Error::NoKernel(format!("{path}({signature})")));
        }
        let mut packet = Packet {
            device: self,
            words: Vec::new(),
            shared_bytes: shape.shared_bytes,
        };
        (arguments.pack(&mut packet)).map_err(|reason| does_not_fit(path, reason.to_owned()))?;
        shape.shared_bytes = packet.shared_bytes;
        Ok((shape, packet.words))
    }

    /// The kernel with this path, if the device can give it teams of this shape.
    fn fitting(&self, path: &str, shape: Shape) -> Result<&gridrt_image::Kernel> {
        if self.is_lost.get() {
            return Err(Error::Lost);
        }
        let found = self.kernels.iter().find(|(kernel, _)| kernel.path == path);
        let (kernel, known) = found.ok_or_else(|| Error::NoKernel(path.to_owned()))?;
        (shape.check(self.gpu().vendor(), kernel.max_team_size))
            .map_err(|reason| does_not_fit(path, reason))?;
        let limits = (known.get()).map_or_else(|| self.backend().limits(kernel), Ok)?;
        known.set(Some(limits));
        let (threads, left, wanted) = (limits.team_size, limits.shared_bytes, shape.shared_bytes);
        let reason = if shape.team_size.count() > threads.into() {
            format!("its registers allow {threads} threads a team on this GPU; use smaller teams")
        } else if wanted > left {
            format!("it asks for {wanted} bytes of shared memory, and a team has {left} left")
        } else {
            return Ok(kernel);
        };
        Err(does_not_fit(path, reason))
    }

    /// The address of a workspace that is ready for a grid of `teams`.
    fn workspace_for(&self, teams: u32) -> Result<u64> {
        if let Some((address, _)) = self.workspace.get().filter(|&(_, room)| teams <= room) {
            return Ok(address);
        }
        self.free_workspace()?;
        let zeros = vec![0; workspace_bytes(teams)];
        let address = self.backend().alloc(zeros.len())?;
        self.backend().write(address, &zeros)?;
        self.workspace.set(Some((address, teams)));
        Ok(address)
    }
}

fn does_not_fit(kernel: &str, reason: String) -> Error {
    let kernel = kernel.to_owned();
    Error::DoesNotFit { kernel, reason }
}
