//! Ordinary C gives the same results as on the host.

use crate::{GPUS, clang, compile, decode, load, run, seeded};
use gridrt_sim::{FaultKind, Launch};
use std::process::Command;

#[test]
fn agrees_with_the_host() {
    let native = concat!(env!("CARGO_TARGET_TMPDIR"), "/language");
    clang("language.c", &["-ffp-contract=off", "-lm", "-o", native]);
    let printed = String::from_utf8(Command::new(native).output().unwrap().stdout).unwrap();
    let expected: Vec<u32> = printed.lines().map(|line| line.parse().unwrap()).collect();
    for gpu in GPUS {
        for level in ["-O0", "-O3"] {
            let program = compile("language.c", gpu, &["-ffp-contract=off", level]);
            let words = run(&program, "language", Launch::linear(1, 100), seeded(0));
            assert_eq!(
                words.unwrap_or_else(|fault| panic!("{fault}"))[..100],
                expected,
                "{gpu} {level}"
            );
        }
    }
}

#[test]
fn vectors_of_bits_are_packed_in_memory() {
    let text = "define void @k(ptr %out) {
                  store i32 6, ptr %out
                  %bits = load <32 x i1>, ptr %out
                  %more = insertelement <32 x i1> %bits, i1 true, i32 16
                  store <32 x i1> %more, ptr %out
                  ret void
                }";
    let program = decode(text.as_bytes(), GPUS[0].parse().unwrap());
    assert_eq!(
        run(&program, "k", Launch::linear(1, 1), seeded(0)).unwrap()[0],
        0x1_0006
    );
}

#[test]
fn an_unknown_intrinsic_decodes_and_is_named_when_it_runs() {
    let text = "define void @k(ptr %out) {
                  call void @llvm.nvvm.cp.async.commit.group()
                  ret void
                }";
    let program = decode(text.as_bytes(), GPUS[0].parse().unwrap());
    let fault = run(&program, "k", Launch::linear(1, 1), seeded(0)).unwrap_err();
    assert_eq!(fault.kind, FaultKind::Unsupported);
    assert!(
        fault.report.contains("`llvm.nvvm.cp.async.commit.group`"),
        "{fault}"
    );
}

#[test]
fn prints() {
    for gpu in GPUS {
        // Outside OpenMP, LLVM would turn AMD's `printf` into calls to ROCm.
        let (mut device, buffer) = load(&compile("language.c", gpu, &["-fno-builtin"]), seeded(0));
        device
            .launch("print", Launch::linear(1, 1), &[buffer])
            .unwrap();
        assert_eq!(device.take_output(), b"-1%  2.50 ab  |10000000000 z   1\n");
    }
}
