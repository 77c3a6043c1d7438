//! The host's end of the memory through which kernels print and report a panic.

use crate::{Error, Result, backend::Backend};
use bytemuck::Zeroable;
use gridrt_protocol::mailbox::{GLOBAL, Header, Link, Slot};
use std::{iter, mem};

/// What a launch has left there.
#[derive(Default)]
pub struct Mail {
    printed: Vec<u8>,
    dropped_prints: u64,
    dropped_bytes: u64,
    report: String,
}

/// Gives the image an empty mailbox, with about `print_bytes` for what it prints.
pub fn connect(backend: &mut dyn Backend, print_bytes: u32) -> Result<()> {
    let slots = print_bytes as usize / size_of::<Slot>();
    let link = Link {
        header: backend.new_mailbox(size_of::<Header>() + slots * size_of::<Slot>())?,
        slots: slots as u64,
    };
    // An image that neither prints nor panics may have lost the global.
    match backend.global(GLOBAL)? {
        Some(global) => backend.write(global, bytemuck::bytes_of(&[link.header, link.slots])),
        None => Ok(()),
    }
}

impl Mail {
    /// Empties the mailbox.
    pub fn collect(backend: &mut dyn Backend) -> Result<Self> {
        let mut mail = Self::default();
        backend.with_mailbox(&mut |bytes| mail = Self::take(bytes))?;
        Ok(mail)
    }

    fn take(mailbox: &mut [u8]) -> Self {
        let (header, slots) = mailbox.split_at_mut(size_of::<Header>());
        let header = mem::replace(bytemuck::from_bytes_mut(header), Header::zeroed());
        let slots: &mut [Slot] = bytemuck::cast_slice_mut(slots);
        let used = header.slots_taken.min(slots.len() as u64) as usize;
        let slots = &mut slots[..used];
        let mut printed = Vec::new();
        for first in 0..used {
            // Chains only lead forwards, so even one that a wild write has changed ends.
            let next = |&at: &usize| Some(slots[at].next as usize).filter(|&n| n > at && n < used);
            let text = iter::successors(Some(first), next).flat_map(|at| slots[at].text);
            printed.extend(text.take(slots[first].length as usize));
        }
        slots.fill(Slot::zeroed());
        let report = header.report.split(|&byte| byte == 0).next();
        Self {
            printed,
            dropped_prints: header.dropped_prints,
            dropped_bytes: header.dropped_bytes,
            report: String::from_utf8_lossy(report.unwrap_or_default()).into_owned(),
        }
    }

    /// Prints what the kernel did, and says how much is missing.
    pub fn print(&self, kernel: &str) {
        if !self.printed.is_empty() {
            print!("{}", String::from_utf8_lossy(&self.printed));
        }
        if self.dropped_prints != 0 {
            eprintln!(
                "warning: `{kernel}` overflowed the print buffer: {} prints of {} bytes in all \
                 were dropped. `Device::set_print_capacity` makes more room",
                self.dropped_prints, self.dropped_bytes
            );
        }
    }

    /// Replaces a trap with the panic behind it, if there is one.
    pub fn explain(&self, error: Error) -> Error {
        if matches!(&error, Error::Simulator(fault) if fault.kind != gridrt_sim::FaultKind::Trap) {
            return error;
        }
        match self.report.split_once(":\n") {
            Some((place, message)) => Error::Panic {
                place: place.to_owned(),
                message: message.to_owned(),
            },
            None => error,
        }
    }
}
