//! Code that others wrote for real GPUs gives the right answers, which checks the intrinsics.

use crate::{GPUS, compile, run, seeded};
use gridrt_sim::{Launch, Program};
use std::{env, path::Path};

const THREADS: u32 = 128;

fn input(thread: u32) -> u32 {
    thread * thread % 101
}

/// Compares each chosen thread's results with `model`, which gets the inputs of the warp's chosen
/// threads and this one's rank among them.
fn check(
    program: &Program,
    kernel: &str,
    chosen: fn(&u32) -> bool,
    model: fn(&[u32], usize) -> [u32; 4],
) {
    let words = run(program, kernel, Launch::linear(1, THREADS), seeded(0));
    let words = words.unwrap_or_else(|fault| panic!("{fault}"));
    let width = program.gpu.warp_size();
    for first in (0..THREADS).step_by(width as usize) {
        let threads = (first..first + width).filter(chosen);
        let inputs: Vec<_> = threads.clone().map(input).collect();
        for (rank, thread) in threads.enumerate() {
            let found = &words[4 * thread as usize..][..4];
            assert_eq!(
                found,
                model(&inputs, rank),
                "{kernel} on {}, thread {thread}",
                program.gpu
            );
        }
    }
}

fn header_model(inputs: &[u32], rank: usize) -> [u32; 4] {
    let matches = inputs.iter().filter(|&x| x % 3 == inputs[rank] % 3).count();
    [
        inputs.iter().sum(),
        inputs[..=rank].iter().sum(),
        inputs[0],
        matches as u32,
    ]
}

#[test]
fn clangs_header() {
    for gpu in GPUS {
        let program = compile("vendor.c", gpu, &[]);
        check(&program, "header_folds", |_| true, header_model);
        // The header's sum reads lanes outside a sparse mask, so the kernel leaves it out.
        check(
            &program,
            "header_folds_of_some_lanes",
            |thread| thread % 3 == 1,
            |inputs, rank| {
                let [_, scan, first, matches] = header_model(inputs, rank);
                [0, scan, first, matches]
            },
        );
        let shape = Launch {
            grid: [2, 3, 4],
            team: [3, 5, 7],
            dynamic_shared: 0,
        };
        let words = run(&program, "header_ids", shape, seeded(0)).unwrap();
        let expected: Vec<_> = (0..105)
            .map(|thread| 74300 + thread % program.gpu.warp_size())
            .collect();
        assert_eq!(words[..105], expected);
    }
}

#[test]
#[ignore = "needs rocm-device-libs"]
fn rocms_wave_reductions_and_scans() {
    let debian = format!(
        "/usr/lib/{}-linux-gnu/amdgcn/bitcode/ockl.bc",
        env::consts::ARCH
    );
    let library = env::var("GRIDRT_OCKL").unwrap_or(debian);
    assert!(
        Path::new(&library).is_file(),
        "install rocm-device-libs, or set GRIDRT_OCKL to its ockl.bc"
    );
    // The library uses DPP from ISA 8000 on, with other controls from 10000 on, and swizzles before.
    for (gpu, isa) in [("gfx90a", 7000), ("gfx90a", 9010), ("gfx1100", 11000)] {
        let isa = format!("-DROCM_ISA={isa}");
        let program = compile(
            "vendor.c",
            gpu,
            &[
                &isa,
                "-Xclang",
                "-mlink-builtin-bitcode",
                "-Xclang",
                &library,
            ],
        );
        check(
            &program,
            "rocm_folds",
            |_| true,
            |inputs, rank| {
                let before: u32 = inputs[..rank].iter().sum();
                [
                    inputs.iter().sum(),
                    before + inputs[rank],
                    before,
                    *inputs.iter().max().unwrap(),
                ]
            },
        );
    }
}
