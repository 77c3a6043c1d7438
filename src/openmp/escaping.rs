//! Memory for the locals that other threads may reach, since no thread can address another's stack.
//!
//! Where all threads run the serial code, each allocates its own copy of a variable that should be
//! the team's. That matters for `lastprivate` on `distribute`: one thread's copy gets the value,
//! and all threads write theirs back. Such blocks are therefore linked, so that the value can be
//! passed on.

use super::allocator::block_or_stop;
use super::region::{self, thread};
use crate::arch;
use crate::memory::heap;
use core::ptr::{self, NonNull};

/// Stands before each block of the serial code.
#[repr(C, align(16))]
struct Link {
    previous: u32,
    size: usize,
}

team_state! {
    /// The heap's number for a thread's newest linked block, or 0.
    newest: [u32];
    /// The thread that ran the last iteration of the last loop.
    last_iteration_thread: u32;
}

#[inline(always)]
pub(super) fn init_thread() {
    newest().mine().set(0);
}

#[inline(always)]
fn is_linked() -> bool {
    region::is_replicated() && region::team_level().get() == 0
}

/// Memory for a local.
#[inline(always)]
pub fn allocate(size: usize) -> *mut u8 {
    let is_linked = is_linked();
    let header = if is_linked { size_of::<Link>() } else { 0 };
    let link = block_or_stop(size.saturating_add(header), align_of::<Link>());
    if !is_linked {
        return link.as_ptr();
    }
    let (number, link) = (heap::number_of(link), link.cast::<Link>().as_ptr());
    // SAFETY: the block is aligned, and has room for the link.
    unsafe {
        link.write(Link {
            previous: newest().mine().get(),
            size,
        });
        newest().mine().set(number);
        link.add(1).cast()
    }
}

/// Frees a local.
///
/// # Safety
/// `block` is this thread's newest from [`allocate`], and was made at this level.
#[inline(always)]
pub unsafe fn free(mut block: *mut u8) {
    // SAFETY: at the same level, the block has a link exactly if a new one would.
    unsafe {
        if is_linked() {
            block = block.sub(size_of::<Link>());
            newest().mine().set((*block.cast::<Link>()).previous);
        }
        heap::free(NonNull::new_unchecked(block));
    }
}

/// Notes that this thread runs the last iteration of a loop of the team's region.
#[inline(always)]
pub(super) fn note_last_iteration() {
    if newest().mine().get() != 0 && region::depth().mine().get() == 0 {
        last_iteration_thread()
            .atomic()
            .store(thread(), crate::sync::Ordering::Relaxed);
    }
}

/// Readies [`share_last_iteration`] for a team that may get no iteration.
#[inline(always)]
pub(super) fn init_team() {
    last_iteration_thread().set(0);
}

/// Gives all threads the serial code's locals as the thread of the last iteration has them.
///
/// # Safety
/// All threads of the serial code make this call, after a `distribute` loop.
#[inline(always)]
pub unsafe fn share_last_iteration() {
    let mut mine = newest().mine().get();
    if mine == 0 {
        return;
    }
    // SAFETY: all threads have blocks of the same sizes, which rest between these barriers.
    unsafe {
        arch::aligned_barrier();
        let mut theirs = newest().of(last_iteration_thread().get()).get();
        while mine != theirs {
            let (from, to) = (
                heap::numbered(theirs).cast::<Link>(),
                heap::numbered(mine).cast::<Link>(),
            );
            ptr::copy_nonoverlapping(from.add(1).cast::<u8>(), to.add(1).cast(), (*to).size);
            (mine, theirs) = ((*to).previous, (*from).previous);
        }
        arch::aligned_barrier();
    }
}
