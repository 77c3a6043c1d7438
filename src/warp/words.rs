//! Plain data as the 32-bit words that lanes exchange.

use bytemuck::Pod;
use core::ptr;

/// Replaces each word of `value`, in order. A last, short word is padded with zeroes.
#[inline(always)]
pub fn map_words<T: Pod>(mut value: T, mut replace: impl FnMut(u32) -> u32) -> T {
    let bytes = (&raw mut value).cast::<u8>();
    let (whole, rest) = (size_of::<T>() / 4, size_of::<T>() % 4);
    // SAFETY: the accesses stay inside the value, which has no padding and takes any bits.
    unsafe {
        for index in 0..whole {
            let word = bytes.cast::<u32>().add(index);
            word.write_unaligned(replace(word.read_unaligned()));
        }
        if rest != 0 {
            let mut word = [0; 4];
            ptr::copy_nonoverlapping(bytes.add(4 * whole), word.as_mut_ptr(), rest);
            word = replace(u32::from_ne_bytes(word)).to_ne_bytes();
            ptr::copy_nonoverlapping(word.as_ptr(), bytes.add(4 * whole), rest);
        }
    }
    value
}
