//! The simulator as a device.

use super::{Backend, Limits};
use crate::{Result, Shape};
use gridrt_image::Kernel;
use gridrt_sim::{Device, Launch, Options, Program};
use std::time::{Duration, Instant};

pub struct Simulator {
    program: Program,
    options: Options,
    device: Device,
    /// The address and size of the mailbox.
    mailbox: Option<(u64, usize)>,
}

impl Simulator {
    pub fn load(program: Program, options: Options) -> Self {
        Self {
            device: Device::new(program.clone(), options.clone()),
            program,
            options,
            mailbox: None,
        }
    }
}

impl Backend for Simulator {
    fn alloc(&mut self, bytes: usize) -> Result<u64> {
        Ok(self.device.alloc(bytes as u64)?)
    }

    fn free(&mut self, address: u64) -> Result<()> {
        Ok(self.device.free(address)?)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        Ok(self.device.write(address, bytes)?)
    }

    fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<()> {
        Ok(self.device.read(address, bytes)?)
    }

    fn global(&mut self, name: &str) -> Result<Option<u64>> {
        Ok(self.device.global(name).map(|(address, _)| address))
    }

    fn reset(&mut self) -> Result<()> {
        self.device = Device::new(self.program.clone(), self.options.clone());
        self.mailbox = None;
        Ok(())
    }

    fn new_mailbox(&mut self, bytes: usize) -> Result<u64> {
        let address = self.alloc(bytes)?;
        if let Some((old, _)) = self.mailbox.replace((address, bytes)) {
            self.free(old)?;
        }
        Ok(address)
    }

    fn with_mailbox(&mut self, visit: &mut dyn FnMut(&mut [u8])) -> Result<()> {
        let (address, size) = self.mailbox.expect("the device has made one");
        let mut words = vec![0u64; size.div_ceil(8)];
        let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..size];
        self.read(address, bytes)?;
        visit(bytes);
        self.write(address, bytes)
    }

    fn limits(&mut self, _: &Kernel) -> Result<Limits> {
        let gpu = self.program.gpu;
        Ok(Limits {
            team_size: u32::MAX,
            shared_bytes: Launch::max_shared_bytes(gpu),
        })
    }

    fn resident_teams(&mut self, _: &Kernel, _: Shape) -> Result<u32> {
        Ok(self.options.resident_teams.max(1))
    }

    unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        shape: Shape,
        words: &[u64],
        repeats: u32,
    ) -> Result<Duration> {
        let launch = Launch {
            grid: shape.teams.0,
            team: shape.team_size.0,
            dynamic_shared: shape.shared_bytes,
        };
        let start = Instant::now();
        for _ in 0..repeats {
            let outcome = self.device.launch(&kernel.symbol, launch, words);
            print!("{}", String::from_utf8_lossy(&self.device.take_output()));
            let counts = outcome?;
            if self.options.show_counts {
                let (teams, team_size) = (shape.teams, shape.team_size);
                eprintln!("{}, {teams} teams of {team_size}: {counts}", kernel.path);
            }
        }
        Ok(start.elapsed())
    }
}
