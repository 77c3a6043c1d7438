//! A toolchain file is all that a CMake user changes.

use crate::support::{exits, gridrt, in_fixture};
use std::{fs, path::Path};

const PROGRAMS: [&str; 2] = ["in_c", "in_fortran"];

/// Writes the runtime to `folder`, and builds the fixture's project there with one of its files.
fn build(folder: &Path, toolchain: &str, gpu: &str) {
    exits(0, gridrt("openmp build --sim --out").arg(folder.join("rt")));
    let mut configure = in_fixture("cmake");
    configure.args(["-S", "cmake", "-B"]).arg(folder);
    configure.arg("--toolchain").arg(folder.join(toolchain));
    // The user's own flags must not displace gridrt's.
    configure.args(["-DCMAKE_C_FLAGS=-Wall", "-DCMAKE_BUILD_TYPE=Release"]);
    exits(0, configure.arg(format!("-DGRIDRT_GPU={gpu}"))).lacks("Warning");
    exits(0, in_fixture("cmake").arg("--build").arg(folder)).lacks("warning");
}

/// CMake's own files cannot name a folder that has a quote.
fn folder() -> tempfile::TempDir {
    tempfile::TempDir::with_prefix("a café ").unwrap()
}

#[test]
fn c_and_fortran_get_machine_code() {
    let folder = folder();
    build(folder.path(), "rt/toolchain.cmake", "sm_90");
    for name in PROGRAMS {
        let bytes = fs::read(folder.path().join(name)).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        assert!(text.contains(".nv.info.__omp_offloading"), "{name}");
    }
}

#[test]
fn c_and_fortran_run_on_the_simulator() {
    let folder = folder();
    build(folder.path(), "rt/sim/toolchain.cmake", "gfx90a");
    for name in PROGRAMS {
        let mut program = in_fixture(folder.path().join(name));
        exits(45, program.env("GRIDRT_COUNTS", "1")).has("__omp_offloading");
    }
}
