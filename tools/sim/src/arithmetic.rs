//! The meaning of each operation on single numbers.

use crate::program::{FloatOp, Format, IntOp, Number};
use half::{bf16, f16};
use std::cmp::Ordering;

#[inline(always)]
fn ones(bits: u8) -> u128 {
    u128::MAX >> (128 - u32::from(bits))
}

#[inline(always)]
pub fn signed(value: u128, bits: u8) -> i128 {
    let sign = 1 << (bits - 1);
    (value ^ sign).wrapping_sub(sign) as i128
}

/// Applies `op` to zero-extended operands. What LLVM leaves undefined gets an arbitrary result.
#[inline(always)]
pub fn int(op: IntOp, bits: u8, a: u128, b: u128) -> u128 {
    use IntOp::*;
    let (all, spare) = (ones(bits), 128 - u32::from(bits));
    let (x, y) = (signed(a, bits), signed(b, bits));
    let max = (all >> 1) as i128;
    let clamp = |value: i128| value.max(-max - 1).min(max);
    let overflows = |value: Option<i128>| u128::from(value.is_none_or(|v| clamp(v) != v));
    let shift = b.min(128) as u32;
    all & match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        UDiv => a.checked_div(b).unwrap_or(all),
        SDiv => x.checked_div(y).unwrap_or(-1) as u128,
        URem => a.checked_rem(b).unwrap_or(a),
        SRem => x.checked_rem(y).unwrap_or(x) as u128,
        And => a & b,
        Nand => !(a & b),
        Or => a | b,
        Xor => a ^ b,
        Shl => a.unbounded_shl(shift),
        LShr => a.unbounded_shr(shift),
        AShr => x.unbounded_shr(shift) as u128,
        Eq => (a == b).into(),
        Ne => (a != b).into(),
        ULess => (a < b).into(),
        ULessEq => (a <= b).into(),
        SLess => (x < y).into(),
        SLessEq => (x <= y).into(),
        UMin => a.min(b),
        UMax => a.max(b),
        SMin => x.min(y) as u128,
        SMax => x.max(y) as u128,
        UAddSat => a.saturating_add(b).min(all),
        USubSat => a.saturating_sub(b),
        SAddSat => clamp(x.saturating_add(y)) as u128,
        SSubSat => clamp(x.saturating_sub(y)) as u128,
        UAddOverflows => a.checked_add(b).is_none_or(|sum| sum > all).into(),
        UMulOverflows => a.checked_mul(b).is_none_or(|product| product > all).into(),
        SAddOverflows => overflows(x.checked_add(y)),
        SSubOverflows => overflows(x.checked_sub(y)),
        SMulOverflows => overflows(x.checked_mul(y)),
        UMulHigh => a.wrapping_mul(b) >> bits,
        SMulHigh => (x.wrapping_mul(y) >> bits) as u128,
        IncWrap if a >= b => 0,
        IncWrap => a + 1,
        DecWrap if a == 0 || a > b => b,
        DecWrap => a - 1,
        Replace => b,
        SignExtend => return x as u128 & b,
        Abs => x.unsigned_abs(),
        CountOnes => a.count_ones().into(),
        LeadingZeros => (a.leading_zeros() - spare).into(),
        TrailingZeros => a.trailing_zeros().min(bits.into()).into(),
        SwapBytes => a.swap_bytes() >> spare,
        ReverseBits => a.reverse_bits() >> spare,
    }
}

/// [`int`] for widths up to 64.
#[inline(always)]
pub fn narrow(op: IntOp, bits: u8, a: u64, b: u64) -> u64 {
    int(op, bits, a.into(), b.into()) as u64
}

