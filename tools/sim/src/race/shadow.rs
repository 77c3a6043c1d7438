//! What the race detector remembers about each piece of memory.

use super::{ThreadId, clock::Clock};
use crate::program::Scope;
use rustc_hash::FxHashMap;

/// Accesses are recorded per aligned cell of this many bytes.
pub const CELL: u64 = 8;
const PAGE_CELLS: u64 = 128;
/// The most records that a cell keeps.
const MAX_WAYS: usize = 16;
/// The most unordered records of one kind, such as reads, that are kept for the same bytes.
const MAX_PEERS: usize = 4;

/// One access to one cell.
#[derive(Clone, Copy, Default)]
pub struct Access {
    pub thread: ThreadId,
    pub time: u32,
    pub pc: u32,
    /// A bit for each byte of the cell. An unused record has none.
    pub bytes: u8,
    pub writes: bool,
    pub scope: Scope,
}

impl Access {
    /// Whether all that would race with `old` would also race with this later access.
    fn stands_for(&self, old: &Self) -> bool {
        old.bytes & !self.bytes == 0 && self.writes >= old.writes && self.scope <= old.scope
    }
}

/// `ways` records for each cell. It widens only when a cell needs more.
#[derive(Default)]
struct Page {
    ways: usize,
    records: Vec<Access>,
}

impl Page {
    fn widen(&mut self) {
        let ways = (2 * self.ways).max(1);
        let mut records = vec![Access::default(); ways * PAGE_CELLS as usize];
        for (new, old) in records
            .chunks_mut(ways)
            .zip(self.records.chunks(self.ways.max(1)))
        {
            new[..old.len()].copy_from_slice(old);
        }
        *self = Self { ways, records };
    }
}

/// What has been released through an atomic variable, to the threads within `scope` of `source`.
pub struct Signal {
    pub source: ThreadId,
    pub scope: Scope,
    pub clock: Clock,
}

/// The history of global memory, or of one team's shared memory.
#[derive(Default)]
pub struct Shadow {
    pages: FxHashMap<u64, Page>,
    pub(super) signals: FxHashMap<u64, Vec<Signal>>,
    evictions: usize,
}

impl Shadow {
    /// Records an access, and returns an earlier one that it races with.
    #[inline]
    pub(super) fn record(
        &mut self,
        cell: u64,
        new: Access,
        warp_size: u32,
        is_known: impl Fn(&Access) -> bool,
    ) -> Option<Access> {
        let page = self.pages.entry(cell / PAGE_CELLS).or_default();
        let cell = (cell % PAGE_CELLS) as usize;
        let ways = page.ways;
        let (mut race, mut free, mut peers, mut peer_count) = (None, None, [0; MAX_WAYS], 0);
        for (way, old) in page.records[cell * ways..][..ways].iter_mut().enumerate() {
            if old.bytes & new.bytes != 0 {
                let distance = old.thread.distance(new.thread, warp_size);
                let conflicts = (old.writes || new.writes) && distance > old.scope.min(new.scope);
                let redundant = new.stands_for(old);
                if (conflicts || redundant) && (distance == Scope::Thread || is_known(old)) {
                    old.bytes = if redundant { 0 } else { old.bytes };
                } else if conflicts {
                    race = Some(*old);
                } else if old.writes == new.writes {
                    peers[peer_count] = way;
                    peer_count += 1;
                }
            }
            if old.bytes == 0 {
                free = Some(way);
            }
        }
        let mut victim = |choices: usize| {
            self.evictions = self.evictions.wrapping_mul(0x9e37_79b9).wrapping_add(1);
            (self.evictions >> 16) % choices
        };
        let way = match free {
            _ if peer_count >= MAX_PEERS => peers[victim(peer_count)],
            Some(way) => way,
            None if ways == MAX_WAYS => victim(ways),
            None => {
                page.widen();
                ways
            }
        };
        page.records[cell * page.ways + way] = new;
        race
    }
}
