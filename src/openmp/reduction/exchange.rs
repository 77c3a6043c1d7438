//! The runtime's end of the compiler's shuffle callback.
//!
//! The callback hands each piece of a list to `__kmpc_shuffle_*`, along with a distance that it
//! does not interpret. That argument can therefore carry any request. Besides shuffles, it moves
//! whole lists through shared memory, with one barrier where the compiler's own way takes two for
//! every four bytes. Once all is inlined the request is a constant.

use crate::mapping::{MAX_WARPS, warp_size};
use crate::shared;
use crate::warp::{Group, LaneMask, map_words};
use bytemuck::Pod;

pub const SCRATCH_WORDS: usize = 512;

const FIELD_BITS: u32 = 6;
const FIELD: u32 = (1 << FIELD_BITS) - 1;
const SHUFFLE: u32 = 0;
const WRITE: u32 = 1;
const READ: u32 = 2;

/// What to do with each piece of a list.
#[derive(Clone, Copy)]
pub enum Request {
    /// Fetch it from a higher lane. The last `absent_lanes` of the warp do not take part.
    Shuffle { delta: u32, absent_lanes: u32 },
    /// Append it to one of `slots` lists in the scratch memory.
    Write { slot: u32, slots: u32 },
    /// Fetch the next piece of such a list.
    Read { slot: u32, slots: u32 },
}

/// How many words of a slot have been written or read.
#[inline(always)]
fn cursor(slot: u32) -> *mut u32 {
    // SAFETY: there is a cursor for every slot.
    unsafe {
        shared!([u32; MAX_WARPS as usize])
            .cast::<u32>()
            .add(slot as usize)
    }
}

impl Request {
    /// Starts on a list, and returns the request as a positive number for the callback.
    #[inline(always)]
    pub fn begin(self) -> i16 {
        let (kind, low, high) = match self {
            Self::Shuffle {
                delta,
                absent_lanes,
            } => (SHUFFLE, delta, absent_lanes),
            Self::Write { slot, slots } => (WRITE, slot, slots),
            Self::Read { slot, slots } => (READ, slot, slots),
        };
        if kind != SHUFFLE {
            // SAFETY: one thread uses a slot between two barriers.
            unsafe { cursor(low & FIELD).write(0) };
        }
        ((kind << FIELD_BITS | high & FIELD) << FIELD_BITS | low & FIELD) as i16
    }
}

/// Carries out a request for one piece.
///
/// # Safety
/// `request` is from [`Request::begin`], or is a distance for which the whole warp makes this call.
#[inline(always)]
pub unsafe fn exchange<T: Pod>(piece: T, request: i16) -> T {
    let request = u32::from(request as u16);
    let (kind, high, low) = (
        request >> (2 * FIELD_BITS),
        request >> FIELD_BITS & FIELD,
        request & FIELD,
    );
    if kind == SHUFFLE {
        // SAFETY: the lanes that are not absent all make this request.
        return unsafe { Group::new(LaneMask::below(warp_size() - high)) }.fetch_down(piece, low);
    }
    let (slot, slots) = (low, high);
    // SAFETY: one thread uses a slot between two barriers, and `slots` whole lists fit.
    map_words(piece, |word| unsafe {
        let index = cursor(slot).read();
        cursor(slot).write(index + 1);
        let place = shared!([u32; SCRATCH_WORDS])
            .cast::<u32>()
            .add((index * slots + slot) as usize);
        if kind == WRITE {
            place.write(word);
            word
        } else {
            place.read()
        }
    })
}
