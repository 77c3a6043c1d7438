//! Scheduling, limits and options.

use crate::{GPUS, compile, load, run, seeded};
use gridrt_sim::{FaultKind, Launch, Options, Program};
use std::sync::LazyLock;

static PROGRAMS: LazyLock<[Program; 3]> =
    LazyLock::new(|| GPUS.map(|gpu| compile("progress.c", gpu, &[])));

#[test]
fn a_spin_lock_within_a_warp_hangs_only_in_lockstep() {
    let [nvidia, amd @ ..] = &*PROGRAMS;
    let lock = |program, shape| run(program, "spin_lock", shape, seeded(1));
    assert_eq!(lock(nvidia, Launch::linear(2, 64)).unwrap()[1], 128);
    for program in amd {
        let fault = lock(program, Launch::linear(1, 32)).unwrap_err();
        assert_eq!(fault.kind, FaultKind::Deadlock);
        assert!(fault.report.contains("masked off"), "{fault}");
        assert_eq!(lock(program, Launch::linear(20, 1)).unwrap()[1], 20);
    }
}

#[test]
fn waiting_for_a_team_that_cannot_start_is_a_deadlock() {
    for program in &*PROGRAMS {
        let wait = |resident_teams| {
            let options = Options {
                resident_teams,
                ..Options::default()
            };
            run(program, "wait_for_all_teams", Launch::linear(5, 1), options)
        };
        assert_eq!(wait(5).unwrap()[0], 5);
        let fault = wait(3).unwrap_err();
        assert_eq!(fault.kind, FaultKind::Deadlock);
        assert!(
            fault.report.contains("2 more teams cannot start"),
            "{fault}"
        );
    }
}

#[test]
fn a_long_wait_is_not_a_deadlock() {
    let words = run(
        &PROGRAMS[0],
        "slow_producer",
        Launch::linear(2, 1),
        seeded(0),
    );
    assert_ne!(words.unwrap()[0], 0);
}

#[test]
fn a_computation_that_reads_a_flag_is_not_a_deadlock() {
    let words = run(&PROGRAMS[0], "cancellable", Launch::linear(1, 1), seeded(0));
    assert_ne!(words.unwrap()[1], 0);
}

#[test]
fn a_wait_with_a_time_limit_is_not_a_deadlock() {
    for program in &*PROGRAMS {
        run(program, "timed_wait", Launch::linear(2, 64), seeded(0)).unwrap();
    }
}

#[test]
fn only_equal_stores_within_a_team_can_be_allowed() {
    let passes = |kernel, teams, allow_repeated_stores| {
        let options = Options {
            allow_repeated_stores,
            ..Options::default()
        };
        run(&PROGRAMS[0], kernel, Launch::linear(teams, 2), options).is_ok()
    };
    assert!(passes("repeated_store", 1, true));
    assert!(!passes("repeated_store", 1, false));
    assert!(!passes("repeated_store", 2, true));
    assert!(!passes("racy", 1, true));
}

#[test]
fn the_seed_decides_the_schedule() {
    let order = |seed| {
        run(
            &PROGRAMS[0],
            "arrival_order",
            Launch::linear(4, 128),
            seeded(seed),
        )
        .unwrap()
    };
    assert_eq!(order(1), order(1));
    assert_ne!(order(1), order(2));
}

#[test]
fn options_let_a_race_pass() {
    let passes = |options| run(&PROGRAMS[0], "racy", Launch::linear(1, 2), options).is_ok();
    assert!(!passes(Options::default()));
    assert!(passes(Options {
        races_are_warnings: true,
        ..Options::default()
    }));
    assert!(passes(Options {
        checks: false,
        ..Options::default()
    }));
}

#[test]
fn barriers_count_warps_and_atomics_count_lanes() {
    for (program, warps) in PROGRAMS.iter().zip([4, 2, 4]) {
        let (mut device, buffer) = load(program, Options::default());
        let counts = device
            .launch("two_barriers", Launch::linear(3, 100), &[buffer])
            .unwrap();
        assert_eq!((counts.barriers, counts.atomics), (3 * 2 * warps, 300));
        assert_eq!(
            counts.lane_instructions * warps,
            counts.warp_instructions * 100
        );
    }
}

#[test]
fn what_is_unknown_fails_by_name_once_it_is_reached() {
    let launch = |teams| {
        run(
            &PROGRAMS[0],
            "calls_missing",
            Launch::linear(teams, 1),
            seeded(0),
        )
    };
    assert!(launch(1).is_ok());
    let fault = launch(2).unwrap_err();
    assert_eq!(fault.kind, FaultKind::Unsupported);
    assert!(
        fault.report.contains("the undefined function `missing`"),
        "{fault}"
    );
}

#[test]
fn a_launch_that_does_not_fit_is_refused() {
    for (kernel, teams, threads) in [("racy", 1, 1025), ("racy", 0, 1), ("nameless", 1, 1)] {
        let outcome = run(
            &PROGRAMS[0],
            kernel,
            Launch::linear(teams, threads),
            seeded(0),
        );
        assert_eq!(outcome.unwrap_err().kind, FaultKind::BadLaunch);
    }
}
