//! Instructions.
#![allow(missing_docs, reason = "each variant's comment covers its fields")]

use super::{FloatOp, Format, IntOp, Intrinsic, Number, address::Space};
use serde::{Deserialize, Serialize};

/// A register of the running function, or a constant.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Reg(u32);

impl Reg {
    /// The first constant, which is always zero.
    pub const ZERO: Self = Self::constant(0);

    /// A register of the running function.
    pub const fn local(index: u32) -> Self {
        Self(index << 1)
    }

    /// One of [`Program::constants`](super::Program::constants).
    pub const fn constant(index: u32) -> Self {
        Self((index << 1) | 1)
    }

    /// The register `n` places further on.
    pub const fn plus(self, n: u32) -> Self {
        Self(self.0 + (n << 1))
    }

    pub const fn is_constant(self) -> bool {
        self.0 & 1 != 0
    }

    pub const fn index(self) -> usize {
        (self.0 >> 1) as usize
    }
}

/// The threads that an atomic access or fence is atomic or ordered for.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub enum Scope {
    /// No others, as for a plain access.
    #[default]
    Thread,
    Warp,
    Team,
    Device,
}

/// How an access or fence synchronises. The default is a plain access.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Order {
    pub scope: Scope,
    pub acquire: bool,
    pub release: bool,
}

/// A pointer operand.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Pointer {
    pub reg: Reg,
    pub space: Space,
}

/// `size` bytes at `pointer + offset`, which must be a multiple of `align`.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Place {
    pub pointer: Pointer,
    pub offset: u32,
    pub size: u8,
    pub align: u8,
    pub order: Order,
}

/// How an atomic instruction combines memory with its operand.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub enum Update {
    Int(IntOp),
    Float(FloatOp, Format),
    /// Stores the operand if memory holds `expected`.
    CompareExchange {
        expected: Reg,
        acquire_on_failure: bool,
    },
}

/// A jump, with the `(to, from)` moves that give the target's phis their values.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Edge {
    pub target: u32,
    pub moves: Box<[(Reg, Reg)]>,
}

/// An instruction. One with several results writes the registers from `to` upwards.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Op {
    /// Integer arithmetic on up to 64 bits.
    Int {
        op: IntOp,
        bits: u8,
        to: Reg,
        args: [Reg; 2],
    },
    /// Integer arithmetic on two pairs of low and high halves, with two results.
    Wide {
        op: IntOp,
        bits: u8,
        to: Reg,
        args: [Reg; 4],
    },
    /// Floating-point arithmetic.
    Float {
        op: FloatOp,
        format: Format,
        to: Reg,
        args: [Reg; 3],
    },
    /// Converts to or from floating point, saturating. Operand and result are pairs of halves.
    Convert {
        types: [Number; 2],
        to: Reg,
        args: [Reg; 2],
    },
    /// Picks the second operand if the first is true, and the third otherwise.
    Select {
        to: Reg,
        args: [Reg; 3],
    },
    /// `base + index * scale`, in `bits` bits, for a signed index of `index_bits`.
    Index {
        bits: u8,
        index_bits: u8,
        to: Reg,
        base: Reg,
        index: Reg,
        scale: u64,
    },
    /// Converts a pointer, as [`Space::cast`] does.
    CastSpace {
        to: Reg,
        from: Pointer,
        space: Space,
        null: u64,
    },
    /// Takes `bytes` of stack and gives a private pointer.
    Alloca {
        to: Reg,
        bytes: Reg,
        align: u32,
    },
    /// Gives back the stack above a private pointer.
    RestoreStack(Reg),
    Load {
        to: Reg,
        place: Place,
    },
    Store {
        value: Reg,
        place: Place,
    },
    /// Updates memory atomically and gives the old value.
    Atomic {
        to: Reg,
        value: Reg,
        place: Place,
        update: Update,
    },
    Fence(Order),
    /// `memmove`.
    Copy {
        target: Pointer,
        source: Pointer,
        bytes: Reg,
    },
    /// `memset`.
    Fill {
        target: Pointer,
        value: Reg,
        bytes: Reg,
    },
    Jump(Edge),
    /// Takes the first edge if the condition is true.
    Branch {
        condition: Reg,
        edges: Box<[Edge; 2]>,
    },
    /// Calls the function at an address.
    Call {
        callee: Reg,
        args: Box<[Reg]>,
        to: Reg,
        results: u32,
    },
    Return(Box<[Reg]>),
    /// Something that only a GPU or its driver does.
    Intrinsic {
        intrinsic: Intrinsic,
        to: Reg,
        args: Box<[Reg]>,
    },
    /// Faults if the operand is false.
    Assume(Reg),
    Unreachable,
    /// Faults, naming what the decoder did not know.
    Unsupported(Box<str>),
}
