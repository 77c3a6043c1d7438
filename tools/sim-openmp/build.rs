//! Lets the library find the toolchain's `libLLVM` when a program loads it.

fn main() {
    let folder = std::env::var("DEP_GRIDRT_LLVM_FOLDER").expect("gridrt-llvm names its folder");
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-Xlinker\ncargo::rustc-link-arg=-rpath={folder}");
}
