//! The elements that one instruction loads or stores.

use crate::op::Operator;
use bytemuck::Pod;
use core::marker::PhantomData;

/// The bits of a vector.
pub type Bits = u128;

/// Neighbouring elements of a type that [fits](Self::FITS).
#[derive(Clone, Copy)]
#[repr(align(16))]
pub struct Vector<T> {
    pub bits: Bits,
    elements: PhantomData<T>,
}

impl<T> Vector<T> {
    /// Whether a whole number of elements fill it.
    pub const FITS: bool = size_of::<Bits>().is_multiple_of(size_of::<T>());
    /// That number, or else 1.
    pub const LEN: usize = if Self::FITS {
        size_of::<Bits>() / size_of::<T>()
    } else {
        1
    };
}

impl<T: Pod> Vector<T> {
    #[inline(always)]
    pub fn new(bits: Bits) -> Self {
        let elements = PhantomData;
        Self { bits, elements }
    }

    #[inline(always)]
    pub fn elements(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(core::slice::from_mut(&mut self.bits))
    }

    /// Replaces the elements with their inclusive scan, and gives the last.
    #[inline(always)]
    pub fn scan(&mut self, op: impl Operator<T>) -> T {
        let elements = self.elements();
        for index in 1..elements.len() {
            elements[index] = op.apply(elements[index - 1], elements[index]);
        }
        elements[elements.len() - 1]
    }

    #[inline(always)]
    pub fn total(mut self, op: impl Operator<T>) -> T {
        self.scan(op)
    }
}
