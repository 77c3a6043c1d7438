//! The affinity format, and the text that it gives for a thread.

use super::{messages, region};
use core::cell::UnsafeCell;
use core::ffi::{CStr, c_char};

const DEFAULT_FORMAT: &CStr = c"team %t of %T, thread %n of %N, level %L";
const MAX_TEXT: usize = 512;

struct Format(UnsafeCell<Option<[u8; MAX_TEXT]>>);

// SAFETY: OpenMP leaves a change that races with a use unspecified.
unsafe impl Sync for Format {}

static FORMAT: Format = Format(UnsafeCell::new(None));

/// A C buffer that keeps what fits, and counts all.
pub struct Text {
    buffer: *mut c_char,
    size: usize,
    length: usize,
}

impl Text {
    /// # Safety
    /// `buffer` is null, or has `size` bytes for as long as this is used.
    pub unsafe fn new(buffer: *mut c_char, size: usize) -> Self {
        Self {
            buffer,
            size: if buffer.is_null() { 0 } else { size },
            length: 0,
        }
    }

    fn extend(&mut self, bytes: impl IntoIterator<Item = u8>) {
        for byte in bytes {
            if self.length < self.size {
                // SAFETY: the index is in range.
                unsafe { self.buffer.add(self.length).write(byte as c_char) };
            }
            self.length += 1;
        }
    }

    /// Ends the string, and returns the length that it would have had with room for all.
    fn finish(self) -> usize {
        if let Some(last) = self.size.checked_sub(1) {
            // SAFETY: the index is in range.
            unsafe { self.buffer.add(self.length.min(last)).write(0) };
        }
        self.length
    }

    /// Holds `text` as it is.
    pub fn copy(mut self, text: &[u8]) -> usize {
        self.extend(text.iter().copied());
        self.finish()
    }

    /// Holds `format`, or the stored one if that is empty, with its fields filled in.
    #[inline(never)]
    pub fn expand(mut self, format: &[u8]) -> usize {
        let mut rest = if format.is_empty() {
            stored_format()
        } else {
            format
        };
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' || take(&mut rest, b'%') {
                self.extend([byte]);
                continue;
            }
            let (pad, is_right, mut width) = (
                if take(&mut rest, b'0') { b'0' } else { b' ' },
                take(&mut rest, b'.'),
                0usize,
            );
            while let [digit @ b'0'..=b'9', after @ ..] = rest {
                (width, rest) = (
                    (10 * width + usize::from(digit - b'0')).min(MAX_TEXT),
                    after,
                );
            }
            let mut digits = [0; 11];
            let value =
                field(&mut rest).map_or(&b"undefined"[..], |number| decimal(number, &mut digits));
            let padding = width.saturating_sub(value.len());
            self.extend(core::iter::repeat_n(
                pad,
                if is_right { padding } else { 0 },
            ));
            self.extend(value.iter().copied());
            self.extend(core::iter::repeat_n(
                b' ',
                if is_right { 0 } else { padding },
            ));
        }
        self.finish()
    }
}

fn take(rest: &mut &[u8], byte: u8) -> bool {
    rest.first() == Some(&byte) && rest.split_off_first().is_some()
}

/// Reads a field's short or long name, and gives its value if a GPU has one.
fn field(rest: &mut &[u8]) -> Option<i32> {
    let name = if take(rest, b'{') {
        let name = rest.split(|&byte| byte == b'}').next()?;
        *rest = rest.get(name.len() + 1..).unwrap_or_default();
        name
    } else {
        rest.split_off(..1)?
    };
    Some(match name {
        b"t" | b"team_num" => region::team_number(),
        b"T" | b"num_teams" => region::team_count(),
        b"L" | b"nesting_level" => region::level(),
        b"n" | b"thread_num" => region::thread_number(),
        b"N" | b"num_threads" => region::thread_count(),
        b"a" | b"ancestor_tnum" => {
            region::ancestor(region::level() as i32 - 1).map_or(u32::MAX, |(number, _)| number)
        }
        b"i" | b"native_thread_id" => region::thread(),
        _ => return None,
    } as i32)
}

fn decimal(number: i32, digits: &mut [u8; 11]) -> &[u8] {
    if number < 0 {
        return b"-1";
    }
    let length = number.checked_ilog10().unwrap_or(0) as usize + 1;
    for (place, digit) in digits.iter_mut().take(length).rev().enumerate() {
        *digit = b'0' + (number / 10i32.pow(place as u32) % 10) as u8;
    }
    digits.get(..length).unwrap_or_default()
}

pub fn stored_format() -> &'static [u8] {
    // SAFETY: no change races with this.
    let stored = unsafe { &*FORMAT.0.get() }
        .as_ref()
        .and_then(|bytes| CStr::from_bytes_until_nul(bytes).ok());
    stored.unwrap_or(DEFAULT_FORMAT).to_bytes()
}

pub fn store_format(format: &[u8]) {
    if format.len() >= MAX_TEXT {
        messages::stop(c"an affinity format is longer than 511 bytes");
    }
    // SAFETY: nothing races with this, and the array has that size.
    unsafe {
        Text::new(
            (*FORMAT.0.get()).insert([0; MAX_TEXT]).as_mut_ptr().cast(),
            MAX_TEXT,
        )
    }
    .copy(format);
}

/// Prints the expanded format as a line.
#[inline(never)]
pub fn display(format: &[u8]) {
    let mut line = [0; MAX_TEXT];
    // SAFETY: the line has that size, and is a C string by the time it is printed.
    unsafe {
        Text::new(line.as_mut_ptr(), MAX_TEXT).expand(format);
        messages::vprintf(c"%s\n".as_ptr(), [line.as_ptr()].as_ptr().cast());
    }
}
