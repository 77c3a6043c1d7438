//! A configuration file is all that an OpenMP user changes.

use crate::support::{awkward_folder, exits, fixture, gridrt, in_fixture};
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

#[test]
fn flang_links_for_both_vendors_with_the_runtime_inlined() {
    let folder = awkward_folder();
    let (built, moved) = (folder.path().join("built"), folder.path().join("moved"));
    exits(0, gridrt("openmp build --out").arg(&built));
    fs::rename(built, &moved).unwrap();
    for (config, gpu, machine_code) in [
        ("flang-nvidia.cfg", "sm_90", ".nv.info"),
        ("flang-amd.cfg", "gfx90a", "amdhsa.kernels"),
    ] {
        let program = folder.path().join("sum");
        let mut flang = in_fixture("flang-22");
        flang.arg("--config").arg(moved.join(config));
        flang
            .args(["-O2", "-g", "-fopenmp", "sum.f90", "-J"])
            .arg(&moved);
        flang.arg(format!("--offload-arch={gpu}"));
        exits(0, flang.arg("-o").arg(&program)).lacks("warning");
        let bytes = fs::read(program).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        assert!(text.contains(machine_code), "{gpu}");
        // Only the device has these functions, and a call would leave a symbol.
        for name in ["__kmpc_target_init", "__kmpc_distribute_for_static_loop"] {
            assert!(!text.contains(name), "{name} on {gpu}");
        }
    }
}

#[test]
fn a_fortran_program_runs_and_leaves_no_module_file() {
    exits(45, &mut gridrt("openmp run --sim sum.f90"));
    assert!(!fixture().join("limits.mod").exists());
}

#[test]
fn fortran_and_c_sources_are_not_mixed() {
    exits(1, &mut gridrt("openmp run --sim sum.f90 sum.c")).has("flang cannot compile C");
}
