//! Instructions that touch only registers.

use super::registers::Registers;
use crate::arithmetic::{convert, float, int, narrow};
use crate::program::{FloatOp, Format, IntOp, Number, Reg};

/// Expands `$body` once for each listed constant, so that its loop over lanes has no dispatch.
macro_rules! specialise {
    ($value:ident in [$($case:expr),*] => $body:expr) => {
        $(if $value == $case {
            let $value = $case;
            $body
        } else)* {
            $body
        }
    };
}

fn pair(low: u64, high: u64) -> u128 {
    u128::from(low) | (u128::from(high) << 64)
}

impl Registers<'_> {
    pub fn int(&self, op: IntOp, bits: u8, to: Reg, args: [Reg; 2]) {
        use IntOp::*;
        specialise!(op in [
            Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr, Eq, Ne, ULess, ULessEq, SLess, SLessEq,
            SignExtend
        ] => specialise!(bits in [32, 64] => {
            self.map(to, args, #[inline(always)] |[a, b]| narrow(op, bits, a, b))
        }));
        let doubts = self.doubts(to);
        if doubts.lanes == 0 {
            return;
        }
        // A sound operand can decide the result alone, as in `in_range & (fetched > 0)`.
        let decisive = match op {
            And | Mul | UMin => 0,
            Or | UMax => u64::MAX >> (64 - bits),
            _ => return,
        };
        let decided = |arg| self.lanes_where(arg, |v| v == decisive) & !self.doubts(arg).lanes;
        self.set_doubts(to, doubts.within(!(decided(args[0]) | decided(args[1]))));
    }

    pub fn wide(&self, op: IntOp, bits: u8, to: Reg, args: [Reg; 4]) {
        for half in 0..2 {
            self.map(to.plus(half), args, |[a, b, c, d]| {
                (int(op, bits, pair(a, b), pair(c, d)) >> (64 * half)) as u64
            });
        }
    }

    pub fn float(&self, op: FloatOp, format: Format, to: Reg, args: [Reg; 3]) {
        specialise!(format in [Format::Single, Format::Double] => {
            specialise!(op in [FloatOp::Add, FloatOp::Sub, FloatOp::Mul, FloatOp::Div] => {
                self.map(to, args, #[inline(always)] |values| float(op, format, values))
            })
        });
    }

    pub fn convert(&self, types: [Number; 2], to: Reg, args: [Reg; 2]) {
        let wide = matches!(types[1], Number::Signed(65..) | Number::Unsigned(65..));
        for half in 0..=u32::from(wide) {
            self.map(to.plus(half), args, |[low, high]| {
                (convert(types, pair(low, high)) >> (64 * half)) as u64
            });
        }
    }

    pub fn select(&self, to: Reg, args @ [condition, yes, no]: [Reg; 3]) {
        self.map(to, args, |[c, a, b]| if c != 0 { a } else { b });
        if self.doubts(to).lanes != 0 {
            let taken = self.lanes_where(condition, |c| c != 0);
            let chosen = self
                .doubts(yes)
                .within(taken)
                .or(self.doubts(no).within(!taken));
            self.set_doubts(to, self.doubts(condition).or(chosen));
        }
    }
}
