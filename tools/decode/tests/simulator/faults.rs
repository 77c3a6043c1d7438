//! Each planted fault is reported, and its corrected twin passes.

use crate::{GPUS, compile, decode, run, seeded};
use gridrt_sim::{FaultKind, FaultKind::*, Launch, Program};
use std::sync::LazyLock;

const NVIDIA: &[&str] = GPUS.split_at(1).0;
const AMD: &[&str] = GPUS.split_at(1).1;

/// For each GPU, the correct and the faulty program.
static PROGRAMS: LazyLock<[[Program; 2]; 3]> = LazyLock::new(|| {
    GPUS.map(|gpu| ["-DFAULT=0", "-DFAULT=1"].map(|flag| compile("faults.c", gpu, &[flag])))
});

fn check(kernel: &str, gpus: &[&str], kind: FaultKind, phrase: &str) {
    for [correct, faulty] in PROGRAMS
        .iter()
        .filter(|[p, _]| gpus.contains(&p.gpu.name()))
    {
        for seed in 0..4 {
            let launch = |program| run(program, kernel, Launch::linear(2, 128), seeded(seed));
            if let Err(fault) = launch(correct) {
                panic!("the corrected kernel failed: {fault}");
            }
            let fault = launch(faulty)
                .err()
                .unwrap_or_else(|| panic!("{} missed it with seed {seed}", faulty.gpu));
            assert_eq!(fault.kind, kind, "{fault}");
            for part in [
                phrase,
                "team",
                "thread",
                "at faults.c:",
                &format!("--seed {seed}"),
            ] {
                assert!(fault.report.contains(part), "no `{part}` in {fault}");
            }
        }
    }
}

/// clang cannot spell NVIDIA's narrow scope, so this kernel is IR.
#[test]
fn narrow_atomic_on_nvidia() {
    let launch = |scope| {
        let text = format!(
            "define void @k(ptr %out) {{
               store atomic i32 1, ptr %out syncscope(\"{scope}\") monotonic, align 4
               ret void
             }}"
        );
        let program = decode(text.as_bytes(), NVIDIA[0].parse().unwrap());
        run(&program, "k", Launch::linear(2, 64), seeded(0))
    };
    assert!(launch("device").is_ok());
    assert_eq!(launch("block").unwrap_err().kind, Race);
}

macro_rules! planted {
    ($($kernel:ident on $gpus:ident: $kind:ident, $phrase:literal;)*) => {$(
        #[test]
        fn $kernel() {
            check(stringify!($kernel), &$gpus[..], $kind, $phrase);
        }
    )*};
}

planted! {
    missing_barrier on GPUS: Race, "shared `tile`";
    missing_warp_sync on GPUS: Race, "nothing orders it after the write";
    overwrite_while_read on GPUS: Race, "offset 0 of shared `tile`";
    missing_release on GPUS: Race, "write by team 0, thread 100";
    missing_acquire on GPUS: Race, "team 1, thread 77";
    narrow_release on GPUS: Race, "offset 4 of the buffer";
    narrow_acquire on GPUS: Race, "offset 4 of the buffer";
    narrow_atomic on AMD: Race, "team-scope atomic write";
    unreleased_ticket on GPUS: Race, "nothing orders it after the write";
    ordered_update on NVIDIA: Race, "nothing orders it after the write";
    write_after_arriving on NVIDIA: Race, "the buffer";
    unfenced_barrier on AMD: Race, "nothing orders it after the write";
    unwritten_shared on GPUS: Unwritten, "thread 69";
    absent_lane on GPUS: AbsentLane, "a lane outside the mask";
    past_a_buffer on GPUS: Address, "offset 16384 of the buffer";
    past_shared on GPUS: Address, "offset 512 of shared `tile`";
    misaligned on GPUS: Address, "not aligned to 4 bytes";
    use_after_free on GPUS: Address, "freed block";
    foreign_stack on GPUS: Address, "another thread's stack";
    deep_recursion on GPUS: StackOverflow, "in descend";
    false_assumption on GPUS: Undefined, "thread 127";
    trap on GPUS: Trap, "thread 127";
    unset_flag on GPUS: Deadlock, "1, thread 0: spinning";
    skipped_barrier on GPUS: Deadlock, "threads 0-63: waiting at barrier 0";
    idle_lanes_beside_a_barrier on NVIDIA: Deadlock, "only some threads reach a barrier";
    lane_never_arrives on NVIDIA: Deadlock, "a mask names lanes that never arrive";
    lane_outside_own_mask on NVIDIA: Mask, "lane 0 is not in its own mask";
    divergent_aligned_barrier on NVIDIA: Barrier, "reached divergently";
    vote_mixed_with_sync on NVIDIA: Barrier, "`bar.red` is mixed with `bar.sync`";
    count_splits_a_warp on NVIDIA: Barrier, "45 threads";
}
