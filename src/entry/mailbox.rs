//! The device's end of the memory through which kernels print and report a panic.

use crate::sync::{Atomic, Ordering::Relaxed, scope::Device};
use core::fmt::{self, Write};
use core::ptr::null_mut;
use gridrt_protocol::mailbox::{Header, Link, SLOT_TEXT_BYTES, Slot};

/// The host sets this before a launch. Left as it is, kernels print nothing, and trap in silence.
#[unsafe(no_mangle)]
static mut GRIDRT_MAILBOX: Link<*mut Header> = Link {
    header: null_mut(),
    slots: 0,
};

pub fn link() -> Option<Link<*mut Header>> {
    // SAFETY: only the host writes it, between launches.
    let link = unsafe { (&raw const GRIDRT_MAILBOX).read_volatile() };
    (!link.header.is_null()).then_some(link)
}

/// Sends the text whole, or counts it as dropped. It is formatted once, and waits for no thread.
pub fn print(text: fmt::Arguments<'_>) {
    let Some(link) = link() else { return };
    let mut message = Message {
        link,
        first: null_mut(),
        last: null_mut(),
        length: 0,
        is_dropped: false,
    };
    // A message whose formatting fails is sent as far as it got.
    let _ = message.write_fmt(text);
    // SAFETY: the header is allocated, and the slot is this thread's.
    unsafe {
        if message.is_dropped {
            add(&raw mut (*link.header).dropped_prints, 1);
            add(&raw mut (*link.header).dropped_bytes, message.length as u64);
        } else if !message.first.is_null() {
            (*message.first).length = message.length as u32;
        }
    }
}

/// # Safety
/// `counter` is one of the header's.
unsafe fn add(counter: *mut u64, amount: u64) -> u64 {
    // SAFETY: during a launch, all access to the counters is atomic.
    unsafe { Atomic::<u64, Device>::from_ptr(counter) }.fetch_add(amount, Relaxed)
}

/// A chain of slots that one thread is filling.
struct Message {
    link: Link<*mut Header>,
    first: *mut Slot,
    last: *mut Slot,
    length: usize,
    is_dropped: bool,
}

impl Message {
    fn take_slot(&mut self) {
        // SAFETY: the header is allocated.
        let index = unsafe { add(&raw mut (*self.link.header).slots_taken, 1) };
        if index >= self.link.slots {
            self.is_dropped = true;
            return;
        }
        // SAFETY: the index is in range, and the counter gives it to no other thread.
        unsafe {
            let slot = self.link.header.add(1).cast::<Slot>().add(index as usize);
            match self.last.as_mut() {
                Some(last) => last.next = index as u32,
                None => self.first = slot,
            }
            self.last = slot;
        }
    }
}

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            let place = self.length % SLOT_TEXT_BYTES;
            if place == 0 && !self.is_dropped {
                self.take_slot();
            }
            if !self.is_dropped {
                // SAFETY: a message that is not dropped has a slot of its own.
                unsafe { (*self.last).text[place] = byte };
            }
            self.length += 1;
        }
        Ok(())
    }
}
