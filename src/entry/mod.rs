//! Where a Rust kernel starts and where it fails: what the attributes expand to, and panics.

mod description;
#[cfg(all(gpu, not(feature = "openmp")))]
mod panic;
mod parameter;

#[doc(hidden)]
pub use description::describe;
pub use parameter::Parameter;

// Cargo does not notice a new linker. It does notice this variable, which names the tool's build.
#[cfg(gpu)]
const _: Option<&str> = option_env!("GRIDRT_TOOL_STAMP");

/// Completes a `#![no_std]`, `#![no_main]` file of device tests.
///
/// Built for the host, the file becomes a program that says how to run the tests.
#[macro_export]
macro_rules! device_tests {
    () => {
        #[cfg(not(any(target_os = "cuda", target_os = "amdhsa")))]
        const _: () = {
            extern crate std;

            #[unsafe(no_mangle)]
            extern "C" fn main() -> ::core::ffi::c_int {
                std::eprintln!("device tests do not run on the host: use `cargo gridrt test`");
                0
            }
        };
    };
}
