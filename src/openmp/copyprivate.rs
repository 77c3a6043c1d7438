//! `single copyprivate`: one thread's variables go to the others.
//!
//! They may be on its stack, which no other thread can address, and the compiler does not say how
//! large they are. So the others assign from an image of that whole stack, on the heap.

use super::{allocator::block_or_stop, region};
use crate::arch;
use crate::memory::heap;
use core::{ops::Range, ptr, ptr::NonNull, slice};

/// An array of pointers to the variables.
pub type List = *mut *mut u8;
/// Assigns each variable of the second list to that of the first.
pub type CopyFn = unsafe extern "C" fn(List, List);

/// A stack lies at one end of an aligned window of this size, and grows towards the other.
const STACK_WINDOW: usize = 1 << 24;
/// The image keeps the alignment of what is on the stack, up to this.
const STACK_ALIGN: usize = 256;

team_state! {
    staged: List;
}

/// # Safety
/// All threads of the region make this call, and one of them is the source.
#[inline]
pub unsafe fn broadcast(list: List, count: usize, copy: CopyFn, is_source: bool) {
    // It stands for the barrier of the `single`, so tasks end here too.
    let Some(members) = region::members().filter(|_| super::tasks::barrier()) else {
        return;
    };
    // SAFETY: the staged list is complete before the barrier, and freed after the next.
    unsafe {
        if is_source {
            staged().set(stage(list, count));
        }
        members.wait();
        if !is_source {
            copy(list, staged().get());
        }
        members.wait();
        if is_source {
            heap::free(NonNull::new_unchecked(staged().get().cast()));
        }
    }
}

/// The whole words of the stack from its start to `here`.
#[inline(always)]
fn frames_before(here: usize) -> Range<usize> {
    let (window, here) = (here / STACK_WINDOW * STACK_WINDOW, here / 8 * 8);
    if here - window < STACK_WINDOW / 2 {
        window..here
    } else {
        here..window + STACK_WINDOW
    }
}

/// A block with a list like `list`, and then an image of the callers' frames. Addresses in those
/// frames are moved to the image, in the list and in objects that point into themselves.
///
/// It stays out of line, so that its own frame comes after theirs.
#[unsafe(export_name = "__gridrt_stage_variables")]
#[cfg_attr(gpu, linkage = "weak")]
unsafe extern "C" fn stage(list: List, count: usize) -> List {
    // SAFETY: the compiler's list has so many elements.
    let variables = unsafe { slice::from_raw_parts(list, count) };
    let mut marker = 0u64;
    let frames = if variables
        .iter()
        .any(|&variable| arch::is_on_stack(variable))
    {
        frames_before((&raw mut marker).expose_provenance())
    } else {
        0..0
    };
    let offset = size_of_val(variables).next_multiple_of(STACK_ALIGN) + frames.start % STACK_ALIGN;
    let block = block_or_stop(offset + frames.len(), STACK_ALIGN).as_ptr();
    let image = block.wrapping_add(offset);
    let moved = |word: usize| {
        if frames.contains(&word) {
            word - frames.start + image.expose_provenance()
        } else {
            word
        }
    };
    // SAFETY: the block has room for both, and the frames are this thread's.
    unsafe {
        for (index, variable) in variables.iter().enumerate() {
            block
                .cast::<usize>()
                .add(index)
                .write(moved(variable.expose_provenance()));
        }
        for at in frames.clone().step_by(8) {
            let word = ptr::with_exposed_provenance::<usize>(at).read_volatile();
            image
                .add(at - frames.start)
                .cast::<usize>()
                .write(moved(word));
        }
    }
    block.cast()
}
