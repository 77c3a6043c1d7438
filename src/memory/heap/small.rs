//! Blocks that share a page. The lanes that want one size claim room together, with one atomic,
//! and each then finds its own bit in the page's map.

use super::MIN_ALIGN;
use super::pages::{PAGE_BYTES, PAGE_COUNT, Page};
use crate::mapping::{lane_id, team_rank, warp_id};
use crate::sync::{Atomic, Ordering::*, fence, scope::Device};
use crate::warp::Group;
use core::ptr::NonNull;

/// Warps spread over this many pages of each size, so that few meet at one header.
const SHARDS: u32 = 64;
const SIZES: u32 = PAGE_BYTES.ilog2() - MIN_ALIGN.ilog2();
/// The step from page to page in a search. It is odd, and so visits them all.
const STRIDE: u32 = SHARDS * SIZES + 1;
const MAP_WORDS: usize = PAGE_BYTES / MIN_ALIGN / 32;

/// One bit for each block that is in use.
static MAPS: [[Atomic<u32, Device>; MAP_WORDS]; PAGE_COUNT as usize] =
    [const { [const { Atomic::new(0) }; _] }; _];
/// For each shard and size, how many steps its last search went.
static SEARCHED: [Atomic<u32, Device>; (SHARDS * SIZES) as usize] = [const { Atomic::new(0) }; _];

#[inline]
pub fn allocate(size: usize) -> Option<NonNull<u8>> {
    let size_log2 = usize::BITS - (size - 1).leading_zeros();
    let capacity = PAGE_BYTES as u32 >> size_log2;
    let group = Group::here().partition_by(size_log2);
    let mut block = None;
    let mut served = 0;
    while served < group.size() {
        let mut room = [0; 3];
        if group.is_leader() {
            room = find_room(size_log2, group.size() - served, capacity);
        }
        let [page, held, taken] = group.broadcast(room);
        if taken == 0 {
            break;
        }
        let place = group.rank().wrapping_sub(served);
        if place < taken {
            let page = Page::new(page);
            block = page.at((take_bit(page, held + place, capacity) as usize) << size_log2);
        }
        served += taken;
    }
    // The last owner of the bit, or of the page that the leader claimed, is done with the memory.
    fence::<Device>(Acquire);
    group.sync();
    block
}

/// Claims up to `wanted` blocks on one page. Returns the page, the claims that it had before, and
/// the number taken, which is 0 if no page has room.
///
/// Inlined, it would take an unoptimised caller past the 64 registers that 1024 threads leave each.
#[inline(never)]
fn find_room(size_log2: u32, wanted: u32, capacity: u32) -> [u32; 3] {
    let shard = team_rank().wrapping_mul(5).wrapping_add(warp_id()) % SHARDS;
    let home = (shard * SIZES + size_log2 - MIN_ALIGN.ilog2()) % (SHARDS * SIZES);
    let searched = &SEARCHED[home as usize];
    let start = searched.load(Relaxed);
    for step in start..start + PAGE_COUNT {
        let page = home + step * STRIDE;
        let (held, taken) = Page::new(page).claim(size_log2, wanted, capacity);
        if taken != 0 {
            if step != start {
                searched.store(step % PAGE_COUNT, Relaxed);
            }
            return [page, held, taken];
        }
    }
    [0; 3]
}

/// Sets a clear bit, trying `slot` first. A claim on the page means that there is one.
#[inline]
fn take_bit(page: Page, mut slot: u32, capacity: u32) -> u32 {
    let in_page = u32::MAX >> (32 - capacity.clamp(1, 32));
    loop {
        slot &= capacity - 1;
        let bit = 1 << (slot % 32);
        let used = map_word(page, slot).fetch_or(bit, Relaxed);
        if used & bit == 0 {
            return slot;
        }
        // Lanes look from different places, so that they do not all pick the same bit.
        let clear = (!used & in_page).rotate_right(lane_id());
        slot = slot / 32 * 32
            + if clear == 0 {
                32
            } else {
                (clear.trailing_zeros() + lane_id()) % 32
            };
    }
}

#[inline]
pub fn free(page: Page, slot: u32) {
    let group = Group::here().partition_by(page.index() as u32);
    group.sync();
    fence::<Device>(Release);
    // Should the page be reused before this lands, its next user only finds one bit busy for a moment.
    map_word(page, slot).fetch_and(!(1 << (slot % 32)), Relaxed);
    if group.is_leader() {
        page.release(group.size());
    }
}

#[inline(always)]
fn map_word(page: Page, slot: u32) -> &'static Atomic<u32, Device> {
    &MAPS[page.index()][slot as usize / 32 % MAP_WORDS]
}
