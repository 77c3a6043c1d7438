//! The panic handler: one thread tells the host what happened, then the kernel traps.

use super::mailbox;
use crate::{
    arch, mapping,
    sync::{
        Atomic, fence,
        scope::{Device, System},
    },
};
use core::{
    fmt::{self, Write},
    panic::PanicInfo,
    sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst},
};
use gridrt_protocol::mailbox::REPORT_BYTES;

/// The part of the mailbox's report that is still unwritten.
struct ReportBuffer {
    start: *mut u8,
    capacity: usize,
}

static CLAIMED: Atomic<u32, Device> = Atomic::new(0);
static REPORTED: Atomic<u32, Device> = Atomic::new(0);

impl Write for ReportBuffer {
    /// Appends what fits.
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes().take(self.capacity) {
            // SAFETY: `capacity` bytes are left at `start`, and only this thread writes them.
            unsafe { self.start.write_volatile(byte) };
            self.start = self.start.wrapping_add(1);
            self.capacity = self.capacity.wrapping_sub(1);
        }
        Ok(())
    }
}

fn report(info: &PanicInfo<'_>) -> fmt::Result {
    let header = mailbox::link().ok_or(fmt::Error)?.header;
    let mut buffer = ReportBuffer {
        // SAFETY: the header is allocated.
        start: unsafe { &raw mut (*header).report }.cast(),
        capacity: REPORT_BYTES,
    };
    let (team, thread) = (mapping::team_rank(), mapping::thread_rank());
    let (warp, lane) = (mapping::warp_id(), mapping::lane_id());
    write!(
        buffer,
        "team {team}, thread {thread} (warp {warp}, lane {lane}) panicked"
    )?;
    if let Some(location) = info.location() {
        write!(buffer, " at {location}")?;
    }
    write!(buffer, ":\n{}", info.message())
}

/// How often a thread looks for the report before it traps without one. The wait must end: the
/// reporting thread itself comes to it if its message panics in turn.
const PATIENCE: u32 = 1 << 20;

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    if CLAIMED.swap(1, Relaxed) == 0 {
        // A message whose formatting fails is reported as far as it got.
        let _ = report(info);
        // UNTESTED(Acquire, Release): the simulated host sees all writes at a trap.
        fence::<System>(SeqCst);
        // UNTESTED(Release): as above.
        REPORTED.store(1, Release);
    }
    // Lanes in lockstep must not start to wait before the reporting lane has finished.
    arch::reconverge();
    // Not a range: LLVM 22 cannot encode for gfx1100 the add-with-carry that it makes of that loop.
    let mut looks_left = PATIENCE;
    // UNTESTED(Acquire): it only keeps the trap behind the report.
    while looks_left != 0 && REPORTED.load(Acquire) == 0 {
        looks_left -= 1;
        arch::pause();
    }
    arch::trap()
}
