//! Between a Rust kernel and its host: what the attributes expand to, printing and panics.

mod description;
#[cfg(all(gpu, not(feature = "openmp")))]
mod mailbox;
#[cfg(all(gpu, not(feature = "openmp")))]
mod panic;
mod parameter;
#[cfg(not(feature = "openmp"))]
#[doc(hidden)]
pub mod print;

#[doc(hidden)]
pub use description::describe;
pub use parameter::{Launch, Parameter};

// Cargo does not notice a new linker. It does notice this variable, which names the tool's build.
#[cfg(gpu)]
const _: Option<&str> = option_env!("GRIDRT_TOOL_STAMP");

/// Completes a `#![no_std]`, `#![no_main]` file of device tests.
///
/// Built for the host, the file becomes a program that has `cargo gridrt` run the tests.
#[macro_export]
macro_rules! device_tests {
    () => {
        #[cfg(not(any(target_os = "cuda", target_os = "amdhsa")))]
        const _: () = {
            #[unsafe(no_mangle)]
            extern "C" fn main() -> ::core::ffi::c_int {
                $crate::entry::run_device_tests()
            }
        };
    };
}

/// Becomes the tool that runs this program's device tests. Returns only if that fails.
#[cfg(unix)]
#[doc(hidden)]
pub fn run_device_tests() -> core::ffi::c_int {
    extern crate std;
    use std::{env, eprintln, os::unix::process::CommandExt};

    match gridrt_protocol::tool::command("test-for") {
        Some(mut tool) => {
            let error = tool.arg("--").args(env::args_os().skip(1)).exec();
            eprintln!("cannot run `cargo gridrt`: {error}");
        }
        None => eprintln!("start device tests with `cargo test` or `cargo gridrt test`"),
    }
    101
}
