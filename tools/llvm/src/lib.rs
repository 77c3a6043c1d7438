//! The Rust toolchain's own LLVM, behind a small safe interface.

mod builder;
mod module;
mod target;
mod value;

pub use builder::Builder;
pub use llvm_sys as sys;
pub use module::{Context, Module};
pub use target::Target;
pub use value::Value;

use std::ffi::{CStr, c_char};
use std::path::PathBuf;

/// The `rust-lld` that belongs to this LLVM.
pub fn lld() -> PathBuf {
    let parts = [
        env!("GRIDRT_SYSROOT"),
        "lib/rustlib",
        env!("GRIDRT_HOST"),
        "bin/rust-lld",
    ];
    parts.iter().collect()
}

/// Copies and frees a message from LLVM.
///
/// # Safety
/// `message` is a string that LLVM allocated and that the caller owns.
pub unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: the caller owns the string, and it is not used after it is freed.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        sys::core::LLVMDisposeMessage(message);
        text
    }
}

/// Walks one of LLVM's linked lists.
pub fn walk<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(next(item)))
}
