//! Lets the tool find its toolchain and that one's `libLLVM`, and compiles the host object that it
//! gives to OpenMP programs.

use std::{env, path::Path, process::Command};

const STACK_OBJECT: &str = "src/openmp/stack/object.rs";

fn main() {
    let folder = env::var("DEP_GRIDRT_LLVM_FOLDER").expect("gridrt-llvm names its folder");
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=GRIDRT_TOOLCHAIN_LIBRARIES={folder}");
    // Unlike `-Wl,`, this leaves a comma in the path alone.
    for argument in ["-Xlinker", "-rpath", "-Xlinker", &folder] {
        println!("cargo::rustc-link-arg={argument}");
    }

    // `cargo package` adds this file. A package has none of gridrt's other crates beside it.
    println!("cargo::rustc-check-cfg=cfg(packaged)");
    if Path::new("Cargo.toml.orig").exists() {
        println!("cargo::rustc-cfg=packaged");
    }

    println!("cargo::rerun-if-changed={STACK_OBJECT}");
    let from_cargo = |name| env::var_os(name).expect("cargo sets it");
    let mut rustc = Command::new(from_cargo("RUSTC"));
    rustc.args([STACK_OBJECT, "--edition=2024", "--crate-type=lib"]);
    rustc.args(["--emit=obj", "-O", "-Cpanic=abort", "-Ccodegen-units=1"]);
    rustc.arg("--target").arg(from_cargo("TARGET"));
    let object = Path::new(&from_cargo("OUT_DIR")).join("stack.o");
    let status = rustc.arg("-o").arg(object).status();
    assert!(status.is_ok_and(|status| status.success()), "{rustc:?}");
}
