//! Lets the tool find the toolchain's `libLLVM` when it starts.

fn main() {
    let folder = std::env::var("DEP_GRIDRT_LLVM_FOLDER").expect("gridrt-llvm names its folder");
    println!("cargo::rerun-if-changed=build.rs");
    // Unlike `-Wl,`, this leaves a comma in the path alone.
    for argument in ["-Xlinker", "-rpath", "-Xlinker", &folder] {
        println!("cargo::rustc-link-arg={argument}");
    }
}
