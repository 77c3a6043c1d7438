//! A warp's registers.

use super::lanes;
use crate::memory::Doubt;
use crate::program::Reg;
use std::cell::Cell;

/// The lanes of a register whose values must not be used, and the latest reason.
#[derive(Clone, Copy)]
pub struct Doubts {
    pub lanes: u64,
    pub reason: Doubt,
}

impl Doubts {
    pub const NONE: Self = Self {
        lanes: 0,
        reason: Doubt::NONE,
    };

    #[inline]
    pub fn or(self, other: Self) -> Self {
        let reason = if self.lanes != 0 {
            self.reason
        } else {
            other.reason
        };
        Self {
            lanes: self.lanes | other.lanes,
            reason,
        }
    }

    #[inline]
    pub fn within(self, mask: u64) -> Self {
        Self {
            lanes: self.lanes & mask,
            ..self
        }
    }

    #[inline]
    pub fn of(self, lane: usize) -> Doubt {
        if self.lanes >> lane & 1 != 0 {
            self.reason
        } else {
            Doubt::NONE
        }
    }
}

/// One lane's value.
#[derive(Clone, Copy)]
pub struct Value {
    pub bits: u64,
    pub doubt: Doubt,
}

impl Value {
    pub fn sound(bits: u64) -> Self {
        Self {
            bits,
            doubt: Doubt::NONE,
        }
    }

    /// The same bits, in doubt also if `other` is.
    pub fn depending_on(self, other: Self) -> Self {
        let doubt = if self.doubt == Doubt::NONE {
            other.doubt
        } else {
            self.doubt
        };
        Self { doubt, ..self }
    }
}

/// Rows of one value per lane. Each lane has its own column, so lanes that are in different
/// functions can use the same rows.
#[derive(Default)]
pub struct RegisterFile {
    values: Vec<Cell<u64>>,
    doubts: Vec<Cell<Doubts>>,
}

impl RegisterFile {
    /// The program's constants, repeated for each lane.
    pub fn constants(values: &[u64], width: usize) -> Self {
        let rows = values
            .iter()
            .flat_map(|&v| std::iter::repeat_n(Cell::new(v), width));
        Self {
            values: rows.collect(),
            doubts: vec![Cell::new(Doubts::NONE); values.len()],
        }
    }

    pub fn reserve(&mut self, rows: usize, width: usize) {
        if self.doubts.len() < rows {
            self.values.resize(rows * width, Cell::new(0));
            self.doubts.resize(rows, Cell::new(Doubts::NONE));
        }
    }
}

/// One call's registers, as the lanes in `mask` see them.
#[derive(Clone, Copy)]
pub struct Registers<'a> {
    pub file: &'a RegisterFile,
    pub constants: &'a RegisterFile,
    pub width: usize,
    pub base: usize,
    pub mask: u64,
}

impl<'a> Registers<'a> {
    #[inline(always)]
    fn locate(&self, reg: Reg) -> (&'a RegisterFile, usize) {
        match reg.is_constant() {
            true => (self.constants, reg.index()),
            false => (self.file, self.base + reg.index()),
        }
    }

    #[inline(always)]
    fn row(&self, reg: Reg) -> &'a [Cell<u64>] {
        let (file, row) = self.locate(reg);
        &file.values[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn doubts(&self, reg: Reg) -> Doubts {
        let (file, row) = self.locate(reg);
        file.doubts[row].get().within(self.mask)
    }

    #[inline(always)]
    pub fn set_doubts(&self, reg: Reg, new: Doubts) {
        let cell = &self.file.doubts[self.base + reg.index()];
        cell.set(new.or(cell.get().within(!self.mask)));
    }

    #[inline(always)]
    pub fn bits(&self, reg: Reg, lane: usize) -> u64 {
        self.row(reg)[lane].get()
    }

    #[inline(always)]
    pub fn get(&self, reg: Reg, lane: usize) -> Value {
        Value {
            bits: self.bits(reg, lane),
            doubt: self.doubts(reg).of(lane),
        }
    }

    #[inline(always)]
    pub fn set(&self, reg: Reg, lane: usize, value: Value) {
        self.row(reg)[lane].set(value.bits);
        let lanes = u64::from(value.doubt != Doubt::NONE) << lane;
        Self {
            mask: 1 << lane,
            ..*self
        }
        .set_doubts(
            reg,
            Doubts {
                lanes,
                reason: value.doubt,
            },
        );
    }

    /// The lowest lane's value.
    pub fn first(&self, reg: Reg) -> u64 {
        self.bits(reg, self.mask.trailing_zeros() as usize)
    }

    /// The lanes whose value passes a test.
    #[inline(always)]
    pub fn lanes_where(&self, reg: Reg, test: impl Fn(u64) -> bool) -> u64 {
        let row = self.row(reg);
        lanes(self.mask).fold(0, |mask, lane| {
            mask | (u64::from(test(row[lane].get())) << lane)
        })
    }

    /// Computes `to` from `args` in each lane. It is in doubt where any of them is.
    #[inline(always)]
    pub fn map<const N: usize>(&self, to: Reg, args: [Reg; N], f: impl Fn([u64; N]) -> u64) {
        let (start, end) = (
            self.mask.trailing_zeros() as usize,
            self.mask.ilog2() as usize + 1,
        );
        let (mut rows, mut doubts) = ([&[][..]; N], Doubts::NONE);
        for (row, arg) in rows.iter_mut().zip(args) {
            *row = &self.row(arg)[start..end];
            doubts = doubts.or(self.doubts(arg));
        }
        let (results, mask) = (&self.row(to)[start..end], self.mask >> start);
        if mask & mask.wrapping_add(1) == 0 {
            for (i, result) in results.iter().enumerate() {
                result.set(f(std::array::from_fn(|arg| rows[arg][i].get())));
            }
        } else {
            for i in lanes(mask) {
                results[i].set(f(std::array::from_fn(|arg| rows[arg][i].get())));
            }
        }
        self.set_doubts(to, doubts);
    }

    pub fn copy(&self, to: Reg, from: Reg) {
        self.map(to, [from], |[value]| value);
    }

    /// Gives each lane a value that may depend on its number.
    pub fn fill(&self, to: Reg, value: impl Fn(usize) -> Value) {
        lanes(self.mask).for_each(|lane| self.set(to, lane, value(lane)));
    }
}
