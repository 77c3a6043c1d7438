//! Blocks that share a page. The lanes that want one size claim room together, with one atomic,
//! and then find their bits in the page's map, with one for each word.

use super::MIN_ALIGN;
use super::pages::{PAGE_BYTES, PAGE_COUNT, Page};
use crate::mapping::{team_rank, warp_id};
use crate::op;
use crate::sync::{Atomic, Ordering::*, fence, scope::Device};
use crate::warp::{Group, LaneMask};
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
        let has_claim = group.rank().wrapping_sub(served) < taken;
        let claimants = group.partition(has_claim);
        if has_claim {
            let page = Page::new(page);
            block = page.at((take_bit(claimants, page, held / 32, capacity) as usize) << size_log2);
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

/// Sets a clear bit for each lane, looking from `start` on. Their claims mean that there are enough.
#[inline]
fn take_bit(mut seekers: Group, page: Page, mut start: u32, capacity: u32) -> u32 {
    let in_page = u32::MAX >> (32 - capacity.clamp(1, 32));
    loop {
        let own = start.wrapping_add(seekers.rank()) & ((capacity - 1) / 32);
        let clear = !map_word(page, own).load(Relaxed) & in_page;
        let Some(finder) = seekers.ballot(clear != 0).first() else {
            start = start.wrapping_add(seekers.size());
            continue;
        };
        let [word, clear] = seekers.fetch([own, clear], finder);
        let place = LaneMask::from_bits(clear.into()).nth(seekers.rank());
        let bit = place.map_or(0, |place| 1 << place);
        let (bits, mut used) = (seekers.reduce(bit, op::Or), 0);
        if seekers.is_leader() {
            used = map_word(page, word).fetch_or(bits, Relaxed);
        }
        let is_served = bit & !seekers.broadcast(used) != 0;
        (seekers, start) = (seekers.partition(is_served), word);
        if is_served {
            return word * 32 + bit.trailing_zeros();
        }
    }
}

#[inline]
pub fn free(page: Page, slot: u32) {
    let group = Group::here().partition_by(page.index() as u32);
    group.sync();
    fence::<Device>(Release);
    let neighbours = group.partition_by(slot / 32);
    let bits = neighbours.reduce(1u32 << (slot % 32), op::Or);
    if neighbours.is_leader() {
        // Should the page be reused before this lands, its next user only finds bits busy for a moment.
        map_word(page, slot / 32).fetch_and(!bits, Relaxed);
    }
    if group.is_leader() {
        page.release(group.size());
    }
}

#[inline(always)]
fn map_word(page: Page, word: u32) -> &'static Atomic<u32, Device> {
    &MAPS[page.index()][word as usize % MAP_WORDS]
}
