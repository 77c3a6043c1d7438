//! `clang.cfg` is all that an OpenMP user changes.

use crate::support::{awkward_folder, exits, gridrt, in_fixture};
use std::fs;

#[test]
fn one_configuration_links_for_both_vendors_wherever_it_is_moved() {
    let folder = awkward_folder();
    let (built, moved) = (folder.path().join("built"), folder.path().join("moved"));
    exits(0, gridrt("openmp build --out").arg(&built));
    fs::rename(built, &moved).unwrap();
    for (flags, machine_code) in [
        ("--offload-arch=sm_90", ".nv.info"),
        ("--offload-arch=sm_90 -fno-offload-lto", ".nv.info"),
        ("--offload-arch=gfx90a", "amdhsa.kernels"),
        ("--offload-arch=gfx1100", "amdhsa.kernels"),
    ] {
        let program = folder.path().join("sum");
        let mut clang = in_fixture("clang-22");
        clang.arg("--config").arg(moved.join("clang.cfg"));
        clang
            .args(["-O2", "-fopenmp", "sum.c"])
            .args(flags.split(' '));
        exits(0, clang.arg("-o").arg(&program)).lacks("warning");
        let bytes = fs::read(program).unwrap();
        assert!(
            String::from_utf8_lossy(&bytes).contains(machine_code),
            "{flags}"
        );
    }
}

#[test]
fn a_missing_source_is_named() {
    exits(1, &mut gridrt("openmp run absent.c")).has("there is no file absent.c");
}
