//! The link step of gridrt: from rustc's bitcode to GPU code.
//!
//! [`link`] makes one module that holds for all GPUs of a vendor. [`specialise`] compiles it for
//! one GPU, and [`library`] turns it into what clang and flang link.

mod failures;
mod gcc;
mod inputs;
mod kernels;
mod library;
mod markers;
mod native;
mod non_null;
mod orderings;
mod symbols;
mod updates;

pub use gcc::{GCC_OBJECT_MARK, gcc_object};
pub use library::{Library, library};
pub use native::{optimised_ir, specialise};

use anyhow::{Context as _, Result};
use gridrt_gpu::Vendor;
use gridrt_llvm::{Context, Module, Target};
use std::path::PathBuf;

/// Links rustc's objects and rlibs into portable bitcode, with the markers lowered.
pub fn link(vendor: Vendor, inputs: &[PathBuf]) -> Result<Vec<u8>> {
    let context = Context::default();
    let target = Target::portable(vendor)?;
    let mut module = inputs::read(&context, inputs)?;
    symbols::keep_out_of_line(&module);
    symbols::hide_rust_symbols(&module);
    module.run_passes("globaldce", None)?;
    symbols::make_portable(&module);
    // Unoptimised Rust reaches the markers' constant arguments through the stack.
    module.run_passes(
        "always-inline,function(sroa,instsimplify,simplifycfg),globaldce",
        Some(&target),
    )?;
    markers::lower(&module)?;
    non_null::forget(&module);
    orderings::complete(&module, vendor)?;
    if vendor == Vendor::Amd {
        updates::allow_instructions(&module);
    }
    module.run_passes("globaldce", None)?;
    module.verify()?;
    Ok(module.bitcode())
}

/// The vendor that a portable module is for.
pub fn vendor(portable: &[u8]) -> Result<Vendor> {
    vendor_of(&Context::default().parse(portable)?)
}

fn vendor_of(module: &Module<'_>) -> Result<Vendor> {
    let triple = module.triple();
    Vendor::from_triple(&triple).with_context(|| format!("`{triple}` is not a GPU target"))
}
