//! The host library that gives programs with tasks a larger device stack.
//!
//! Only the host can raise CUDA's 1 KiB, and every resident thread pays for it. So the library wraps
//! the function that registers device code, and looks for tasks there. It is an archive so that a
//! link without device code leaves it out.

// The build script compiles it. This is for rustfmt.
#[cfg(false)]
mod object;

use anyhow::Result;

pub const ARCHIVE: &str = "libgridrt-stack.a";
pub const WRAPPED: &str = "__tgt_register_lib";

const OBJECT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/stack.o"));

pub fn archive() -> Result<Vec<u8>> {
    const MAGIC_BYTES: usize = 8;
    const HEADER_BYTES: usize = 60;
    // GNU ld needs an index: the number of symbols, the offset of each one's member, and the names.
    let name = format!("__wrap_{WRAPPED}\0");
    let offset = MAGIC_BYTES + HEADER_BYTES + (8 + name.len()).next_multiple_of(2);
    let numbers = [1, offset as u32].map(u32::to_be_bytes);
    let index = [numbers.as_flattened(), name.as_bytes()].concat();

    let mut archive = ar::Builder::new(Vec::new());
    for (name, bytes) in [("/", index.as_slice()), ("stack.o/", OBJECT)] {
        let mut header = ar::Header::new(name.into(), bytes.len() as u64);
        header.set_mode(0o644);
        archive.append(&header, bytes)?;
    }
    Ok(archive.into_inner()?)
}
