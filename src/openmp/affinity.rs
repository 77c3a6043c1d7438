//! The affinity format, and the text that it gives for a thread.

use super::{messages, region};
use core::cell::UnsafeCell;
use core::ffi::{CStr, c_char};
use core::iter::repeat_n;

const DEFAULT_FORMAT: &CStr = c"team %t of %T, thread %n of %N, level %L";
const MAX_TEXT: usize = 512;

struct Format(UnsafeCell<Option<[u8; MAX_TEXT]>>);

// SAFETY: OpenMP leaves a change that races with a use unspecified.
unsafe impl Sync for Format {}

static FORMAT: Format = Format(UnsafeCell::new(None));

/// How a string ends that is shorter than its buffer.
pub enum Ending {
    /// As in C, where one that is too long ends so too.
    Null,
    /// As in Fortran.
    Blanks,
}

/// A buffer that keeps what fits, and counts all.
pub struct Text {
    buffer: *mut c_char,
    size: usize,
    ending: Ending,
    /// The first bytes, which it does not keep.
    skipped: usize,
    length: usize,
}

impl Text {
    /// # Safety
    /// `buffer` is null, or has `size` bytes for as long as this is used.
    pub unsafe fn new(buffer: *mut c_char, size: usize, ending: Ending) -> Self {
        Self {
            buffer,
            size: if buffer.is_null() { 0 } else { size },
            ending,
            skipped: 0,
            length: 0,
        }
    }

    fn put(&mut self, index: usize, byte: u8) {
        if index < self.size {
            // SAFETY: the index is in range.
            unsafe { self.buffer.add(index).write(byte as c_char) };
        }
    }

    fn extend(&mut self, bytes: impl IntoIterator<Item = u8>) {
        for byte in bytes {
            self.put(self.length.wrapping_sub(self.skipped), byte);
            self.length += 1;
        }
    }

    /// Ends the string, and returns the length that it would have had with room for all.
    fn finish(mut self) -> usize {
        let end = self.length.saturating_sub(self.skipped);
        match self.ending {
            Ending::Null => self.put(end.min(self.size.wrapping_sub(1)), 0),
            Ending::Blanks => (end..self.size).for_each(|index| self.put(index, b' ')),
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
            let (has_zeros, is_right) = (take(&mut rest, b'0'), take(&mut rest, b'.'));
            let mut width = 0usize;
            while let [digit @ b'0'..=b'9', after @ ..] = rest {
                width = width
                    .saturating_mul(10)
                    .saturating_add((digit - b'0').into());
                rest = after;
            }
            let mut digits = [0; 11];
            let mut value =
                field(&mut rest).map_or(&b"undefined"[..], |number| decimal(number, &mut digits));
            let padding = width.saturating_sub(value.len());
            if has_zeros && take(&mut value, b'-') {
                self.extend([b'-']);
            }
            let before = if is_right { padding } else { 0 };
            self.extend(repeat_n(if has_zeros { b'0' } else { b' ' }, before));
            self.extend(value.iter().copied());
            self.extend(repeat_n(b' ', padding - before));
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
            Ending::Null,
        )
    }
    .copy(format);
}

/// Prints the expanded format as a line, in pieces if it is long.
#[inline(never)]
pub fn display(format: &[u8]) {
    let (mut piece, mut skipped) = ([0; MAX_TEXT], 0);
    loop {
        // SAFETY: the piece has that size.
        let text = unsafe { Text::new(piece.as_mut_ptr(), MAX_TEXT, Ending::Null) };
        let is_last = Text { skipped, ..text }.expand(format) < skipped + MAX_TEXT;
        let line = if is_last { c"%s\n" } else { c"%s" };
        // SAFETY: the piece is a C string by now.
        unsafe { messages::print(line, &[messages::address(piece.as_ptr())]) };
        if is_last {
            return;
        }
        skipped += MAX_TEXT - 1;
    }
}
