//! The simulator as a device.

use super::{Backend, REPORT_BYTES};
use crate::{Result, Shape};
use gridrt_image::Kernel;
use gridrt_sim::{Device, Launch, Options, Program};
use std::time::{Duration, Instant};

pub struct Simulator {
    program: Program,
    options: Options,
    device: Device,
    report: u64,
}

impl Simulator {
    pub fn load(program: Program, options: Options) -> Result<Self> {
        let (device, report) = start(&program, &options)?;
        Ok(Self {
            program,
            options,
            device,
            report,
        })
    }
}

/// A fresh device, and the address of its panic report.
fn start(program: &Program, options: &Options) -> Result<(Device, u64)> {
    let mut device = Device::new(program.clone(), options.clone());
    let report = device.alloc(REPORT_BYTES as u64)?;
    device.write(report, &[0; REPORT_BYTES])?;
    Ok((device, report))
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
        (self.device, self.report) = start(&self.program, &self.options)?;
        Ok(())
    }

    fn report_address(&self) -> u64 {
        self.report
    }

    fn report(&self) -> Vec<u8> {
        let mut report = vec![0; REPORT_BYTES];
        let read = self.device.read(self.report, &mut report);
        read.expect("the report is never freed");
        report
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
