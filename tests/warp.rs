//! Every warp operation against a serial model, over full, prefix and sparse groups.
#![no_std]
#![no_main]

mod common;

use bytemuck::Pod;
use common::{affine, compose, eighths, random, serial};
use gridrt::mapping::{lane_id, warp_id, warp_size};
use gridrt::op::{self, Monoid};
use gridrt::warp::{Group, LaneMask};
use gridrt::{Team, device_test, shared};

gridrt::device_tests!();

fn lanes(mask: LaneMask) -> impl Iterator<Item = u32> {
    (0..warp_size()).filter(move |&lane| mask.contains(lane))
}

/// Splits the warp in two in several ways, and checks both parts at once.
fn for_groups(team: &Team<'_>, check: impl Fn(Group, u32)) {
    for round in 0..6 {
        let seed = 8 * warp_id() + round;
        let is_chosen = match round {
            0 => true,
            1 => lane_id() <= random(seed, 0) % warp_size(),
            2 => lane_id().is_multiple_of(3),
            3 => lane_id() == warp_size() - 1,
            4 => random(seed, lane_id()).is_multiple_of(8),
            _ => random(seed, lane_id()).is_multiple_of(2),
        };
        check(team.warp().partition(is_chosen), seed);
    }
}

fn check_folds<T: Pod + PartialEq>(
    team: &Team<'_>,
    input: impl Fn(u32, u32) -> T,
    op: impl Monoid<T>,
) {
    for_groups(team, |group, seed| {
        let value = |lane| input(seed, lane);
        let up_to = |end| serial(lanes(group.mask() & LaneMask::below(end)), value, op);
        let (mine, before) = (value(lane_id()), up_to(lane_id()));
        assert!(group.reduce(mine, op) == up_to(warp_size()));
        assert!(group.inclusive_scan(mine, op) == op.apply(before, mine));
        assert!(group.exclusive_scan(mine, op) == before);
    });
}

#[device_test(team_size = [1, 31, 33, 96, 1024, (5, 7, 3)])]
fn folds_keep_rank_order(team: Team<'_>) {
    check_folds(&team, affine, compose());
}

#[device_test(team_size = [1, 31, 96])]
fn folds_of_words(team: Team<'_>) {
    let signed = |seed, lane| random(seed, lane) as i32;
    check_folds(&team, random, op::Add);
    check_folds(&team, random, op::Min);
    check_folds(&team, random, op::Max);
    check_folds(&team, signed, op::Min);
    check_folds(&team, signed, op::Max);
    check_folds(
        &team,
        |seed, lane| !(1u32 << (random(seed, lane) % 32)),
        op::And,
    );
    check_folds(
        &team,
        |seed, lane| 1u32 << (random(seed, lane) % 32),
        op::Or,
    );
    check_folds(&team, random, op::Xor);
}

#[device_test(team_size = [33, 96])]
fn folds_of_other_widths(team: Team<'_>) {
    check_folds(&team, |seed, lane| random(seed, lane) as u8 | 1, op::Mul);
    check_folds(&team, |seed, lane| random(seed, lane) as i16, op::Min);
    check_folds(
        &team,
        |seed, lane| u64::from(random(seed, lane)) << 13,
        op::Add,
    );
    check_folds(&team, eighths, op::Add);
    check_folds(&team, |seed, lane| f64::from(eighths(seed, lane)), op::Max);
}

/// Here the compiler knows each group's width, as it does not in `tools/model`.
#[device_test(team_size = [1, 45, 96])]
fn folds_of_warps_and_tiles(team: Team<'_>) {
    #[inline(always)]
    fn check(group: Group, width: u32, warp: Group) {
        let (me, value) = (lane_id(), |lane| affine(width, lane));
        let members = || lanes(warp.mask()).filter(|lane| lane ^ me < width);
        let before = members().filter(|&lane| lane < me);
        assert_eq!(group.reduce(me, op::Add), members().sum());
        assert!(group.reduce(value(me), compose()) == serial(members(), value, compose()));
        assert!(group.exclusive_scan(value(me), compose()) == serial(before, value, compose()));
    }
    let warp = team.warp();
    check(warp, warp_size(), warp);
    check(warp.tile::<4>(), 4, warp);
    check(warp.tile::<32>(), 32, warp);
}

