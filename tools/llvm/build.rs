//! Links the `libLLVM` that ships with the compiler that builds this crate.

use std::{env, fs, path::Path, process::Command};

fn main() {
    let rustc = env::var_os("RUSTC").expect("cargo sets RUSTC");
    let output = Command::new(rustc).args(["--print", "sysroot"]).output();
    let sysroot = String::from_utf8(output.expect("rustc runs").stdout).expect("a UTF-8 path");
    let sysroot = sysroot.trim_end();
    let folder = Path::new(sysroot).join("lib");
    let library = fs::read_dir(&folder)
        .expect("the sysroot has a lib folder")
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
        .find(|name| name.starts_with("libLLVM.so.22."))
        .expect(
            "gridrt needs a rustup toolchain with LLVM 22: run `rustup toolchain install 1.95.0`",
        );
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-lib=dylib:+verbatim={library}");
    println!("cargo::rustc-env=GRIDRT_SYSROOT={sysroot}");
    println!(
        "cargo::rustc-env=GRIDRT_HOST={}",
        env::var("TARGET").expect("cargo sets TARGET")
    );
    // Programs add this folder to their run path, through DEP_GRIDRT_LLVM_FOLDER.
    println!("cargo::metadata=folder={}", folder.display());
}
