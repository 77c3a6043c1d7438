//! Source positions, from line tables.

use gridrt_llvm::Value;
use gridrt_llvm::sys::{debuginfo::*, prelude::*};
use gridrt_sim::program::Line;
use std::{collections::HashMap, slice};

/// The positions and files that instructions have asked for.
#[derive(Default)]
pub struct Lines {
    pub lines: Vec<Line>,
    pub files: Vec<String>,
    /// For a location or file, its index in the list of those.
    known: HashMap<LLVMMetadataRef, u32>,
}

impl Lines {
    /// The index of an instruction's position, if it has one.
    pub fn of(&mut self, instruction: Value<'_>) -> Option<u32> {
        // SAFETY: the instruction is live, and so is its location.
        unsafe { self.location(LLVMInstructionGetDebugLoc(instruction.raw())) }
    }

    /// # Safety
    /// `location` is null or a live `DILocation`.
    unsafe fn location(&mut self, location: LLVMMetadataRef) -> Option<u32> {
        if location.is_null() || self.known.contains_key(&location) {
            return self.known.get(&location).copied();
        }
        // SAFETY: a location has a scope, and a file's name has the length that the call returns.
        let line = unsafe {
            let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
            let file = *self
                .known
                .entry((!file.is_null()).then_some(file)?)
                .or_insert_with(|| {
                    let mut length = 0;
                    let start = LLVMDIFileGetFilename(file, &mut length);
                    let name = if length == 0 {
                        &[]
                    } else {
                        slice::from_raw_parts(start.cast(), length as usize)
                    };
                    self.files.push(String::from_utf8_lossy(name).into_owned());
                    self.files.len() as u32 - 1
                });
            let inlined_at = self.location(LLVMDILocationGetInlinedAt(location));
            Line {
                file,
                number: LLVMDILocationGetLine(location),
                inlined_at,
            }
        };
        let index = self.lines.len() as u32;
        self.lines.push(line);
        self.known.insert(location, index);
        Some(index)
    }
}
