//! `single copyprivate`: one thread's variables go to the others.
//!
//! They may be on its stack, which no other thread can address, and the compiler does not say how
//! large they are. So its own copy function first moves them to a block that could hold any stack.

use super::{escaping, region};
use crate::arch;
use crate::memory::heap;
use core::{ptr::NonNull, slice};

/// An array of pointers to the variables.
pub type List = *mut *mut u8;
/// Assigns each variable of the second list to that of the first.
pub type CopyFn = unsafe extern "C" fn(List, List);

/// The largest stack that any GPU gives a thread.
const MAX_STACK_BYTES: usize = 512 << 10;
const STACK_ALIGN: usize = 256;
/// A C++ `operator=` may read the object that it assigns to, so this much of each starts as zeroes.
const ZEROED_BYTES: usize = 256;
/// Other teams hold their blocks only briefly, so a full heap is worth this many more tries.
const TRIES: u32 = 1000;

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
            let staging = stage(slice::from_raw_parts(list, count));
            copy(staging, list);
            staged().set(staging);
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

/// A list like `variables`, in which those on the stack are replaced with heap memory at the
/// same distances from each other.
#[inline]
fn stage(variables: &[*mut u8]) -> List {
    let on_stack = || {
        variables
            .iter()
            .filter(|&&variable| arch::is_on_stack(variable))
    };
    let lowest = on_stack()
        .map(|variable| variable.addr() / STACK_ALIGN * STACK_ALIGN)
        .min();
    let list_bytes = size_of_val(variables).next_multiple_of(STACK_ALIGN);
    let bytes = list_bytes + lowest.map_or(0, |_| MAX_STACK_BYTES - STACK_ALIGN);
    let attempt = |_| {
        heap::allocate(bytes, STACK_ALIGN).or_else(|| {
            arch::pause_for(1024);
            None
        })
    };
    let block = (0..TRIES)
        .find_map(attempt)
        .unwrap_or_else(|| escaping::allocate_or_stop(bytes))
        .as_ptr();
    for (index, &variable) in variables.iter().enumerate() {
        let offset = lowest
            .filter(|_| arch::is_on_stack(variable))
            .map(|lowest| variable.addr() - lowest);
        let staged = offset.map_or(variable, |offset| block.wrapping_add(list_bytes + offset));
        // SAFETY: the block starts with room for the list, and has room for what is zeroed.
        unsafe {
            block.cast::<*mut u8>().add(index).write(staged);
            if offset.is_some_and(|offset| list_bytes + offset + ZEROED_BYTES <= bytes) {
                staged.write_bytes(0, ZEROED_BYTES);
            }
        }
    }
    block.cast()
}
