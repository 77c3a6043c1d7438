//! Plain data as the 32-bit words that lanes exchange.

use bytemuck::Pod;

/// Replaces each word of `value`, in order. A last, short word is padded with zeroes.
///
/// It copies with none of `core::ptr`'s functions, whose debug checks would keep values on the stack.
#[inline(always)]
pub fn map_words<T: Pod>(mut value: T, mut replace: impl FnMut(u32) -> u32) -> T {
    let words = (&raw mut value).cast::<[u8; 4]>();
    let (whole, rest) = (size_of::<T>() / 4, size_of::<T>() % 4);
    // SAFETY: the accesses stay inside the value, which has no padding and takes any bits.
    unsafe {
        for index in 0..whole {
            let word = &mut *words.add(index);
            *word = replace(u32::from_ne_bytes(*word)).to_ne_bytes();
        }
        if rest != 0 {
            let (bytes, mut word) = (words.add(whole).cast::<u8>(), [0; 4]);
            (0..rest).for_each(|index| word[index] = *bytes.add(index));
            word = replace(u32::from_ne_bytes(word)).to_ne_bytes();
            (0..rest).for_each(|index| *bytes.add(index) = word[index]);
        }
    }
    value
}
