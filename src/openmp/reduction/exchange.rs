//! The runtime's end of the compiler's shuffle callback.
//!
//! The callback hands each piece of a list to `__kmpc_shuffle_*`, along with a distance that it
//! does not interpret. That argument can therefore carry any request. Besides shuffles, it moves
//! whole lists through shared memory, with one barrier where the compiler's own way takes two for
//! every four bytes. Once all is inlined the request is a constant.

use crate::arch::{self, LaneBits, ROW_SIZE};
use crate::mapping::{MAX_TEAM_SIZE, warp_size};
use crate::openmp::region::thread;
use crate::shared;
use crate::warp::{Group, LaneMask, map_words};
use bytemuck::Pod;

/// Room for three doubles from each of the 96 threads above the first warp of a default team.
pub const SCRATCH_WORDS: u32 = 576;
/// These first threads can all use the scratch memory. Of the others, only a warp's lane 0 can.
pub const SCRATCH_THREADS: u32 = 256;

const FIELD_BITS: u32 = 6;
const FIELD: u32 = (1 << FIELD_BITS) - 1;
const HALVE: i16 = 1 << (2 * FIELD_BITS);
const WRITE: i16 = 2 * HALVE;
const READ: i16 = WRITE + 1;
const COUNT: i16 = WRITE + 2;

/// What to do with each piece of a list.
#[derive(Clone, Copy)]
pub enum Request {
    /// Fetch it from a higher lane. The last `absent_lanes` of the warp do not take part.
    Shuffle { delta: u32, absent_lanes: u32 },
    /// Fetch it from the next block of this many lanes, for the warp's first block. All take part.
    Halve(u32),
    /// Append it to the list that starts at this word of the scratch memory.
    Write(u32),
    /// Fetch the next piece of such a list.
    Read(u32),
    /// Only add its words to what [`counted`] gives.
    Count,
}

/// The word of the scratch memory that this thread is at.
#[inline(always)]
fn cursor() -> *mut u32 {
    const fn index(thread: u32) -> usize {
        let beyond = thread.saturating_sub(SCRATCH_THREADS);
        (thread - beyond + beyond / 32) as usize
    }
    let cursors = shared!([u32; index(MAX_TEAM_SIZE)]).cast::<u32>();
    cursors.wrapping_add(index(thread()))
}

impl Request {
    /// Starts on a list, and returns the request as a positive number for the callback.
    #[inline(always)]
    pub fn begin(self) -> i16 {
        let (request, first) = match self {
            Self::Shuffle {
                delta,
                absent_lanes,
            } => return ((absent_lanes & FIELD) << FIELD_BITS | delta & FIELD) as i16,
            Self::Halve(size) if size < ROW_SIZE => return HALVE | size as i16,
            Self::Halve(size) => return size as i16,
            Self::Write(first) => (WRITE, first),
            Self::Read(first) => (READ, first),
            Self::Count => (COUNT, 0),
        };
        // SAFETY: no other thread that uses the scratch memory has this cursor.
        unsafe { cursor().write(first) };
        request
    }
}

/// The total of this thread's last [`Request::Count`].
#[inline(always)]
pub fn counted() -> u32 {
    // SAFETY: as in `begin`.
    unsafe { cursor().read() }
}

/// Carries out a request for one piece.
///
/// # Safety
/// `request` is from [`Request::begin`], or is a distance for which the whole warp makes this call.
#[inline(always)]
pub unsafe fn exchange<T: Pod>(piece: T, request: i16) -> T {
    if request < HALVE {
        let (absent_lanes, delta) = (request as u32 >> FIELD_BITS & FIELD, request as u32 & FIELD);
        // SAFETY: the lanes that are not absent all make this request.
        let lanes = unsafe { Group::new(LaneMask::below(warp_size() - absent_lanes)) };
        return lanes.fetch_down(piece, delta);
    }
    if request < WRITE {
        let (lanes, size) = (LaneMask::full().bits() as LaneBits, request as u32 & FIELD);
        // SAFETY: the whole warp makes this request, with a power of two below the row's size.
        return map_words(piece, |word| unsafe {
            arch::row_sibling(lanes, word, size)
        });
    }
    // SAFETY: the whole list fits, and one thread uses its place between two barriers.
    map_words(piece, |word| unsafe {
        let index = cursor().read();
        cursor().write(index + 1);
        let scratch = shared!([u64; SCRATCH_WORDS as usize / 2]).cast::<u32>();
        let place = scratch.wrapping_add(index as usize);
        match request {
            READ => return place.read(),
            WRITE => place.write(word),
            _ => {}
        }
        word
    })
}
