//! What clang 22 passes to the host library.

use std::ffi::{c_char, c_void};
use std::{ptr, slice};

/// The device code and symbols of one executable.
#[repr(C)]
pub struct Binary {
    pub image_count: i32,
    pub images: *const Image,
    pub entries: Span<Entry>,
}

#[repr(C)]
pub struct Image {
    pub bytes: Span<u8>,
    entries: Span<Entry>,
}

#[repr(C)]
pub struct Span<T>(*const T, *const T);

impl<T> Span<T> {
    /// # Safety
    /// The two pointers are equal, or bound one array.
    pub unsafe fn get(&self) -> &[T] {
        if self.0 == self.1 {
            return &[];
        }
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(self.0, self.1.offset_from_unsigned(self.0)) }
    }
}

/// A kernel, a variable, or the program's `requires` clauses.
#[repr(C)]
pub struct Entry {
    header: [u32; 3],
    pub flags: u32,
    pub address: u64,
    pub name: *const c_char,
    /// Zero for a kernel.
    pub size: u64,
    pub data: u64,
    auxiliary: u64,
}

impl Entry {
    pub const INDIRECT: u32 = 0x08;
    pub const REQUIRES: u32 = 0x10;
    /// In the `data` of a `REQUIRES` entry.
    pub const UNIFIED_MEMORY: u64 = 0x08;
}

#[repr(C)]
pub struct KernelArguments {
    version: u32,
    pub count: u32,
    pub lists: Lists,
    pub trips: u64,
    flags: u64,
    pub teams: [u32; 3],
    pub threads: [u32; 3],
    pub dynamic_shared: u32,
}

bitflags::bitflags! {
    /// How an item is mapped.
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub struct Map: u64 {
        const TO = 0x1;
        const FROM = 0x2;
        const ALWAYS = 0x4;
        const DELETE = 0x8;
        /// The base is the address of a pointer, which is attached to the item.
        const POINTER_AND_OBJECT = 0x10;
        const PARAMETER = 0x20;
        /// The base is replaced by its device address.
        const RETURN = 0x40;
        const PRIVATE = 0x80;
        const LITERAL = 0x100;
        const IMPLICIT = 0x200;
        const PRESENT = 0x1000;
        /// Maps nothing: the pointer at the base is attached if it or its target is new.
        const ATTACH = 0x4000;
        const STRIDED = 1 << 44;
    }
}

/// One item of a `map`, `to` or `from` clause.
#[derive(Clone, Copy)]
pub struct Item {
    pub base: u64,
    pub start: u64,
    pub size: u64,
    pub map: Map,
}

type Mapper = unsafe extern "C" fn(*mut Vec<Item>, u64, u64, u64, Map, *const c_void);

/// A construct's items, as parallel arrays.
#[repr(C)]
pub struct Lists {
    pub bases: *mut u64,
    pub starts: *const u64,
    pub sizes: *const u64,
    pub maps: *const Map,
    pub names: *const c_void,
    pub mappers: *const Option<Mapper>,
}

impl Lists {
    /// The items as written, and what `declare mapper` turns them into.
    ///
    /// # Safety
    /// Each array has `count` elements, but `mappers` may be null.
    pub unsafe fn items(&self, count: u32) -> (Vec<Item>, Vec<Item>) {
        let (mut written, mut expanded) = (Vec::new(), Vec::new());
        for i in 0..count as usize {
            // SAFETY: the index is in range, and a mapper only hands the vector back to us.
            unsafe {
                let (base, start) = (*self.bases.add(i), *self.starts.add(i));
                let (size, map) = (*self.sizes.add(i), *self.maps.add(i));
                let item = Item {
                    base,
                    start,
                    size,
                    map,
                };
                written.push(item);
                match (!self.mappers.is_null())
                    .then(|| *self.mappers.add(i))
                    .flatten()
                {
                    Some(mapper) => mapper(&mut expanded, base, start, size, map, ptr::null()),
                    None => expanded.push(item),
                }
            }
        }
        (written, expanded)
    }
}
