//! The device data environment: which host memory has a copy on the device.

use crate::abi::{Item, Map};
use anyhow::{Result, bail, ensure};
use gridrt_sim::Device;
use std::collections::{BTreeMap, BTreeSet};
use std::slice;

/// Device copies keep their original's position within a block of this size.
const ALIGN: u64 = 256;

struct Mapping {
    size: u64,
    device: u64,
    /// `None` if it stays, as a `declare target` variable does.
    references: Option<u32>,
}

/// All methods that take items read or write the host memory that those name.
#[derive(Default)]
pub struct Mappings {
    /// By host address.
    table: BTreeMap<u64, Mapping>,
    /// The host addresses of the pointers that are attached.
    attached: BTreeSet<u64>,
}

/// The host's bytes at an address.
///
/// # Safety
/// The program has named them in a clause or call, and does not touch them meanwhile.
pub unsafe fn host_bytes<'a>(start: u64, size: u64) -> &'a mut [u8] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts_mut(start as *mut u8, size as usize) }
}

impl Item {
    fn has_storage(&self) -> bool {
        self.size != 0
            && !self
                .map
                .intersects(Map::LITERAL | Map::PRIVATE | Map::ATTACH)
    }

    /// The host pointer through which the program reaches the item.
    ///
    /// # Safety
    /// The item is as clang passed it.
    unsafe fn origin(&self) -> u64 {
        if !self.map.intersects(Map::POINTER_AND_OBJECT | Map::ATTACH) {
            return self.base;
        }
        // SAFETY: for these kinds the base is the address of a pointer.
        unsafe { (self.base as *const u64).read_unaligned() }
    }
}

impl Mappings {
    /// Pairs host memory with device memory for good.
    pub fn associate(&mut self, host: u64, size: u64, device: u64) {
        self.table.insert(
            host,
            Mapping {
                size,
                device,
                references: None,
            },
        );
    }

    /// Undoes [`Self::associate`], and says whether there was such a pair.
    pub fn disassociate(&mut self, host: u64) -> bool {
        let is_paired = self
            .table
            .get(&host)
            .is_some_and(|m| m.references.is_none());
        is_paired && self.table.remove(&host).is_some()
    }

    /// The host address of the last mapping that overlaps a range. An empty range may touch its end.
    fn find(&self, start: u64, size: u64) -> Option<u64> {
        let (&host, mapping) = self
            .table
            .range(..start.saturating_add(size.max(1)))
            .next_back()?;
        (start < host + mapping.size + u64::from(size == 0)).then_some(host)
    }

    /// The device address of `pointer`, by the mapping that overlaps a range.
    pub fn translate(&self, pointer: u64, start: u64, size: u64) -> Option<u64> {
        let host = self.find(start, size)?;
        Some(
            self.table[&host]
                .device
                .wrapping_add(pointer.wrapping_sub(host)),
        )
    }

    /// What a kernel or `use_device_ptr` gets for an item. An unmapped pointer keeps its value.
    ///
    /// # Safety
    /// The item is as clang passed it.
    pub unsafe fn device_base(&self, item: &Item) -> u64 {
        // SAFETY: the caller's promise.
        let origin = unsafe { item.origin() };
        self.translate(origin, item.start, item.size)
            .unwrap_or(origin)
    }

    fn require_present(&self, item: &Item) -> Result<()> {
        let is_missing =
            item.map.contains(Map::PRESENT) && self.find(item.start, item.size).is_none();
        ensure!(
            !is_missing,
            "{} bytes at {:#x} must be present, but are not mapped",
            item.size,
            item.start
        );
        Ok(())
    }

