//! The code of the Rust kernels in `examples/shapes.rs`.

use crate::support::{
    assert_awaits_write_backs, assert_fits_largest_team, barriers, disassembly, functions, gpu,
    scratch,
};
use gridrt_conformance::{gridrt, run};
use std::{collections::BTreeMap, fs, path::PathBuf, sync::LazyLock};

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

/// For each of AMD's GPUs, the code object of all the kernels. One portable module serves them all.
static CODE_OBJECTS: LazyLock<BTreeMap<&str, Vec<u8>>> = LazyLock::new(|| {
    let read = |on: &str, name| fs::read(IMAGES.join(on).join("examples").join(name));
    let portable = read("gfx90a", "shapes.bc").unwrap();
    let compile = |on| gridrt_link::specialise(&portable, gpu(on)).unwrap().native;
    let code = |on| (on, read(on, "shapes.co").unwrap_or_else(|_| compile(on)));
    ["gfx90a", "gfx942", "gfx1100", "gfx1201"].map(code).into()
});

fn machine_code(kernel: &str, on: &str) -> String {
    let all = disassembly(&CODE_OBJECTS[on]);
    let (_, rest) = all.split_once(&format!("{kernel}>:")).unwrap();
    rest.split("\n\n").next().unwrap().to_owned()
}

#[test]
fn a_release_waits_for_its_write_back() {
    for gpu in ["gfx90a", "gfx942"] {
        assert_awaits_write_backs(&CODE_OBJECTS[gpu]);
    }
}

#[test]
fn what_a_lock_guards_is_not_read_through_the_scalar_cache() {
    for gpu in CODE_OBJECTS.keys() {
        let code = machine_code("spin_lock", gpu);
        assert!(code.contains("global_load_"), "{gpu}: {code}");
    }
}

#[test]
fn an_update_is_one_instruction() {
    for gpu in CODE_OBJECTS.keys() {
        for kernel in ["float_sum", "integer_maximum"] {
            let code = machine_code(kernel, gpu);
            let is_direct = code.contains("global_atomic_") && !code.contains("cmpswap");
            assert!(is_direct, "{gpu}: {code}");
        }
    }
}

#[test]
fn a_kernel_that_can_panic_has_few_enough_registers_for_its_team() {
    for (name, code) in &*CODE_OBJECTS {
        assert_fits_largest_team(code, "may_panic", gpu(name));
    }
}

#[test]
fn no_kernel_asks_for_the_services_of_hips_device_library() {
    let code = &CODE_OBJECTS["gfx1100"];
    for argument in ["hidden_hostcall_buffer", "hidden_heap_v1"] {
        assert!(
            !String::from_utf8_lossy(code).contains(argument),
            "{argument}"
        );
    }
}
