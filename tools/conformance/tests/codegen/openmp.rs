//! The code of OpenMP programs after the device link.

use crate::support::{
    RUNTIME, assert_awaits_write_backs, assert_fits_largest_team, barriers, both_vendors,
    functions, gpu, scratch,
};
use gridrt_conformance::{Program, random, run};
use gridrt_gpu::Gpu;
use gridrt_llvm::Context;
use regex::Regex;
use std::fs;

const TRIAD: &str = "benches/openmp/triad.c";
const DOT: &str = "benches/openmp/dot.c";
const HEAVY_TASK: &str = "tools/conformance/tests/codegen/heavy_task.c";
const KERNEL: &str = "@__omp_offloading_";

/// Builds a program for hardware, and gives the intermediate file whose name ends with `suffix`.
fn built(path: &str, gpu: Gpu, flags: &[&str], suffix: &str) -> Vec<u8> {
    let (program, folder) = (Program::read(path).unwrap(), tempfile::tempdir().unwrap());
    let mut clang = RUNTIME.compiler(&program, gpu);
    clang.args(flags).arg("-Wl,--save-temps");
    run(clang.args(&program.sources).current_dir(&folder)).unwrap();
    let mut files = fs::read_dir(&folder)
        .unwrap()
        .map(|file| file.unwrap().path());
    let found = files.find(|file| file.to_string_lossy().ends_with(suffix));
    fs::read(found.unwrap_or_else(|| panic!("{clang:?} left no {suffix}"))).unwrap()
}

/// The IR that the back end gets at -O2.
fn linked(path: &str, gpu: Gpu) -> String {
    linked_with(path, gpu, &[])
}

fn linked_with(path: &str, gpu: Gpu, flags: &[&str]) -> String {
    let bitcode = built(path, gpu, &[&["-O2"], flags].concat(), ".precodegen.bc");
    Context::default().parse(&bitcode).unwrap().to_string()
}

fn has_heap(ir: &str) -> bool {
    ir.lines()
        .any(|line| line.starts_with('@') && line.contains("ARENA"))
}

#[test]
fn a_streaming_loop_keeps_nothing_of_the_runtime() {
    for gpu in both_vendors() {
        let ir = linked(TRIAD, gpu);
        assert!(!ir.contains("addrspace(3)"), "shared state on {gpu}: {ir}");
        for kernel in functions(&ir, KERNEL) {
            let mut calls = kernel.lines().filter(|line| line.contains(" call "));
            assert_eq!(calls.find(|call| !call.contains(" @llvm.")), None, "{gpu}");
            assert!(!kernel.contains(" alloca "), "stack on {gpu}: {kernel}");
            assert!(barriers(kernel) <= 1, "{gpu}: {kernel}");
        }
    }
}

#[test]
fn a_reduction_across_teams_waits_for_its_write_backs() {
    assert_awaits_write_backs(&built(DOT, gpu("gfx942"), &["-O2"], ".img"));
}

#[test]
fn the_lane_functions_of_c_are_inlined() {
    for (gpu, best) in both_vendors().into_iter().zip(["redux.sync", "update.dpp"]) {
        let ir = linked("tests/openmp/lanes.c", gpu);
        assert!(ir.contains(best), "no {best} on {gpu}");
        for prefix in ["@__gpu_", "@__kmpc_impl_"] {
            assert!(!ir.contains(prefix), "{prefix} is left on {gpu}");
        }
    }
}

#[test]
fn only_programs_that_allocate_carry_the_heap() {
    for gpu in both_vendors() {
        for (path, allocates) in [
            (TRIAD, false),
            (DOT, false),
            ("tools/cargo-gridrt/tests/fixture/sum.f90", false),
            ("benches/openmp/alloc.c", true),
        ] {
            assert_eq!(has_heap(&linked(path, gpu)), allocates, "{path} on {gpu}");
        }
    }
}

#[test]
fn a_kernel_that_makes_no_task_has_plain_barriers_in_an_image_with_tasks() {
    const SOURCE: &str = "tools/conformance/tests/codegen/some_tasks.c";
    for gpu in both_vendors() {
        let (alone, mixed) = (linked(SOURCE, gpu), linked_with(SOURCE, gpu, &["-DTASKS"]));
        assert!(has_heap(&mixed) && !has_heap(&alone), "{gpu}");
        for name in ["_spmd_barriers_l", "_repeated_regions_l"] {
            let [alone, mixed] = [&alone, &mixed].map(|ir| functions(ir, name).concat());
            assert!(barriers(&mixed) > 0, "{name} on {gpu}: {mixed}");
            assert!(barriers(&mixed) <= barriers(&alone), "{name} on {gpu}");
            let calls = |code: &str| {
                let calls = code.lines().filter(|line| line.contains(" call "));
                calls.filter(|call| !call.contains(" @llvm.")).count()
            };
            assert_eq!(calls(&mixed), calls(&alone), "{name} on {gpu}: {mixed}");
            for part in ["barrier.cta.red", "atomicrmw", "cmpxchg", "addrspace(3)"] {
                let [alone, mixed] = [&alone, &mixed].map(|code| code.matches(part).count());
                assert!(
                    mixed <= alone,
                    "{part} in {name} on {gpu}: {mixed} > {alone}"
                );
            }
        }
    }
}

#[test]
fn a_heavy_task_links_into_the_largest_team_without_moving_the_stack_pointer() {
    let flags = ["-O2", "-Xoffload-linker", "--save-temps"];
    let ptx = String::from_utf8(built(HEAVY_TASK, gpu("sm_90"), &flags, ".s")).unwrap();
    assert!(
        ptx.contains(".maxntid 1024") && !ptx.contains("stacksave"),
        "{ptx}"
    );
}

