//! The barriers that GCC's library calls, against a model of that library in which, as there, a
//! thread is a warp.
#![no_std]
#![no_main]

gridrt::device_tests!();

#[cfg(target_arch = "nvptx64")]
#[path = "gcc/cases.rs"]
mod cases;
#[cfg(target_arch = "nvptx64")]
#[path = "gcc/libgomp.rs"]
mod libgomp;

#[cfg(not(target_arch = "nvptx64"))]
#[gridrt::device_test]
#[ignore = "GCC's barriers are replaced only on NVIDIA"]
fn barriers_for_gcc() {}
