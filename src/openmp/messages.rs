//! Failures, warnings and log lines. Each names the thread that it comes from.

use super::environment::{Debug, Source, is_debugging};
use crate::warp::Group;
use crate::{arch, mapping};
use core::ffi::{CStr, c_char, c_void};

unsafe extern "C" {
    /// NVIDIA's driver has this, and on AMD the runtime exports it.
    pub fn vprintf(format: *const c_char, arguments: *const c_void) -> i32;
}

/// Where a failure is.
#[derive(Clone, Copy)]
pub struct Place {
    pub file: *const c_char,
    pub line: u32,
    pub function: *const c_char,
}

/// # Safety
/// `format` takes these arguments, each in 64 bits.
#[inline(always)]
pub(super) unsafe fn print(format: &CStr, arguments: &[u64]) {
    // SAFETY: the caller vouches for the format, and both vendors pack such words alike.
    unsafe { vprintf(format.as_ptr(), arguments.as_ptr().cast()) };
}

/// Prints `format`, which takes the block, thread, warp and lane and then `rest`, each in 64 bits.
#[inline(always)]
unsafe fn print_line(format: &CStr, rest: [u64; 4]) {
    let ids = [
        mapping::team_rank(),
        mapping::thread_rank(),
        mapping::warp_id(),
        mapping::lane_id(),
    ];
    // SAFETY: the caller vouches for the format.
    unsafe { print(format, [ids.map(u64::from), rest].as_flattened()) };
}

pub(super) fn address(text: *const c_char) -> u64 {
    text.expose_provenance() as u64
}

/// # Safety
/// Both are C strings.
#[cold]
#[inline(never)]
unsafe fn log(label: *const c_char, text: *const c_char) {
    // SAFETY: the format takes two strings.
    unsafe {
        print_line(
            c"[block %llu, thread %llu, warp %llu, lane %llu] %s: %s\n",
            [address(label), address(text), 0, 0],
        )
    }
}

/// Ends the kernel, and says why.
///
/// # Safety
/// All strings are C strings.
#[inline(always)]
pub unsafe fn fail(text: *const c_char, place: Place) -> ! {
    // SAFETY: the caller vouches for the strings, and the call only seems to return.
    unsafe {
        fail_in_place(text, place);
        core::hint::unreachable_unchecked()
    }
}

/// [`fail`], for a caller that seems to carry on. AMD's back end would put off a call that never
/// returns until the other lanes are done, and they may be waiting for this one.
///
/// # Safety
/// All strings are C strings.
#[cold]
#[inline(never)]
#[cfg_attr(gpu, linkage = "weak")]
pub unsafe fn fail_in_place(text: *const c_char, place: Place) {
    if !arch::INDEPENDENT_LANES && arch::opaque_zero() != 0 {
        return;
    }
    // SAFETY: the format takes these strings and the line.
    unsafe {
        if Group::here().is_leader()
            && !arch::report_failure(text, place.file, place.line, place.function)
        {
            let rest = [
                address(place.file),
                place.line.into(),
                address(place.function),
                address(text),
            ];
            print_line(
                c"[block %llu, thread %llu, warp %llu, lane %llu] %s:%llu: %s: failed: %s\n",
                rest,
            );
        }
    }
    // No lane may trap before the leader has spoken.
    arch::reconverge();
    arch::trap()
}

/// Ends the kernel, because the runtime cannot go on.
#[inline(always)]
pub fn stop(reason: &CStr) -> ! {
    // SAFETY: these are C strings.
    unsafe {
        fail(
            reason.as_ptr(),
            Place {
                file: c"gridrt".as_ptr(),
                line: 0,
                function: c"OpenMP runtime".as_ptr(),
            },
        )
    }
}

/// Carries out `error at(execution)`.
///
/// # Safety
/// `message` is null or a C string.
#[inline(always)]
pub unsafe fn error_directive(source: Option<&Source>, is_fatal: bool, message: *const c_char) {
    let message = if message.is_null() {
        c"no message".as_ptr()
    } else {
        message
    };
    let file = source.map_or(c"".as_ptr(), |source| source.text);
    // SAFETY: all are C strings.
    unsafe {
        if is_fatal {
            fail(
                message,
                Place {
                    file,
                    line: 0,
                    function: c"error directive".as_ptr(),
                },
            );
        }
        log(c"warning".as_ptr(), message);
    }
}

/// Stops unless `holds`, if assertions are switched on.
#[inline(always)]
pub fn check(holds: impl FnOnce() -> bool, what: &CStr) {
    if is_debugging(Debug::ASSERTIONS) && !holds() {
        stop(what);
    }
}

#[inline(always)]
fn log_if(switch: Debug, label: &CStr, text: &CStr) {
    if is_debugging(switch) {
        // SAFETY: these are C strings.
        unsafe { log(label.as_ptr(), text.as_ptr()) }
    }
}

#[inline(always)]
pub(super) fn trace(event: &CStr) {
    log_if(Debug::TRACING, c"trace", event);
}

/// Points out something that is allowed, and often a mistake.
#[inline(always)]
pub(super) fn advise(advice: &CStr) {
    log_if(Debug::COMMON_ISSUES, c"note", advice);
}