#[test]
fn a_heavy_task_fits_the_largest_team_on_amd() {
    let on = gpu("gfx90a");
    assert_fits_largest_team(&built(HEAVY_TASK, on, &["-O2"], ".img"), "_main_l", on);
}

#[test]
fn tracing_is_there_only_with_the_compilers_flag() {
    for (flag, traces) in [
        ("-fopenmp-target-debug=2", true),
        ("-fopenmp-target-debug=1", false),
    ] {
        let ir = linked_with(TRIAD, gpu("sm_90"), &[flag]);
        assert_eq!(ir.contains("the kernel starts"), traces, "{flag}");
    }
}

#[test]
fn flangs_reduction_of_an_array_is_refused() {
    let program = Program::read("tools/conformance/tests/codegen/array_reduction.f90").unwrap();
    for gpu in both_vendors() {
        let mut compiler = RUNTIME.compiler(&program, gpu);
        compiler.args(["-O2", "-c", "-o"]).arg(scratch("array.o"));
        let error = run(compiler.args(&program.sources)).unwrap_err();
        assert!(
            error.to_string().contains("flang 22 miscompiles"),
            "{error}"
        );
    }
}

/// OpenMPOpt deletes a fence that follows an aligned barrier.
#[test]
fn each_barrier_on_amd_keeps_its_fences() {
    let ir = linked("benches/openmp/barrier.c", gpu("gfx1100"));
    let fences = |order| {
        ir.matches(&format!("fence syncscope(\"workgroup\") {order}"))
            .count()
    };
    let barriers: usize = functions(&ir, KERNEL).into_iter().map(barriers).sum();
    assert!(barriers > 0 && fences("acquire") >= barriers, "{ir}");
    assert!(fences("release") >= barriers, "{ir}");
}

/// See `arch::join_before_loop`.
#[test]
fn a_warp_is_whole_at_the_barrier_before_a_dynamic_loop() {
    const SOURCE: &str = "tools/conformance/tests/codegen/dynamic_chunks.c";
    let image = tempfile::NamedTempFile::new().unwrap();
    fs::write(&image, built(SOURCE, gpu("sm_90"), &["-O2"], ".img")).unwrap();
    let listing = run(RUNTIME.cuda_tool("nvdisasm").unwrap().arg(image.path())).unwrap();
    let listing = String::from_utf8(listing.stdout).unwrap();
    let is_kernel = |code: &&str| code.lines().next().unwrap().contains("_chunks_l");
    let kernel = listing.split("\n.text.").skip(1).find(is_kernel).unwrap();
    assert!(kernel.contains("BAR.SYNC"), "{kernel}");
    // Lanes that have parted must meet at a `BSYNC` or `WARPSYNC` first.
    let at_label = Regex::new(r"(?m)^(\.L_x_\d+):\n.* BAR\.SYNC").unwrap();
    for (_, [label]) in at_label.captures_iter(kernel).map(|found| found.extract()) {
        let branch = Regex::new(&format!(r"@!?P\d BRA `\({label}\)")).unwrap();
        assert!(!branch.is_match(kernel), "{label} in {kernel}");
    }
}

/// This program has a region of 33 threads, whose size LLVM knows on a path that cannot run.
#[test]
fn no_hardware_barrier_counts_part_of_a_warp() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("random.c");
    fs::write(&source, random::program(14)).unwrap();
    let image = built(source.to_str().unwrap(), gpu("sm_90"), &["-O2"], ".img");
    assert!(image.starts_with(b"\x7fELF"));
}

/// clang runs `ptxas` and `nvlink` on the way to the cubin.
#[test]
fn nvidias_tools_accept_the_ptx() {
    for flags in [
        ["-O0", "-foffload-lto"],
        ["-O0", "-fno-offload-lto"],
        ["-O2", "-foffload-lto"],
        ["-O2", "-fno-offload-lto"],
    ] {
        let image = built("tests/openmp/two_files.c", gpu("sm_90"), &flags, ".img");
        assert!(image.starts_with(b"\x7fELF"), "{flags:?}");
    }
}

/// Their recursion would keep `nvlink` from working out the stack's size.
#[test]
fn a_link_without_lto_has_no_code_for_tasks_that_it_does_not_make() {
    let flags = ["-O0", "-fno-offload-lto"];
    let image = built("tests/openmp/captures.c", gpu("sm_90"), &flags, ".img");
    assert!(!String::from_utf8_lossy(&image).contains("__gridrt_allocate_task"));
}

/// `nvlink` refuses a function with more registers than a kernel of 1024 threads has.
#[test]
fn the_unoptimised_runtime_fits_the_largest_team() {
    let image = built(
        "tests/openmp/kernel_modes.c",
        gpu("sm_90"),
        &["-O0"],
        ".img",
    );
    assert!(image.starts_with(b"\x7fELF"));
}

/// A generic kernel's configuration starts with 1 if it uses the runtime's worker loop.
#[test]
fn the_programs_reach_both_worker_loops_when_optimised() {
    for (name, needs_ours) in [("worker_loop", 1), ("kernel_modes", 0)] {
        let ir = linked(&format!("tests/openmp/{name}.c"), gpu("sm_90"));
        let has = |may_nest| ir.contains(&format!("{{ i8 {needs_ours}, i8 {may_nest}, i8 1,"));
        assert!(has(0) || has(1), "{name}");
    }
}
