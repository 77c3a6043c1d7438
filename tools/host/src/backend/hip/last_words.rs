//! ROCm may answer a kernel's trap by aborting the process. A panic's report is printed even then.

use gridrt_protocol::mailbox::Header;
use signal_hook_registry::SigId;
use std::io;

/// While this lives, an abort first prints the mailbox's report, if there is one.
pub struct LastWords(SigId);

impl LastWords {
    /// # Safety
    ///
    /// The header outlives the result.
    pub unsafe fn of(header: *const Header) -> io::Result<Self> {
        let address = header.expose_provenance();
        let print = move || {
            // SAFETY: the header is live. Reading it and `write` are safe in a signal handler.
            unsafe {
                let report = &(*std::ptr::with_exposed_provenance::<Header>(address)).report;
                let length = report.iter().take_while(|&&byte| byte != 0).count();
                if length != 0 {
                    libc::write(libc::STDERR_FILENO, report.as_ptr().cast(), length);
                    libc::write(libc::STDERR_FILENO, c"\n".as_ptr().cast(), 1);
                }
            }
        };
        // SAFETY: as above. `abort` ends the process once its handlers have returned.
        unsafe { signal_hook_registry::register(libc::SIGABRT, print) }.map(Self)
    }
}

impl Drop for LastWords {
    fn drop(&mut self) {
        signal_hook_registry::unregister(self.0);
    }
}