    /// Enters a construct. Each mapping gains one reference, however many items lie in it.
    ///
    /// # Safety
    /// The items are as clang passed them.
    pub unsafe fn enter(&mut self, device: &mut Device, items: &[Item]) -> Result<()> {
        items
            .iter()
            .try_for_each(|item| self.require_present(item))?;
        let mut stored: Vec<_> = items.iter().filter(|item| item.has_storage()).collect();
        stored.sort_by_key(|item| std::cmp::Reverse(item.size));
        let (mut new, mut used) = (BTreeSet::new(), BTreeSet::new());
        for &&Item {
            start, size, map, ..
        } in &stored
        {
            let host = self.find(start, size).unwrap_or(start);
            if let Some(mapping) = self.table.get(&host) {
                let fits = host <= start && start + size <= host + mapping.size;
                ensure!(
                    fits || map.contains(Map::IMPLICIT),
                    "{size} bytes at {start:#x} are only partly mapped"
                );
            } else {
                let device = device.alloc(start % ALIGN + size)? + start % ALIGN;
                self.table.insert(
                    host,
                    Mapping {
                        size,
                        device,
                        references: Some(0),
                    },
                );
                new.insert(host);
            }
            used.insert(host);
        }
        for host in used {
            self.table
                .entry(host)
                .and_modify(|m| m.references = m.references.map(|n| n + 1));
        }
        let is_new = |all: &Self, start, size| {
            all.find(start, size)
                .is_some_and(|host| new.contains(&host))
        };
        for item in stored {
            if item.map.contains(Map::TO)
                && (item.map.contains(Map::ALWAYS) || is_new(self, item.start, item.size))
            {
                // SAFETY: the caller's promise.
                unsafe { self.transfer(device, item, Map::TO)? };
            }
        }
        for item in items {
            let attaches = item.map.contains(Map::POINTER_AND_OBJECT)
                || (item.map.contains(Map::ATTACH)
                    && (item.map.contains(Map::ALWAYS)
                        || is_new(self, item.base, 1)
                        || is_new(self, item.start, 0)));
            if let Some(slot) = self.translate(item.base, item.base, 1).filter(|_| attaches)
                // SAFETY: the caller's promise.
                && let Some(value) = self.translate(unsafe { item.origin() }, item.start, 0)
            {
                self.attached.insert(item.base);
                device.write(slot, &value.to_le_bytes())?;
            }
        }
        Ok(())
    }

    /// Leaves a construct, copying back and freeing what has lost its last reference.
    ///
    /// # Safety
    /// The items are as clang passed them.
    pub unsafe fn exit(&mut self, device: &mut Device, items: &[Item]) -> Result<()> {
        items
            .iter()
            .try_for_each(|item| self.require_present(item))?;
        let counts = |item: &&Item| item.has_storage() || item.map.contains(Map::DELETE);
        let found = items
            .iter()
            .filter(counts)
            .filter_map(|item| Some((item, self.find(item.start, item.size)?)));
        let (found, mut used): (Vec<_>, _) = (found.collect(), BTreeSet::new());
        for &(item, host) in &found {
            let lost = if item.map.contains(Map::DELETE) {
                u32::MAX
            } else {
                used.insert(host).into()
            };
            self.table
                .entry(host)
                .and_modify(|m| m.references = m.references.map(|n| n.saturating_sub(lost)));
        }
        for &(item, host) in &found {
            let is_last = self.table[&host].references == Some(0);
            if item.map.contains(Map::FROM) && (is_last || item.map.contains(Map::ALWAYS)) {
                // SAFETY: the caller's promise.
                unsafe { self.transfer(device, item, Map::FROM)? };
            }
        }
        for (_, host) in found {
            if let Some((_, dead)) = self
                .table
                .extract_if(host..=host, |_, m| m.references == Some(0))
                .next()
            {
                self.attached
                    .extract_if(host..host + dead.size, |_| true)
                    .for_each(drop);
                device.free(dead.device - host % ALIGN)?;
            }
        }
        Ok(())
    }

    /// Performs `target update`.
    ///
    /// # Safety
    /// The items are as clang passed them.
    pub unsafe fn update(&mut self, device: &mut Device, items: &[Item]) -> Result<()> {
        for item in items.iter().filter(|item| item.has_storage()) {
            if item.map.contains(Map::STRIDED) {
                bail!("the simulator does not update array sections with strides");
            }
            self.require_present(item)?;
            for direction in (item.map & (Map::TO | Map::FROM)).iter() {
                // SAFETY: the caller's promise.
                unsafe { self.transfer(device, item, direction)? };
            }
        }
        Ok(())
    }

    /// Copies the mapped part of an item. Attached pointers keep their values on both sides.
    ///
    /// # Safety
    /// The item is as clang passed it.
    unsafe fn transfer(&self, device: &mut Device, item: &Item, direction: Map) -> Result<()> {
        let Some(host) = self.find(item.start, item.size) else {
            return Ok(());
        };
        let mapping = &self.table[&host];
        let (mut start, end) = (
            item.start.max(host),
            (item.start + item.size).min(host + mapping.size),
        );
        for stop in self.attached.range(start..end).copied().chain([end]) {
            if start < stop {
                // SAFETY: the range lies within the item.
                let bytes = unsafe { host_bytes(start, stop - start) };
                let address = mapping.device + (start - host);
                if direction.contains(Map::TO) {
                    device.write(address, bytes)?
                } else {
                    device.read(address, bytes)?
                }
            }
            start = stop + size_of::<u64>() as u64;
        }
        Ok(())
    }
}
