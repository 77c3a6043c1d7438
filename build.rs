//! Refuses a GPU build in which the compiler may duplicate barriers, and sets `cfg(gpu)`.

use std::env;

const REQUIRED_FLAGS: [&str; 2] = [
    "-Zmir-enable-passes=-JumpThreading",
    "-Cllvm-args=-force-attribute=convergent",
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(gpu)");
    if !matches!(
        env::var("CARGO_CFG_TARGET_OS").as_deref(),
        Ok("cuda" | "amdhsa")
    ) {
        return;
    }
    println!("cargo::rustc-cfg=gpu");
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    // `-C name` and `-Cname` are the same flag.
    let flags = flags.replace("-C\x1f", "-C").replace("-Z\x1f", "-Z");
    let missing: Vec<_> = (REQUIRED_FLAGS.into_iter())
        .filter(|required| !flags.split('\x1f').any(|flag| flag == *required))
        .collect();
    if !missing.is_empty() {
        println!(
            "cargo::error=without {} rustc duplicates barriers and kernels hang. \
             Build with `cargo gridrt build`, or add that to RUSTFLAGS.",
            missing.join(" and ")
        );
    }
}