#[device_test(team_size = [1, 31, 33, 96, 1024])]
fn shuffles_reach_members_only(team: Team<'_>) {
    for_groups(&team, |group, seed| {
        // Seven bytes end in a short word.
        let value =
            |lane| core::array::from_fn::<u8, 7, _>(|byte| random(seed + byte as u32, lane) as u8);
        let of = |lane: Option<u32>| lane.filter(|&lane| group.mask().contains(lane)).map(value);
        let (me, mine) = (lane_id(), value(lane_id()));
        let (source, delta) = (random(seed, me) % (warp_size() + 4), random(!seed, me) % 40);
        assert!(group.shuffle(mine, source) == of(Some(source)));
        assert!(group.shuffle_up(mine, delta) == of(me.checked_sub(delta)));
        assert!(group.shuffle_down(mine, delta) == of(Some(me + delta)));
        assert!(group.shuffle_xor(mine, delta) == of(Some(me ^ delta)));
        assert!(Some(group.broadcast(mine)) == of(group.mask().first()));
    });
}

#[device_test(team_size = [1, 31, 33, 96, 1024])]
fn votes_and_matches(team: Team<'_>) {
    for_groups(&team, |group, seed| {
        let those = |wanted: &dyn Fn(u32) -> bool| {
            lanes(group.mask())
                .filter(|&lane| wanted(lane))
                .fold(LaneMask::EMPTY, |mask, lane| mask | LaneMask::only(lane))
        };
        // Keys differ in either half.
        let key =
            |lane| u64::from(random(seed, lane) % 2) << 32 | u64::from(random(!seed, lane) % 3);
        let (mine, zeroes) = (key(lane_id()), those(&|lane| key(lane) == 0));
        let same = those(&|lane| key(lane) == mine);
        assert_eq!(group.ballot(mine == 0), zeroes);
        assert_eq!(group.any(mine == 0), !zeroes.is_empty());
        assert_eq!(group.all(mine != 0), zeroes.is_empty());
        assert_eq!(group.match_any(mine), same);
        assert_eq!(group.match_all(mine), same == group.mask());
        assert!(group.match_all(seed));
        assert_eq!(group.partition_by(mine).reduce(1, op::Add), same.len());
        assert_eq!(group.rank(), those(&|lane| lane < lane_id()).len());
    });
}

#[device_test(team_size = [1, 33, 96])]
fn the_lanes_that_are_here_agree(team: Team<'_>) {
    if lane_id().is_multiple_of(3) {
        let here = Group::here();
        assert!(here.mask().contains(lane_id()));
        assert!(
            lanes(here.mask())
                .all(|lane| lane.is_multiple_of(3) && team.warp().mask().contains(lane))
        );
        assert!(here.match_all(here.mask().bits()));
    }
}

#[device_test(team_size = [31, 96])]
fn sync_orders_memory_within_a_group(team: Team<'_>) {
    let cells = shared!([u32; 96])
        .cast::<u32>()
        .wrapping_add((warp_id() * warp_size()) as usize);
    for_groups(&team, |group, seed| {
        // SAFETY: each lane writes its own cell, and syncs separate writes from reads.
        unsafe {
            cells.add(lane_id() as usize).write(random(seed, lane_id()));
            group.sync();
            assert_eq!(
                cells.add(group.leader() as usize).read(),
                random(seed, group.leader())
            );
            group.sync();
        }
    });
}

#[device_test]
fn masks_hide_the_width() {
    let (full, last) = (LaneMask::full(), warp_size() - 1);
    assert_eq!(
        (full.len(), full.first(), full.last()),
        (warp_size(), Some(0), Some(last))
    );
    assert_eq!(LaneMask::below(warp_size()), full);
    assert_eq!(LaneMask::below(1000), full);
    assert_eq!(LaneMask::from_bits(u64::MAX), full);
    assert_eq!(full - LaneMask::below(last), LaneMask::only(last));
    assert_eq!(LaneMask::only(warp_size()), LaneMask::EMPTY);
    assert_eq!(
        (LaneMask::below(0).first(), LaneMask::EMPTY.last()),
        (None, None)
    );
    assert!(!full.contains(warp_size()));
}
