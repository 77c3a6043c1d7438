//! Reductions and scans over a team and across teams, against a serial model.
#![no_std]
#![no_main]

mod common;

use common::{Affine, affine, compose, eighths, random, serial};
use gridrt::op::{self, Monoid};
use gridrt::sync::{Atomic, Ordering::Relaxed, scope::Device};
use gridrt::{GridReduction, Team, device_test, mapping};

gridrt::device_tests!();

/// Checks each thread's results against its neighbour's, which proves them all by induction.
fn check_folds<T, Part>(team: &mut Team<'_, Part>, value: impl Fn(u32) -> T, op: impl Monoid<T>)
where
    T: bytemuck::Pod + PartialEq,
{
    let (rank, mine) = (team.rank(), value(team.rank()));
    let inclusive = team.inclusive_scan(mine, op);
    let exclusive = team.exclusive_scan(mine, op);
    let totals = [team.reduce(mine, op), team.reduce(op.identity(), op)];
    let scanned = gridrt::shared!([T; 1024]).cast::<T>();
    // SAFETY: each thread writes its own cell, and barriers separate writes from reads.
    let (before, last) = unsafe {
        scanned.add(rank as usize).write(inclusive);
        team.barrier();
        let before = rank
            .checked_sub(1)
            .map_or(op.identity(), |rank| scanned.add(rank as usize).read());
        (before, scanned.add(team.size() as usize - 1).read())
    };
    team.barrier();
    assert!(exclusive == before);
    assert!(inclusive == op.apply(before, mine));
    assert!(totals == [last, op.identity()]);
}

#[device_test(team_size = [1, 31, 33, 64, 96, 1000, 1024, (5, 7, 3)], teams = 2)]
fn over_a_team(mut team: Team<'_>) {
    let seed = mapping::team_rank();
    check_folds(&mut team, |rank| affine(seed, rank), compose());
    check_folds(&mut team, |rank| random(seed, rank), op::Add);
    check_folds(&mut team, |rank| random(seed, rank) as i8, op::Max);
    check_folds(&mut team, |rank| f64::from(eighths(seed, rank)), op::Add);
}

#[device_test(team_size = 160)]
fn over_the_first_threads(mut team: Team<'_>) {
    for count in [1, 31, 33, 64, 65, 128, 159] {
        if let Some(mut first) = team.first(count) {
            check_folds(&mut first, |rank| affine(count, rank), compose());
        }
    }
}

/// The other threads are in the whole team's scan while the first are still in theirs. It takes
/// `--release`: the check before a collective is a barrier.
#[device_test(team_size = [160, 600])]
fn over_the_first_threads_and_then_the_team(mut team: Team<'_>) {
    for count in [33, 65, 100, 129, 300] {
        let rank = team.rank();
        if let Some(mut first) = team.first(count) {
            assert_eq!(first.exclusive_scan(3, op::Add), 3 * rank);
        }
        assert_eq!(team.exclusive_scan(5, op::Add), 5 * rank);
    }
}

#[device_test(team_size = [1, 33, 200])]
fn broadcasts_follow_each_other(mut team: Team<'_>) {
    for round in 0..4 {
        let source = random(0, round) % team.size();
        let value = team.broadcast(random(round, team.rank()), source);
        assert_eq!(value, random(round, source));
    }
}

/// Each collective uses the shared memory of the one before. It takes `--release` too.
#[device_test(team_size = [33, 96], teams = [1, 3])]
fn across_teams_and_again_at_once(mut team: Team<'_>) {
    static MEMORY: GridReduction<u32, 3> = GridReduction::new();
    static SCRATCH: [[Atomic<u64, Device>; 16]; 4] = [const { [const { Atomic::new(0) }; _] }; _];
    let (rank, size) = (mapping::global_rank() as u32, mapping::global_size() as u32);
    // SAFETY: all teams make this one call.
    let total = unsafe { team.reduce_grid(1, op::Add, &MEMORY) };
    assert!(total.is_none_or(|total| total == size));
    for scratch in &SCRATCH[..2] {
        let total = team.grid_reduce(2u32, op::Add, scratch);
        assert!(total.is_none_or(|total| total == 2 * size));
    }
    for scratch in &SCRATCH[2..] {
        assert_eq!(team.grid_exclusive_scan(3u32, op::Add, scratch), 3 * rank);
    }
}

/// Fails unless exactly one thread of the grid has a result. The last team to get here checks.
fn check_one_result(team: &mut Team<'_>, has_result: bool) {
    static TALLY: Atomic<u32, Device> = Atomic::new(0);
    const RESULT: u32 = 1 << 16;
    let mine = 1 + RESULT * team.barrier_count(has_result);
    if team.rank() == 0 {
        let tally = TALLY.fetch_add(mine, Relaxed) + mine;
        assert!(tally % RESULT < mapping::team_count() || tally / RESULT == 1);
    }
}

#[device_test(team_size = [1, 33, 96], teams = [1, 2, 70, (3, 2, 2)])]
fn across_teams_in_rank_order(mut team: Team<'_>) {
    static MEMORY: GridReduction<Affine, 70> = GridReduction::new();
    let value = |rank| affine(5, rank);
    // SAFETY: all teams make this one call.
    let total =
        unsafe { team.reduce_grid(value(mapping::global_rank() as u32), compose(), &MEMORY) };
    if let Some(total) = total {
        assert!(total == serial(0..mapping::global_size() as u32, value, compose()));
    }
    check_one_result(&mut team, total.is_some());
}

#[device_test(team_size = [31, 1024], teams = [7, 8, 23])]
fn across_more_teams_than_records(mut team: Team<'_>) {
    static MEMORY: GridReduction<u64, 7> = GridReduction::new();
    // SAFETY: all teams make this one call.
    let total = unsafe { team.reduce_grid(mapping::global_rank() as u64 + 1, op::Add, &MEMORY) };
    let threads = mapping::global_size() as u64;
    assert!(total.is_none_or(|total| total == threads * (threads + 1) / 2));
    check_one_result(&mut team, total.is_some());
}

#[device_test(team_size = 4, teams = 3)]
#[should_panic(expected = "needs a record for each team")]
fn across_too_many_teams_an_operator_must_commute(mut team: Team<'_>) {
    static MEMORY: GridReduction<Affine, 2> = GridReduction::new();
    // SAFETY: all teams make this one call.
    unsafe { team.reduce_grid([1, 0], compose(), &MEMORY) };
}
