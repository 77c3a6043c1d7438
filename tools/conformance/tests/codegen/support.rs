//! What the tests build once, and how they read IR.

use gridrt_conformance::Runtime;
use gridrt_gpu::Gpu;
use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

pub fn gpu(name: &str) -> Gpu {
    name.parse().unwrap()
}

pub fn both_vendors() -> [Gpu; 2] {
    ["sm_90", "gfx90a"].map(gpu)
}

pub fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Runtime::build(scratch("codegen-runtime")).unwrap());

/// The text of each function whose first line has `part`. There is at least one.
#[track_caller]
pub fn functions<'a>(ir: &'a str, part: &str) -> Vec<&'a str> {
    let found: Vec<_> = (ir.split("\ndefine ").skip(1))
        .filter(|text| text.lines().next().is_some_and(|line| line.contains(part)))
        .filter_map(|text| text.split("\n}").next())
        .collect();
    assert!(!found.is_empty(), "no function has {part:?} in:\n{ir}");
    found
}

/// The number of barriers of any kind in a function.
pub fn barriers(function: &str) -> usize {
    let names = ["@llvm.nvvm.barrier.", "@llvm.amdgcn.s.barrier("];
    names.iter().flat_map(|name| function.matches(name)).count()
}
