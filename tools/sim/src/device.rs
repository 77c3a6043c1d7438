//! The host's view of a simulated GPU.

use crate::memory::{Memory, Owner, Region};
use crate::run::{self, Machine};
use crate::{Counts, Fault, FaultKind, Launch, Options, Program};

/// A simulated GPU with one program loaded.
pub struct Device {
    program: Program,
    options: Options,
    machine: Machine,
}

impl Device {
    /// Loads a program.
    pub fn new(program: Program, options: Options) -> Self {
        let variables = program.globals.iter().map(|variable| {
            let mut bytes = vec![0; variable.size as usize];
            bytes[..variable.initial.len()].copy_from_slice(&variable.initial);
            Region {
                bytes,
                ..Region::of(variable)
            }
        });
        let machine = Machine::new(&program, Memory::new(variables.collect()));
        Self {
            program,
            options,
            machine,
        }
    }

    /// The program that it runs.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Its options, which may change between launches.
    pub fn options_mut(&mut self) -> &mut Options {
        &mut self.options
    }

    /// Allocates zeroed global memory and returns its address.
    pub fn alloc(&mut self, bytes: u64) -> Result<u64, Fault> {
        let region = self.machine.memory.allocate(bytes, Owner::Host);
        let full = || {
            Fault::new(
                FaultKind::Address,
                format!("no room for {bytes} more bytes"),
            )
        };
        Ok(region.ok_or_else(full)?.address)
    }

    /// Frees what [`Self::alloc`] returned.
    pub fn free(&mut self, address: u64) -> Result<(), Fault> {
        self.machine.memory.free(address, &Owner::Host)
    }

    /// Copies bytes to the device.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        let size = bytes.len() as u64;
        let region = self.machine.memory.find_mut(address, size, "host write")?;
        let span = region.span(address, size);
        region.bytes[span].copy_from_slice(bytes);
        Ok(())
    }

    /// Copies bytes from the device. This also works after a fault.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Fault> {
        let size = bytes.len() as u64;
        let region = self.machine.memory.find(address, size, "host read")?;
        bytes.copy_from_slice(&region.bytes[region.span(address, size)]);
        Ok(())
    }

    /// The address and size of a global variable.
    pub fn global(&self, name: &str) -> Option<(u64, u64)> {
        let variable = self.program.globals.iter().find(|v| v.name == name)?;
        Some((variable.address, variable.size))
    }

    /// Runs a kernel to its end. Each argument holds the bits of one scalar parameter.
    pub fn launch(&mut self, kernel: &str, shape: Launch, args: &[u64]) -> Result<Counts, Fault> {
        let bad = |problem| Fault::new(FaultKind::BadLaunch, problem);
        let function = self.program.functions.iter().find(|f| f.name == kernel);
        let function = function.ok_or_else(|| bad(format!("there is no kernel `{kernel}`")))?;
        let (wanted, given) = (function.parameters.len(), args.len());
        if wanted != given {
            return Err(bad(format!(
                "`{kernel}` takes {wanted} arguments, not {given}"
            )));
        }
        shape.check(self.program.gpu)?;
        let (program, options, machine) = (&self.program, &self.options, &mut self.machine);
        run::launch(program, options, machine, function, shape, args).map_err(|mut fault| {
            let (gpu, seed) = (program.gpu, options.seed);
            fault.report += &format!("\n  on the simulated {gpu}; replay with --seed {seed}");
            fault
        })
    }

    /// Takes what kernels have printed.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.machine.output)
    }
}
