//! Zeroed memory through which kernels print and report a panic. The host can still read it after
//! a trap. It is a [`Header`], followed by [`Slot`]s.

use bytemuck::{Pod, Zeroable};

/// The device's global that holds a [`Link`].
pub const GLOBAL: &str = "GRIDRT_MAILBOX";

/// The size of a panic's report. A longer one is cut off.
pub const REPORT_BYTES: usize = 4096;

/// The text that a slot holds.
pub const SLOT_TEXT_BYTES: usize = 56;

/// Where the mailbox is. `A` is an address: a pointer on the device, and a `u64` on the host.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Link<A> {
    /// The header.
    pub header: A,
    /// How many slots follow it.
    pub slots: u64,
}

/// The start of the mailbox.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    /// The place of a panic, `":\n"`, and its message.
    pub report: [u8; REPORT_BYTES],
    /// How many slots were asked for. It goes on counting when none is left.
    pub slots_taken: u64,
    /// How many prints found no room.
    pub dropped_prints: u64,
    /// Their total length.
    pub dropped_bytes: u64,
}

/// A piece of what one `print!` wrote.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Slot {
    /// In the first slot of a finished print, its whole length. Otherwise 0.
    pub length: u32,
    /// The slot in which the text goes on.
    pub next: u32,
    /// The piece.
    pub text: [u8; SLOT_TEXT_BYTES],
}
