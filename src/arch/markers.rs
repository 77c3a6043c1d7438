//! Calls that stand for what Rust cannot say. The link step replaces them; their names are no
//! valid symbols, so a build that skips it fails to link.
//!
//! Every argument but addresses and values must be a constant once `inline(always)` is applied.
//! Orderings, operations and scopes are spelled as in LLVM IR.

use core::ffi::{c_char, c_void};

/// A constant, NUL-terminated string.
pub type Name = *const c_char;

intrinsics! {
    "gridrt.shared" pub fn shared(name: Name, size: usize, align: usize) -> *mut u8;
    "gridrt.dynamic_shared" pub fn dynamic_shared() -> *mut u8;
    "gridrt.overridable" pub fn overridable(constant: *const u32) -> u32;
    "gridrt.opaque" pub fn opaque();
    "gridrt.opaque_regions" pub fn opaque_regions();
    "gridrt.call_inlined" pub fn call_inlined(function: *const c_void, first: *mut u32, second: *mut u32, third: *mut c_void);
    "gridrt.fence" pub fn fence(order: Name, scope: Name);
    "gridrt.load.32" pub fn load_32(at: *mut u32, order: Name, scope: Name) -> u32;
    "gridrt.load.64" pub fn load_64(at: *mut u64, order: Name, scope: Name) -> u64;
    "gridrt.store.32" pub fn store_32(at: *mut u32, value: u32, order: Name, scope: Name);
    "gridrt.store.64" pub fn store_64(at: *mut u64, value: u64, order: Name, scope: Name);
    "gridrt.update.32" pub fn update_32(at: *mut u32, value: u32, operation: Name, order: Name, scope: Name) -> u32;
    "gridrt.update.64" pub fn update_64(at: *mut u64, value: u64, operation: Name, order: Name, scope: Name) -> u64;
    "gridrt.update.f32" pub fn update_f32(at: *mut f32, value: f32, operation: Name, order: Name, scope: Name) -> f32;
    "gridrt.update.f64" pub fn update_f64(at: *mut f64, value: f64, operation: Name, order: Name, scope: Name) -> f64;
    "gridrt.exchange.32" pub fn exchange_32(at: *mut u32, old: u32, new: u32, order: Name, scope: Name) -> u32;
    "gridrt.exchange.64" pub fn exchange_64(at: *mut u64, old: u64, new: u64, order: Name, scope: Name) -> u64;
}
