//! What the tests build once, and how they read IR.

use gridrt_conformance::{Runtime, run};
use gridrt_gpu::Gpu;
use regex::Regex;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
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

/// What one of LLVM's tools prints of an AMD code object.
fn listing(tool: &str, option: &str, code_object: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, code_object).unwrap();
    let output = run(Command::new(tool).arg(option).arg(file.path()));
    String::from_utf8(output.unwrap().stdout).unwrap()
}

pub fn disassembly(code_object: &[u8]) -> String {
    listing("llvm-objdump-22", "-d", code_object)
}

/// Checks that the kernel whose name has `part` can start with 1,024 threads on an AMD GPU.
#[track_caller]
pub fn assert_fits_largest_team(code_object: &[u8], part: &str, on: Gpu) {
    let notes = listing("llvm-readelf-22", "--notes", code_object);
    let count = Regex::new(&format!(r"(?s){part}.*?\.vgpr_count: +(\d+)")).unwrap();
    let registers: u32 = count.captures(&notes).unwrap()[1].parse().unwrap();
    let most = if on.warp_size() == 64 { 128 } else { 192 };
    assert!(registers <= most, "{on}: {registers} registers");
}

/// Checks that an AMD code object writes its L2 cache back, and each time waits for that before it
/// writes again or leaves the block.
#[track_caller]
pub fn assert_awaits_write_backs(code_object: &[u8]) {
    let code = disassembly(code_object);
    assert!(code.contains("buffer_wbl2"), "no write-back in:\n{code}");
    for after in code.split("buffer_wbl2").skip(1) {
        let before_wait = after.split("vmcnt(0)").next().unwrap();
        let too_early = ["_store_", "_atomic_", "branch", "s_setpc", "s_endpgm"];
        assert!(
            !too_early.iter().any(|name| before_wait.contains(name)),
            "no wait after buffer_wbl2{before_wait}"
        );
    }
}
