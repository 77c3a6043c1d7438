//! Arrays in a device's memory.

use crate::{Device, Error, Result};
use bytemuck::Pod;
use std::marker::PhantomData;

/// An array in a device's global memory.
pub struct Buffer<'d, T> {
    pub(crate) device: &'d Device,
    pub(crate) address: u64,
    pub(crate) len: usize,
    element: PhantomData<T>,
}

/// A buffer's elements as another type, such as a struct of atomics.
pub struct View<'b, T> {
    pub(crate) device: &'b Device,
    pub(crate) address: u64,
    pub(crate) len: usize,
    element: PhantomData<&'b T>,
}

impl Device {
    /// A new buffer that holds a copy of `data`.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<'_, T>> {
        const { assert!(align_of::<T>() <= 256, "a buffer is aligned to 256 bytes") };
        // An empty slice still needs an address.
        let address = self.backend().alloc(size_of_val(data).max(1))?;
        let buffer = Buffer {
            device: self,
            address,
            len: data.len(),
            element: PhantomData,
        };
        buffer.write(data)?;
        Ok(buffer)
    }

    /// A new buffer of `len` zeros.
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<'_, T>> {
        self.upload(&vec![T::zeroed(); len])
    }
}

impl<T: Pod> Buffer<'_, T> {
    /// Copies the elements to the host.
    pub fn read(&self) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); self.len];
        let bytes = bytemuck::cast_slice_mut(&mut data);
        self.device.backend().read(self.address, bytes)?;
        Ok(data)
    }

    /// Replaces all the elements.
    pub fn write(&self, data: &[T]) -> Result<()> {
        if data.len() != self.len {
            return Err(Error::Length {
                data: data.len(),
                buffer: self.len,
            });
        }
        let bytes = bytemuck::cast_slice(data);
        self.device.backend().write(self.address, bytes)
    }
}

impl<T> Buffer<'_, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device's address of the first element.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The same elements as a type of the same size. A launch infers `U`.
    ///
    /// # Safety
    ///
    /// The elements are valid values of `U`. If a kernel changes them, it leaves valid values of
    /// `T`, and no other argument of the launch is this buffer.
    pub unsafe fn view<U>(&self) -> View<'_, U> {
        const { assert!(size_of::<U>() == size_of::<T>(), "the sizes differ") };
        View {
            device: self.device,
            address: self.address,
            len: self.len,
            element: PhantomData,
        }
    }
}

impl<T> Drop for Buffer<'_, T> {
    fn drop(&mut self) {
        // This fails only on a device that a launch has already reported as lost.
        let _ = self.device.backend().free(self.address);
    }
}
