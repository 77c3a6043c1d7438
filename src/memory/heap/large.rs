//! Blocks that are runs of whole pages.

use super::pages::{LARGE, PAGE_BYTES, PAGE_COUNT, Page};
use crate::sync::{Atomic, Ordering::*, fence, scope::Device};
use core::{ops::Range, ptr::NonNull};

/// Where the next search starts. Moving it on keeps threads from racing for the same run.
static ROVER: Atomic<u32, Device> = Atomic::new(0);
/// The length of the block that starts at each page.
static LENGTHS: [Atomic<u32, Device>; PAGE_COUNT as usize] = [const { Atomic::new(0) }; _];

#[inline(never)]
pub fn allocate(size: usize) -> Option<NonNull<u8>> {
    let length = u32::try_from(size.div_ceil(PAGE_BYTES))
        .ok()
        .filter(|&n| n <= PAGE_COUNT)?;
    let origin = ROVER.fetch_add(length, Relaxed) % PAGE_COUNT;
    let mut start = origin;
    while start < origin + PAGE_COUNT {
        let run = start..start + length;
        if start < PAGE_COUNT && run.end > PAGE_COUNT {
            start = PAGE_COUNT;
        } else if run.end > 2 * PAGE_COUNT {
            break;
        } else if let Err(obstacle) = claim(run) {
            start = obstacle + 1;
        } else {
            fence::<Device>(Acquire);
            LENGTHS[Page::new(start).index()].store(length, Relaxed);
            return Page::new(start).at(0);
        }
    }
    None
}

/// Claims all pages of a run, or names one that is in use.
#[inline]
fn claim(run: Range<u32>) -> Result<(), u32> {
    if let Some(used) = run.clone().rfind(|&page| !Page::new(page).is_free()) {
        return Err(used);
    }
    let Some(lost) = run
        .clone()
        .find(|&page| Page::new(page).claim(LARGE, 1, 1).1 == 0)
    else {
        return Ok(());
    };
    release(run.start..lost);
    Err(lost)
}

#[inline]
fn release(run: Range<u32>) {
    run.for_each(|page| Page::new(page).release(1));
}

#[inline(never)]
pub fn free(first: Page) {
    let (start, length) = (first.index() as u32, LENGTHS[first.index()].load(Relaxed));
    fence::<Device>(Release);
    release(start..start + length);
}

#[inline]
pub fn capacity(first: Page) -> usize {
    LENGTHS[first.index()].load(Relaxed) as usize * PAGE_BYTES
}
