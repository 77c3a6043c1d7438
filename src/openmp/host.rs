//! Requests to the host library, which serves them from a thread of its own if the image has the
//! symbol below. Only images that print on AMD, or call the host, keep it.
//!
//! Host and device pass one 64-byte packet back and forth. The device has it while its outbox
//! equals its inbox, and hands it over by flipping the outbox. One thread at a time uses one port.

use crate::arch;
use crate::sync::{Lock, Ordering, fence, scope::System};
use core::cell::UnsafeCell;
use core::ffi::{CStr, c_char, c_void};

const FLUSH: u32 = (b'c' as u32) << 24 | 19;
const PRINT_PACKED: u32 = (b'c' as u32) << 24 | 24;
const CALL: u32 = (b'o' as u32) << 24;
/// Stands for `stdout` where the host expects a stream.
const STANDARD_OUTPUT: u64 = 2;
const PACKET_BYTES: usize = 64;

#[repr(C)]
struct Header {
    lanes: u64,
    request: u32,
}

/// The host fills this in when it loads the image.
#[repr(C)]
struct Port {
    _port_count: u32,
    inbox: *const u32,
    outbox: *mut u32,
    header: *mut Header,
    packet: *mut u64,
    _locks: [u32; 128],
}

static_assertions::const_assert_eq!(size_of::<Port>(), 552);

#[repr(transparent)]
struct Client(UnsafeCell<Port>);

// SAFETY: kernels only read it, and take turns with what it points to.
unsafe impl Sync for Client {}

#[unsafe(export_name = "__llvm_rpc_client")]
// SAFETY: all zeroes is a valid `Port`.
static CLIENT: Client = Client(UnsafeCell::new(unsafe { core::mem::zeroed() }));

#[allow(
    unsafe_op_in_unsafe_fn,
    reason = "the host's pointers are valid while the image is loaded"
)]
impl Port {
    /// Makes one request, whose packets `talk` exchanges.
    #[inline(always)]
    unsafe fn request<T: Default>(request: u32, talk: impl Fn(&Self) -> T) -> T {
        static TURN: Lock = Lock::new();
        super::kernel::keep_generic();
        let port = &*CLIENT.0.get();
        TURN.with(|| {
            port.begin(request);
            talk(port)
        })
    }

    #[inline]
    unsafe fn begin(&self, request: u32) {
        self.wait();
        self.header.write_volatile(Header { lanes: 1, request });
    }

    #[inline]
    unsafe fn wait(&self) {
        while self.inbox.read_volatile() != self.outbox.read_volatile() {
            arch::pause_for(8);
        }
        // UNTESTED(Acquire): the simulator has no host to answer.
        fence::<System>(Ordering::Acquire);
    }

    /// The first two words of the host's next packet.
    #[inline]
    unsafe fn receive(&self) -> [u64; 2] {
        self.wait();
        [
            self.packet.read_volatile(),
            self.packet.add(1).read_volatile(),
        ]
    }

    /// Sends a word and then `length` bytes, in as many packets as they take.
    #[inline]
    unsafe fn send(&self, word: u64, bytes: *const u8, length: usize) {
        let (mut offset, mut sent) = (size_of::<u64>(), 0);
        self.wait();
        self.packet.write_volatile(word);
        loop {
            while offset < PACKET_BYTES && sent < length {
                self.packet
                    .cast::<u8>()
                    .add(offset)
                    .write_volatile(bytes.add(sent).read());
                (offset, sent) = (offset + 1, sent + 1);
            }
            // UNTESTED(Release): the simulator has no host to answer.
            fence::<System>(Ordering::Release);
            self.outbox.write_volatile(self.outbox.read_volatile() ^ 1);
            if sent == length {
                return;
            }
            self.wait();
            offset = 0;
        }
    }

    #[inline]
    unsafe fn send_block(&self, bytes: *const u8, length: usize) {
        self.send(length as u64, bytes, length);
    }

    #[inline]
    unsafe fn send_string(&self, text: *const c_char) {
        self.send_block(text.cast(), CStr::from_ptr(text).count_bytes() + 1);
    }
}

/// Has the host format and print. Its arguments follow each other at multiples of four bytes.
///
/// # Safety
/// The arguments suit the format.
#[inline(always)]
#[allow(dead_code, reason = "NVIDIA's driver does its own printing")]
pub unsafe fn print(format: *const c_char, arguments: *const c_void) -> i32 {
    // SAFETY: the host asks only for the bytes and strings that the format names.
    unsafe {
        Port::request(PRINT_PACKED, |port| {
            port.send_string(format);
            port.send_block(arguments.cast(), port.receive()[0] as usize);
            let printed = loop {
                match port.receive() {
                    [printed, 0] => break printed as i32,
                    [_, string] => {
                        port.send_string(core::ptr::with_exposed_provenance(string as usize))
                    }
                }
            };
            // The host library answers a trap with `abort`, which drops what `stdout` has buffered.
            port.begin(FLUSH);
            port.send(STANDARD_OUTPUT, core::ptr::null(), 0);
            port.wait();
            printed
        })
    }
}

/// Calls a host function with a copy of `size` bytes, and returns its result.
///
/// # Safety
/// `function` is the host address of a `u64 fn(*mut u8)`, and `data` has that many bytes.
#[inline]
pub unsafe fn call(function: *const c_void, data: *const u8, size: usize) -> u64 {
    // SAFETY: the caller vouches for both pointers.
    unsafe {
        Port::request(CALL, |port| {
            port.send_block(data, size);
            port.send(function.addr() as u64, data, 0);
            port.receive()[0]
        })
    }
}
