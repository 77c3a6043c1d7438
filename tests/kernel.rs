//! What a kernel gets beyond its team: shared arrays, the grid, and the allocator.
#![no_std]
#![no_main]

extern crate alloc;

mod common;

use alloc::{boxed::Box, format, vec::Vec};
use common::{affine, compose, random, serial, take_turns};
use core::hint::black_box;
use gridrt::entry::{Launch, Parameter};
use gridrt::op::{self, Operator};
use gridrt::sync::{Atomic, Ordering::Relaxed, scope::Device};
use gridrt::{Grid, PerThread, Shared, Team, device_test, mapping};

gridrt::device_tests!();

#[device_test(team_size = [1, 45, (8, 4, 3), 256], teams = 2)]
fn published_values_reach_every_member(
    mut team: Team<'_>,
    mut words: Shared<'_, u32, 256>,
    mut pairs: Shared<'_, [u32; 2], 256>,
) {
    let (rank, size) = (team.rank(), team.size());
    for round in 0..3 {
        let seed = 3 * mapping::team_rank() + round;
        let words = words.publish(&mut team, random(seed, rank));
        let pairs = pairs.publish(&mut team, affine(seed, rank));
        assert!(words.len() == size as usize);
        let other = random(round, rank) % size;
        assert!(words[other as usize] == random(seed, other));
        assert!(pairs[other as usize] == affine(seed, other));
    }
}

#[device_test(team_size = [1, 45, 256])]
fn an_array_is_filled_whatever_the_team(mut team: Team<'_>, mut tile: Shared<'_, u32, 100>) {
    let all = tile.fill(&mut team, |index| random(1, index as u32));
    assert!(
        all.iter()
            .copied()
            .eq((0..100).map(|index| random(1, index)))
    );

    let counts = tile.atomics(&mut team, |index| index as u32);
    counts[99].fetch_add(1, Relaxed);
    team.barrier();
    assert!(counts[99].load(Relaxed) == 99 + team.size());
}

#[device_test(team_size = 33)]
#[should_panic(expected = "more threads than the shared array has elements")]
fn a_team_that_outgrows_its_array_panics(mut team: Team<'_>, mut tile: Shared<'_, u32, 32>) {
    tile.publish(&mut team, 0);
}

#[cfg(debug_assertions)]
#[device_test(team_size = 32)]
#[should_panic(expected = "not every member of the team")]
fn a_checked_build_catches_an_early_return(mut team: Team<'_>, mut tile: Shared<'_, u32, 32>) {
    if team.rank() < 20 {
        tile.publish(&mut team, 0);
    }
}

#[device_test(team_size = [1, 45, 128], teams = [1, (2, 2, 2)])]
fn the_grid_barrier_orders_plain_writes(mut grid: Grid<'_>) {
    static mut WORDS: [u32; 1024] = [0; _];
    let word = |rank: usize| (&raw mut WORDS).cast::<u32>().wrapping_add(rank);
    for round in 0..4 {
        let other = random(round, grid.rank() as u32) % grid.size() as u32;
        // SAFETY: each thread writes its own word, and barriers separate that from the reads.
        unsafe {
            word(grid.rank()).write(random(!round, grid.rank() as u32));
            grid.barrier();
            assert!(word(other as usize).read() == random(!round, other));
            grid.barrier();
        }
    }
}

#[device_test(team_size = [1, 45], teams = [1, 3])]
fn an_output_is_read_whole_between_its_writes(mut grid: Grid<'_>) {
    static mut WORDS: [usize; 135] = [0; _];
    let (rank, size) = (grid.rank(), grid.size());
    // SAFETY: this is how the host passes a buffer, and nothing else uses this one.
    let mut output =
        unsafe { PerThread::<usize>::from_raw(&Launch, (&raw mut WORDS).cast(), size as u64) };
    for round in 1..3 {
        output
            .iter_mut()
            .for_each(|(index, word)| *word = round * index);
        let next = output.read_all(&mut grid, |all| all[(rank + 1) % size]);
        assert!(next == round * ((rank + 1) % size));
    }
}

#[device_test(team_size = [1, 3, 70], teams = [1, 7])]
fn the_grid_combines_in_rank_order(mut grid: Grid<'_>) {
    let (rank, size) = (grid.rank() as u32, grid.size() as u32);
    let value = |rank| affine(5, rank);
    let before = serial(0..rank, value, compose());
    let all = compose().apply(before, serial(rank..size, value, compose()));
    assert!(grid.exclusive_scan(value(rank), compose()) == before);
    assert!(grid.reduce(value(rank), compose()) == all);
    assert!(grid.inclusive_scan(value(rank), compose()) == compose().apply(before, value(rank)));
    // A value of another size, in records that the others have used.
    assert!(grid.reduce(1u64 << 32, op::Add) == u64::from(size) << 32);
}

#[device_test(team_size = [1, 70], teams = 2)]
fn collections_grow_and_shrink() {
    let seed = mapping::global_rank() as u32;
    let len = random(seed, 0) % 100;
    let mut words = Vec::new();
    for index in 0..len {
        words.push(random(seed, index));
    }
    words.truncate(len as usize / 3);
    words.shrink_to_fit();
    assert!(
        words
            .into_iter()
            .eq((0..len / 3).map(|index| random(seed, index)))
    );
    assert!(format!("thread {seed}")[7..].parse() == Ok(seed));
}

#[device_test(team_size = 64, teams = 2)]
fn boxes_are_aligned_and_distinct(mut grid: Grid<'_>) {
    #[repr(align(512))]
    struct Aligned(Atomic<usize, Device>);

    let own = Box::new(Aligned(Atomic::new(0)));
    own.0.store(grid.rank(), Relaxed);
    grid.barrier();
    assert!(black_box(&raw const *own).addr().is_multiple_of(512));
    assert!(own.0.load(Relaxed) == grid.rank());
}

/// Two lanes take turns, and only the heap orders them. Two of the larger blocks do not fit in it.
#[device_test(team_size = 2)]
fn a_block_is_reused_after_its_last_write() {
    take_turns(4, |turn| {
        let mut block = Vec::<u8>::with_capacity(if turn < 2 { 32 << 10 } else { 300 << 20 });
        block.push(1);
        black_box(&block);
    });
}

#[device_test]
#[should_panic(expected = "memory allocation of 1073741824 bytes failed")]
fn a_block_larger_than_the_heap_is_refused() {
    let mut bytes = Vec::<u8>::new();
    if black_box(&mut bytes).try_reserve(1 << 31).is_err() {
        bytes.reserve_exact(1 << 30);
    }
    black_box(bytes);
}
