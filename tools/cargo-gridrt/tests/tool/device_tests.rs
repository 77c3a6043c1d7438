//! Device tests behave as libtest's do.

use crate::support::{cargo, exits, fixture, gridrt, in_fixture};

#[test]
fn each_shape_is_listed_as_a_case() {
    exits(0, &mut gridrt("test -- --list"))
        .has("passes/1: test\npasses/33: test\npasses/8x4x3: test\n")
        .has("statics_are_fresh/1/teams=1x2: test")
        .has("bad::assertion/64/teams=3: test")
        .lacks("running");
}

#[test]
fn filters_choose_cases() {
    exits(0, &mut gridrt("test passes")).has("3 passed; 0 failed; 0 ignored");
    exits(0, &mut gridrt("test passes/33 -- --exact")).has("1 passed");
    exits(0, &mut gridrt("test passes/3 -- --exact")).has("0 passed");
}

#[test]
fn good_tests_pass_on_each_kind_of_gpu() {
    for gpu in ["sm_90", "gfx90a", "gfx1100"] {
        let arguments = format!("test --gpu {gpu} --seed 5 -- --skip bad:: --test-threads 1");
        exits(0, &mut gridrt(&arguments))
            .has(&format!("running on a simulated {gpu}, seed 5 ("))
            .has("8 passed; 0 failed; 1 ignored");
    }
}

#[test]
fn ignored_tests_run_on_request() {
    exits(101, &mut gridrt("test -- --ignored")).has("the ignored test ran");
}

#[test]
fn a_failure_says_what_and_where() {
    let source = std::fs::read_to_string(fixture().join("tests/outcomes.rs")).unwrap();
    let line = source
        .lines()
        .position(|l| l.contains("assert_ne!"))
        .unwrap()
        + 1;
    for (gpu, lane) in [("sm_90", "warp 1, lane 5"), ("gfx90a", "warp 0, lane 37")] {
        exits(
            101,
            &mut gridrt(&format!("test --gpu {gpu} bad::assertion")),
        )
        .has(&format!(
            "team 2, thread 37 ({lane}) panicked at tests/outcomes.rs:{line}:9:\n\
             assertion `left != right` failed\n left: (2, 37)\n right: (2, 37)"
        ));
    }
}

#[test]
fn a_panic_fault_or_hang_fails_that_test_alone() {
    exits(101, &mut gridrt("test -- --test-threads 1"))
        .has("8 passed; 5 failed; 1 ignored")
        .has("bad::hang/1 ----\ndid not finish within its time limit of 300ms")
        .has("bad::no_panic/1 ----\nthe test did not panic as expected")
        .has("something else\nthe message does not contain the expected \"outcomes.rs\"")
        .has("bad::wild_pointer/1 ----\nbad address");
}

#[test]
fn the_simulator_finds_breaches_of_the_contract_in_unchecked_builds() {
    for gpu in ["sm_90", "gfx90a", "gfx1100"] {
        let arguments = format!("test --release --test breaches --gpu {gpu}");
        exits(101, &mut gridrt(&arguments))
            .has("0 passed; 5 failed")
            .has("arrival_of_some/128 ----\ndeadlock")
            .has("shuffle_of_some/32 ----\nvalue from an absent lane")
            .has("reduction_of_some/128 ----\nunwritten shared memory")
            .lacks("panicked");
    }
}

#[test]
fn without_the_demanded_hardware_tests_are_ignored() {
    exits(0, &mut gridrt("test --hardware"))
        .has("passes/1 ... ignored (no ")
        .has("0 passed; 0 failed; 14 ignored");
    exits(0, &mut gridrt("test --hardware --gpu gfx942"))
        .has("AMD")
        .has("0 passed; 0 failed; 14 ignored");
}

#[test]
fn plain_cargo_reaches_the_runner_in_the_checkout() {
    let spec = "../../gpu/amdgcn-amd-amdhsa.json";
    for (target, gpu) in [("nvptx64-nvidia-cuda", "sm_90"), (spec, "gfx90a")] {
        let mut cargo = in_fixture(env!("CARGO"));
        cargo.env("RUSTC_BOOTSTRAP", "1");
        cargo.args(["test", "--release", "--target", target, "passes"]);
        exits(0, &mut cargo).has(gpu).has("3 passed");
    }
}

#[test]
fn a_plain_cargo_test_runs_them() {
    exits(0, &mut cargo("test --test outcomes passes")).has("3 passed");
    exits(101, &mut cargo("test --test outcomes bad::assertion")).has("thread 37");
}
