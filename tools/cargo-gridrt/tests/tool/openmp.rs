//! A configuration file is all that an OpenMP user changes.

use crate::support::{awkward_folder, exits, fixture, gridrt, in_fixture};
use std::fs;

const STACK_SIZE: &str = "LIBOMPTARGET_STACK_SIZE";

#[test]
fn one_configuration_links_for_both_vendors_wherever_it_is_moved() {
    let folder = awkward_folder();
    let (built, moved) = (folder.path().join("built"), folder.path().join("moved"));
    exits(0, gridrt("openmp build --out").arg(&built));
    fs::rename(built, &moved).unwrap();
    for (flags, machine_code) in [
        ("--offload-arch=sm_90", ".nv.info"),
        ("--offload-arch=sm_90 -fno-offload-lto", ".nv.info"),
        (
            "--offload-arch=sm_90 -Xoffload-linker -l:gridrt-cancellation.bc",
            ".nv.info",
        ),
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
fn only_programs_with_tasks_get_a_larger_stack_and_the_user_has_the_last_word() {
    for (gpu, flag, setting, kibibytes) in [
        ("sm_90", "-DTASKS", None, 8),
        ("gfx90a", "-DTASKS", None, 16),
        ("sm_90", "-DTASKS", Some("3072"), 3),
        ("sm_90", "-UTASKS", None, 0),
    ] {
        let mut command = gridrt(&format!("openmp run --sim --gpu {gpu} stack.c --"));
        command.arg(flag).env_remove(STACK_SIZE);
        exits(kibibytes, command.envs(setting.map(|to| (STACK_SIZE, to))));
    }
}

#[test]
fn tasks_run_in_a_fortran_loop() {
    exits(
        0,
        &mut gridrt("openmp run --sim --gpu sm_90 tasks.f90 -- -O2"),
    );
}

#[test]
fn a_program_with_tasks_builds_in_steps_and_as_a_library() {
    let folder = awkward_folder();
    exits(0, gridrt("openmp build --out").arg(folder.path()));
    let source = fixture().join("stack.c");
    fs::copy(source, folder.path().join("stack.c")).unwrap();
    for step in [
        "-c -fPIC -DTASKS stack.c",
        "stack.o -o in_steps",
        "-shared stack.o -o libstack.so",
        "--driver-mode=g++ -DTASKS -x c++ stack.c -o as_cpp",
    ] {
        let mut clang = in_fixture("clang-22");
        clang.current_dir(&folder).args(["--config", "./clang.cfg"]);
        clang.args(["-O2", "-fopenmp", "--offload-arch=gfx90a"]);
        exits(0, clang.args(step.split(' '))).lacks("warning");
    }
    for name in ["in_steps", "libstack.so", "as_cpp"] {
        let bytes = fs::read(folder.path().join(name)).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        assert!(text.contains("__wrap___tgt_register_lib"), "{name}");
    }
}

#[test]
fn the_runtime_is_built_whatever_the_users_toolchain() {
    let mut run = gridrt("openmp run --sim sum.c");
    run.env("CARGO", "false").env("RUSTUP_TOOLCHAIN", "absent");
    exits(45, &mut run);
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