impl Format {
    #[inline(always)]
    fn read(self, bits: u64) -> f64 {
        match self {
            Self::Half => f16::from_bits(bits as u16).to_f64(),
            Self::BFloat => bf16::from_bits(bits as u16).to_f64(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    #[inline(always)]
    fn round(self, value: f64) -> u64 {
        match self {
            Self::Half => f16::from_f64(value).to_bits().into(),
            Self::BFloat => bf16::from_f64(value).to_bits().into(),
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
        }
    }

    /// The bit that `llvm.is.fpclass` has for this number.
    fn class(self, bits: u64) -> u32 {
        let fraction_bits = match self {
            Self::Half => 10,
            Self::BFloat => 7,
            Self::Single => 23,
            Self::Double => 52,
        };
        let value = self.read(bits);
        let rank = match value.abs() {
            size if size.is_nan() => return (bits >> (fraction_bits - 1)) as u32 & 1,
            0.0 => 0,
            size if size < self.read(1 << fraction_bits) => 1,
            size if size.is_finite() => 2,
            _ => 3,
        };
        if value.is_sign_negative() {
            5 - rank
        } else {
            6 + rank
        }
    }
}

/// Applies `op`. Narrow formats go through `f64`, which rounds the basic operations correctly.
#[inline(always)]
pub fn float(op: FloatOp, format: Format, bits: [u64; 3]) -> u64 {
    let (a, b, c) = (
        format.read(bits[0]),
        format.read(bits[1]),
        format.read(bits[2]),
    );
    format.round(match op {
        FloatOp::Add => a + b,
        FloatOp::Sub => a - b,
        FloatOp::Mul => a * b,
        FloatOp::Div => a / b,
        FloatOp::Fma if format == Format::Single => (a as f32).mul_add(b as f32, c as f32).into(),
        FloatOp::Fma => a.mul_add(b, c),
        FloatOp::Compare(outcomes) => {
            let outcome = match a.partial_cmp(&b) {
                Some(Ordering::Equal) => 1,
                Some(Ordering::Greater) => 2,
                Some(Ordering::Less) => 4,
                None => 8,
            };
            return (outcomes & outcome != 0).into();
        }
        FloatOp::IsClass(classes) => return u64::from(classes >> format.class(bits[0])) & 1,
        FloatOp::Ldexp => libm::ldexp(a, bits[1] as i32),
        FloatOp::Fraction => libm::frexp(a).0,
        FloatOp::Exponent => return (libm::frexp(a).1 as u32).into(),
        FloatOp::Library(index) => LIBRARY[usize::from(index)].1(a, b),
    })
}

/// Converts to or from floating point.
#[inline(always)]
pub fn convert([from, to]: [Number; 2], value: u128) -> u128 {
    const SINGLE: Number = Number::Float(Format::Single);
    let real = match (from, to) {
        // Going through `f64` would round twice.
        (Number::Unsigned(_), SINGLE) => (value as f32).into(),
        (Number::Signed(bits), SINGLE) => (signed(value, bits) as f32).into(),
        (Number::Unsigned(_), _) => value as f64,
        (Number::Signed(bits), _) => signed(value, bits) as f64,
        (Number::Float(format), _) => format.read(value as u64),
    };
    match to {
        Number::Unsigned(bits) => (real as u128).min(ones(bits)),
        Number::Signed(bits) => {
            let max = (ones(bits) >> 1) as i128;
            (real as i128).clamp(-max - 1, max) as u128 & ones(bits)
        }
        Number::Float(format) => format.round(real).into(),
    }
}

type MathFunction = fn(f64, f64) -> f64;

/// Maths functions, each under the names that C, LLVM and the vendors give it.
pub const LIBRARY: &[(&str, MathFunction)] = &[
    ("sqrt", |a, _| a.sqrt()),
    ("rsqrt rsq", |a, _| a.sqrt().recip()),
    ("rcp", |a, _| a.recip()),
    ("cbrt", |a, _| libm::cbrt(a)),
    ("fabs", |a, _| a.abs()),
    ("canonicalize", |a, _| a),
    ("copysign", f64::copysign),
    ("floor", |a, _| a.floor()),
    ("ceil", |a, _| a.ceil()),
    ("trunc", |a, _| a.trunc()),
    ("round", |a, _| a.round()),
    ("rint nearbyint roundeven", |a, _| a.round_ties_even()),
    ("fmin minnum minimumnum", libm::fminimum_num),
    ("fmax maxnum maximumnum", libm::fmaximum_num),
    ("minimum", libm::fminimum),
    ("maximum", libm::fmaximum),
    ("fdim", libm::fdim),
    ("fmod", libm::fmod),
    ("remainder", libm::remainder),
    ("hypot", libm::hypot),
    ("pow", libm::pow),
    ("exp", |a, _| libm::exp(a)),
    ("exp2 ex2", |a, _| libm::exp2(a)),
    ("exp10", |a, _| libm::exp10(a)),
    ("expm1", |a, _| libm::expm1(a)),
    ("log", |a, _| libm::log(a)),
    ("log2 lg2", |a, _| libm::log2(a)),
    ("log10", |a, _| libm::log10(a)),
    ("log1p", |a, _| libm::log1p(a)),
    ("sin", |a, _| libm::sin(a)),
    ("cos", |a, _| libm::cos(a)),
    ("tan", |a, _| libm::tan(a)),
    ("asin", |a, _| libm::asin(a)),
    ("acos", |a, _| libm::acos(a)),
    ("atan", |a, _| libm::atan(a)),
    ("atan2", libm::atan2),
    ("sinh", |a, _| libm::sinh(a)),
    ("cosh", |a, _| libm::cosh(a)),
    ("tanh", |a, _| libm::tanh(a)),
    ("asinh", |a, _| libm::asinh(a)),
    ("acosh", |a, _| libm::acosh(a)),
    ("atanh", |a, _| libm::atanh(a)),
    ("erf", |a, _| libm::erf(a)),
    ("erfc", |a, _| libm::erfc(a)),
    ("tgamma", |a, _| libm::tgamma(a)),
    ("lgamma", |a, _| libm::lgamma(a)),
];
