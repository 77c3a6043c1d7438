//! Device `printf`. The host's C library formats each conversion.

use super::step::Step;
use crate::memory::Doubt;
use crate::{Fault, FaultKind};
use std::ffi::CString;

/// Formats one value with `snprintf`. `$spec` has one conversion, which takes that type.
macro_rules! c_format {
    ($spec:expr, $value:expr) => {{
        let (spec, value) = (
            CString::new($spec).expect("it was cut from a C string"),
            $value,
        );
        // SAFETY: the conversion matches the value, and `snprintf` stays within the given size.
        let write = |text: &mut [u8]| unsafe {
            libc::snprintf(text.as_mut_ptr().cast(), text.len(), spec.as_ptr(), value)
        };
        let mut text = vec![0; write(&mut []).max(0) as usize + 1];
        write(&mut text);
        text.pop();
        text
    }};
}

/// Takes the longest prefix made of `allowed` bytes.
fn take<'t>(text: &mut &'t [u8], allowed: &[u8]) -> &'t [u8] {
    let length = text
        .iter()
        .take_while(|byte| allowed.contains(byte))
        .count();
    let (taken, rest) = text.split_at(length);
    *text = rest;
    taken
}

impl Step<'_, '_> {
    /// Reads a C string, of at most `limit` bytes.
    pub fn string(
        &mut self,
        lane: usize,
        start: u64,
        limit: Option<usize>,
    ) -> Result<CString, Fault> {
        let mut bytes = Vec::new();
        for at in (start..).take(limit.unwrap_or(usize::MAX)) {
            match self.with_bytes(lane, (at, 1), false, |region, span| region.get(span))? {
                0 => break,
                byte => bytes.push(byte as u8),
            }
        }
        Ok(CString::new(bytes).expect("it ends before the first zero"))
    }

    /// Takes the next variadic argument. NVIDIA aligns each to its size, and AMD to four bytes.
    fn argument(&mut self, lane: usize, next: &mut u64, size: u64) -> Result<u64, Fault> {
        let at = next.next_multiple_of(if self.grid.lockstep { 4 } else { size });
        *next = at + size;
        match self.with_bytes(lane, (at, size), false, |region, span| {
            (region.get(span.clone()), region.doubt(span))
        })? {
            (bits, Doubt::NONE | Doubt::UNWRITTEN) => Ok(bits),
            (_, doubt) => Err(self.unsound(1 << lane, doubt, "`printf` is given")),
        }
    }

    /// Prints, and returns the number of conversions as NVIDIA's driver does.
    pub fn print(&mut self, lane: usize, format: u64, mut next: u64) -> Result<u64, Fault> {
        let format = self.string(lane, format, None)?;
        let (mut rest, mut conversions) = (format.as_bytes(), 0);
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' || rest.first() == Some(&b'%') {
                self.grid.output.push(byte);
                rest = &rest[usize::from(byte == b'%')..];
                continue;
            }
            let text = self.conversion(lane, &mut rest, &mut next)?;
            self.grid.output.extend(text);
            conversions += 1;
        }
        Ok(conversions)
    }

    /// Formats the conversion that starts `rest`, just after its percent sign.
    fn conversion(
        &mut self,
        lane: usize,
        rest: &mut &[u8],
        next: &mut u64,
    ) -> Result<Vec<u8>, Fault> {
        let mut spec = String::from("%");
        for &byte in take(rest, b"-+ #.*0123456789") {
            match byte {
                b'*' => spec += &(self.argument(lane, next, 4)? as i32).to_string(),
                _ => spec.push(byte.into()),
            }
        }
        let length = String::from_utf8_lossy(take(rest, b"hlzjt"));
        let kind = char::from(*rest.split_off_first().unwrap_or(&b' '));
        Ok(match kind {
            'd' | 'i' | 'u' | 'o' | 'x' | 'X' if length.contains(['l', 'z', 'j', 't']) => {
                c_format!(format!("{spec}ll{kind}"), self.argument(lane, next, 8)?)
            }
            'd' | 'i' | 'u' | 'o' | 'x' | 'X' | 'c' => {
                c_format!(
                    format!("{spec}{length}{kind}"),
                    self.argument(lane, next, 4)? as u32
                )
            }
            'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
                c_format!(
                    format!("{spec}{kind}"),
                    f64::from_bits(self.argument(lane, next, 8)?)
                )
            }
            'p' => c_format!(spec + "p", self.argument(lane, next, 8)? as *const u8),
            's' => {
                let limit = spec
                    .split_once('.')
                    .and_then(|(_, digits)| digits.parse().ok());
                let string = match self.argument(lane, next, 8)? {
                    0 => c"(null)".into(),
                    start => self.string(lane, start, limit)?,
                };
                c_format!(spec + "s", string.as_ptr())
            }
            _ => {
                return self.fail(
                    FaultKind::Unsupported,
                    &format!("the `printf` conversion `{spec}{length}{kind}`"),
                );
            }
        })
    }
}
