//! The decoded form of a module.
//!
//! Every value is split into scalars of at most 64 bits, each zero-extended in one [`Reg`].
//! Addresses of variables and functions are fixed by the decoder, so they are plain constants.

pub mod address;
mod intrinsic;
mod op;
mod scalar;

pub use intrinsic::*;
pub use op::*;
pub use scalar::*;

use gridrt_gpu::Gpu;
use serde::{Deserialize, Serialize};

/// A decoded module.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Program {
    /// The GPU that it was compiled for.
    pub gpu: Gpu,
    /// The code of all functions. Within one, a block comes after those that lead to it and a
    /// loop comes before its exits, so lanes reconverge if the earliest always run first.
    pub code: Vec<Op>,
    /// For each of `code`, an index into `lines`.
    pub code_lines: Vec<Option<u32>>,
    /// The functions, in the order of their code.
    pub functions: Vec<Function>,
    /// The values of constant operands.
    pub constants: Vec<u64>,
    /// The variables in global memory, by rising address.
    pub globals: Vec<Variable>,
    /// The variables in shared memory, by rising generic address.
    pub shared: Vec<Variable>,
    /// The functions to run once after loading, in order.
    pub constructors: Vec<String>,
    /// Source positions.
    pub lines: Vec<Line>,
    /// Source files.
    pub files: Vec<String>,
}

/// A kernel or device function.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Function {
    /// Its symbol.
    pub name: String,
    /// Its first instruction.
    pub entry: u32,
    /// The width in bits of each parameter. They arrive in the first registers.
    pub parameters: Vec<u8>,
    /// How many registers it uses.
    pub registers: u32,
}

/// A variable in global or shared memory.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Variable {
    /// Its symbol.
    pub name: String,
    /// Its generic address.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
    /// Its first bytes. In global memory the rest are zero.
    pub initial: Vec<u8>,
    /// Whether only the host may write it.
    pub read_only: bool,
}

/// A position in a source file.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Line {
    /// An index into [`Program::files`].
    pub file: u32,
    /// The line number, or 0 where the compiler merged several.
    pub number: u32,
    /// The call that this code was inlined into, as an index into [`Program::lines`].
    pub inlined_at: Option<u32>,
}

impl Program {
    /// The `file:line` of an instruction, and of each call that it was inlined into.
    pub(crate) fn sources(&self, pc: u32) -> impl Iterator<Item = String> {
        let line = |index: Option<u32>| Some(self.lines[index? as usize]);
        let innermost = line(self.code_lines[pc as usize]);
        std::iter::successors(innermost, move |inner| line(inner.inlined_at))
            .filter(|line| line.number != 0)
            .map(|line| format!("{}:{}", self.files[line.file as usize], line.number))
    }

    /// Where an instruction comes from, as indented lines of a report.
    pub(crate) fn describe(&self, pc: u32) -> String {
        let text: String = self
            .sources(pc)
            .map(|at| format!("\n    at {at}"))
            .collect();
        let function = &self.functions[self.functions.partition_point(|f| f.entry <= pc) - 1];
        let name = rustc_demangle::demangle(&function.name);
        format!(
            "{text}\n    in {name:#}, instruction {}",
            pc - function.entry
        )
    }
}
