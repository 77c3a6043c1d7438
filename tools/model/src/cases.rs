//! Types and operators that take different paths through the collectives.

use bytemuck::Pod;
use core::fmt::Debug;
use gridrt::op::{Add, Monoid, WithIdentity};

pub trait Case {
    type Value: Pod + PartialEq + Debug;

    fn op() -> impl Monoid<Self::Value>;

    /// Makes a value of random bits.
    #[cfg_attr(gpu, allow(dead_code))]
    fn value(bits: u64) -> Self::Value;
}

macro_rules! cases {
    ($($(#[$doc:meta])* $name:ident: $ty:ty, $op:expr, $value:expr;)*) => {$(
        $(#[$doc])*
        pub enum $name {}

        impl Case for $name {
            type Value = $ty;

            fn op() -> impl Monoid<$ty> {
                $op
            }

            fn value(bits: u64) -> $ty {
                $value(bits)
            }
        }
    )*};
}

/// The product of 3 by 3 matrices with ones on the diagonal and zeroes below it.
macro_rules! triangular {
    ($ty:ty) => {
        WithIdentity([0; 3], |[a, b, c]: [$ty; 3], [d, e, f]: [$ty; 3]| {
            let corner = c.wrapping_add(f).wrapping_add(a.wrapping_mul(e));
            [a.wrapping_add(d), b.wrapping_add(e), corner]
        })
    };
}

/// Composes maps `x -> a * x + b`, with `a` in the low half.
fn compose(left: u64, right: u64) -> u64 {
    let [[a, b], [c, d]]: [[u32; 2]; 2] = bytemuck::cast([left, right]);
    bytemuck::cast([a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)])
}

cases! {
    /// NVIDIA has an instruction for it.
    SumOfWords: u32, Add, |bits| bits as u32;
    /// The sums are exact.
    SumOfFloats: f64, Add, |bits| f64::from(bits as i16) / 8.0;
    /// This and the rest do not commute.
    AffineMaps: u64, WithIdentity(1, compose), |bits| bits | 1;
    /// Less than a word, and no divisor of a vector.
    SmallMatrices: [u8; 3], triangular!(u8), |bits: u64| [0, 8, 16].map(|shift| (bits >> shift) as u8);
    /// More than a vector.
    LargeMatrices: [u64; 3], triangular!(u64), |bits: u64| [0, 21, 42].map(|turn| bits.rotate_left(turn));
}
