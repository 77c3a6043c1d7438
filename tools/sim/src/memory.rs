//! Bounds-checked memory.

use crate::program::{Variable, address};
use crate::{Fault, FaultKind};
use std::ops::Range;
use std::sync::Arc;

/// What memory holds before it is written, where that is not promised to be zero.
pub const JUNK: u8 = 0xcd;
const CAPACITY: u64 = 16 << 30;

/// Why a value must not be used.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Doubt(u32);

impl Doubt {
    /// The value is sound.
    pub const NONE: Self = Self(u32::MAX);
    /// The byte has not been written, nor read so far.
    pub const UNWRITTEN: Self = Self(u32::MAX - 1);

    /// The value stems from this load of unwritten memory, or this read of an absent lane.
    pub fn from(pc: u32) -> Self {
        Self(pc)
    }

    pub fn pc(self) -> u32 {
        self.0
    }
}

/// Who made a region, and whether it can be used.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub enum Owner {
    #[default]
    Thread,
    Variable(Arc<str>),
    Host,
    Malloc,
    Freed,
}

/// One variable, allocation or stack.
#[derive(Clone, Default)]
pub struct Region {
    pub address: u64,
    pub size: u64,
    pub owner: Owner,
    pub read_only: bool,
    /// Shared variables and stacks get their bytes when they are first used.
    pub bytes: Vec<u8>,
    /// One for each byte. Those past the end are sound.
    pub doubts: Vec<Doubt>,
}

impl Region {
    /// A region for a variable, as yet without bytes.
    pub fn of(variable: &Variable) -> Self {
        Self {
            address: variable.address,
            size: variable.size,
            owner: Owner::Variable(variable.name.as_str().into()),
            read_only: variable.read_only,
            ..Self::default()
        }
    }

    #[inline]
    fn holds(&self, address: u64, size: u64) -> bool {
        let offset = address.wrapping_sub(self.address);
        offset <= self.size && size <= self.size - offset
    }

    /// Where an access lies in `bytes`.
    #[inline]
    pub fn span(&self, address: u64, size: u64) -> Range<usize> {
        let start = (address - self.address) as usize;
        start..start + size as usize
    }

    #[inline]
    pub fn get(&self, span: Range<usize>) -> u64 {
        match self.bytes[span] {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            ref bytes => bytes.iter().rfold(0, |n, &b| (n << 8) | u64::from(b)),
        }
    }

    #[inline]
    pub fn set(&mut self, span: Range<usize>, value: u64) {
        let (bytes, value) = (&mut self.bytes[span], value.to_le_bytes());
        match bytes.len() {
            4 => bytes.copy_from_slice(&value[..4]),
            8 => bytes.copy_from_slice(&value),
            size => bytes.copy_from_slice(&value[..size]),
        }
    }

    /// The doubt about a value. One sound byte clears it, since the rest may be padding.
    #[inline]
    pub fn doubt(&self, span: Range<usize>) -> Doubt {
        match self.doubts.get(span) {
            Some(doubts @ [first, ..]) if !doubts.contains(&Doubt::NONE) => *first,
            _ => Doubt::NONE,
        }
    }

    #[inline]
    pub fn set_doubt(&mut self, span: Range<usize>, doubt: Doubt) {
        if doubt == Doubt::NONE && span.start >= self.doubts.len() {
            return;
        }
        if self.doubts.len() < span.end {
            self.doubts.resize(span.end, Doubt::NONE);
        }
        self.doubts[span].fill(doubt);
    }

    /// Names an address by its place in or after this region.
    pub fn describe(&self, address: u64) -> String {
        let (offset, size) = (address.wrapping_sub(self.address) as i64, self.size);
        let what = match &self.owner {
            Owner::Variable(name) => {
                let shared = address::window(self.address) == address::SHARED;
                let space = if shared { "shared" } else { "global" };
                format!("{space} `{:#}`", rustc_demangle::demangle(name))
            }
            Owner::Thread => "the stack".into(),
            Owner::Host => format!("the buffer at {:#x}", self.address),
            Owner::Malloc => format!("the heap block at {:#x}", self.address),
            Owner::Freed => format!("the freed block at {:#x}", self.address),
        };
        format!("offset {offset} of {what} ({size} bytes)")
    }
}

/// Global memory, or one team's shared memory.
#[derive(Clone, Default)]
pub struct Memory {
    /// By rising address. Addresses are never reused, so a stale pointer always faults.
    regions: Vec<Region>,
    last_used: usize,
    allocated: u64,
}

impl Memory {
    pub fn new(regions: Vec<Region>) -> Self {
        Self {
            regions,
            ..Self::default()
        }
    }

    /// Adds a zeroed region, if there is room.
    pub fn allocate(&mut self, size: u64, owner: Owner) -> Option<&mut Region> {
        self.allocated = self
            .allocated
            .checked_add(size)
            .filter(|&n| n <= CAPACITY)?;
        let last = self.regions.last();
        self.regions.push(Region {
            address: last.map_or(address::GLOBAL, |r| address::after(r.address, r.size)),
            size,
            owner,
            bytes: vec![0; size as usize],
            ..Region::default()
        });
        self.regions.last_mut()
    }

    /// Frees the region that `owner` allocated at `address`.
    pub fn free(&mut self, address: u64, owner: &Owner) -> Result<(), Fault> {
        match self.regions.binary_search_by_key(&address, |r| r.address) {
            Ok(index) if self.regions[index].owner == *owner => {
                let region = &mut self.regions[index];
                (region.owner, region.bytes) = (Owner::Freed, Vec::new());
                self.allocated -= region.size;
                Ok(())
            }
            _ => Err(self.bad("free", address)),
        }
    }

    /// The region that holds all of an access, which `verb` names in a fault.
    pub fn find(&self, address: u64, size: u64, verb: &str) -> Result<&Region, Fault> {
        Ok(&self.regions[self.position(address, size, verb)?])
    }

    #[inline]
    pub fn find_mut(&mut self, address: u64, size: u64, verb: &str) -> Result<&mut Region, Fault> {
        self.last_used = self.position(address, size, verb)?;
        Ok(&mut self.regions[self.last_used])
    }

    #[inline]
    fn position(&self, address: u64, size: u64, verb: &str) -> Result<usize, Fault> {
        let fits = |&index: &usize| {
            let region = self.regions.get(index);
            region.is_some_and(|r| r.holds(address, size) && !matches!(r.owner, Owner::Freed))
        };
        let search = || Some(self.count_up_to(address).wrapping_sub(1)).filter(fits);
        let found = Some(self.last_used).filter(fits).or_else(search);
        found.ok_or_else(|| self.bad(&format!("{verb} of {size} bytes"), address))
    }

    fn count_up_to(&self, address: u64) -> usize {
        self.regions.partition_point(|r| r.address <= address)
    }

    #[cold]
    fn bad(&self, what: &str, address: u64) -> Fault {
        let above = self.count_up_to(address);
        let near = self
            .regions
            .iter()
            .take(above + 1)
            .skip(above.saturating_sub(1));
        let near = near.filter(|r| address::window(r.address) == address::window(address));
        let distance = |r: &&Region| address.abs_diff(address.clamp(r.address, r.address + r.size));
        let place = match near.min_by_key(distance) {
            Some(region) => region.describe(address),
            None => format!("{address:#x}, which is not device memory"),
        };
        Fault::new(FaultKind::Address, format!("{what} at {place}"))
    }
}
