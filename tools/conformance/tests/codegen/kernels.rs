//! The code of the Rust kernels in `examples/shapes.rs`.

use crate::support::{assert_awaits_write_backs, barriers, functions, gpu, scratch};
use gridrt_conformance::{gridrt, run};
use std::{fs, path::PathBuf, sync::LazyLock};

const GPUS: [&str; 5] = ["sm_70", "sm_80", "sm_90", "gfx90a", "gfx1100"];

static IMAGES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = scratch("codegen-images");
    let mut command = gridrt();
    command.args(["build", "--release", "--package", env!("CARGO_PKG_NAME")]);
    command.args(["--example", "shapes", "--gpu", &GPUS.join(",")]);
    run(command.arg("--out").arg(&folder)).unwrap();
    folder
});

fn kernel(name: &str, on: &str) -> String {
    let portable = fs::read(IMAGES.join(on).join("examples/shapes.bc")).unwrap();
    let ir = gridrt_link::optimised_ir(&portable, gpu(on)).unwrap();
    functions(&ir, name).concat()
}

#[test]
fn one_barrier_stays_one() {
    for gpu in GPUS {
        let code = kernel("barrier_between_equal_branches", gpu);
        assert_eq!(barriers(&code), 1, "{gpu}: {code}");
    }
}

#[test]
fn a_warp_sum_uses_the_best_instruction() {
    let [shuffle, redux, dpp] = ["nvvm.shfl.sync", "nvvm.redux.sync", "amdgcn.update.dpp"];
    for (gpu, best) in GPUS.into_iter().zip([shuffle, redux, redux, dpp, dpp]) {
        let code = kernel("warp_sum", gpu);
        assert!(code.contains(best), "no {best} on {gpu}: {code}");
        assert_eq!(code.contains(redux), best == redux, "{gpu}: {code}");
    }
}

/// The code object of all the kernels. One portable module serves all of AMD's GPUs.
fn code_object(on: &str) -> Vec<u8> {
    let portable = fs::read(IMAGES.join("gfx90a/examples/shapes.bc")).unwrap();
    gridrt_link::specialise(&portable, gpu(on)).unwrap().native
}

#[test]
fn a_release_waits_for_its_write_back() {
    for gpu in ["gfx90a", "gfx942"] {
        assert_awaits_write_backs(&code_object(gpu));
    }
}

#[test]
fn no_kernel_asks_for_the_services_of_hips_device_library() {
    let code = code_object("gfx1100");
    for argument in ["hidden_hostcall_buffer", "hidden_heap_v1"] {
        assert!(
            !String::from_utf8_lossy(&code).contains(argument),
            "{argument}"
        );
    }
}
