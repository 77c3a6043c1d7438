//! Operations on single numbers.
#![allow(
    missing_docs,
    reason = "the variants are named after LLVM's instructions"
)]

use serde::{Deserialize, Serialize};

/// An operation on one or two integers of the same width. Comparisons and overflow tests give 0 or 1.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Nand,
    Or,
    Xor,
    /// Shifts by the width or more move every bit out.
    Shl,
    LShr,
    AShr,
    Eq,
    Ne,
    ULess,
    ULessEq,
    SLess,
    SLessEq,
    UMin,
    UMax,
    SMin,
    SMax,
    UAddSat,
    USubSat,
    SAddSat,
    SSubSat,
    UAddOverflows,
    UMulOverflows,
    SAddOverflows,
    SSubOverflows,
    SMulOverflows,
    /// The upper half of the product, for widths up to 64.
    UMulHigh,
    SMulHigh,
    IncWrap,
    DecWrap,
    /// The second operand.
    Replace,
    /// The first operand, sign-extended and then masked with the second.
    SignExtend,
    Abs,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
    ReverseBits,
}

/// A floating-point format.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum Format {
    Half,
    BFloat,
    Single,
    Double,
}

/// An operation on up to three floating-point numbers of one format.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Fma,
    /// True if the bit for the outcome is set: 1 equal, 2 greater, 4 less, 8 unordered.
    Compare(u8),
    /// True if the bit for the class is set, as in `llvm.is.fpclass`.
    IsClass(u16),
    /// Scales by two to the power of a 32-bit integer.
    Ldexp,
    /// The two results of `frexp`.
    Fraction,
    Exponent,
    /// A function of the maths library, from [`FloatOp::library`].
    Library(u8),
}

impl FloatOp {
    /// The maths function with this name, as C spells it for `double`.
    pub fn library(name: &str) -> Option<Self> {
        let mut functions = crate::arithmetic::LIBRARY.iter();
        let index = functions.position(|(names, _)| names.split(' ').any(|n| n == name))?;
        Some(Self::Library(index as u8))
    }
}

/// The type on one side of a conversion. Integers give their width.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum Number {
    Unsigned(u8),
    Signed(u8),
    Float(Format),
}
