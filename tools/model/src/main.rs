//! Property tests of every collective. The kernels report what they got, and `host.rs` compares it
//! with a serial model, over random groups, shapes and values.
//!
//! `cargo gridrt run --release -p gridrt-model` runs them, and `--seed` picks the cases.
#![cfg_attr(gpu, no_std, no_main)]
#![forbid(unsafe_code)]

#[cfg_attr(not(feature = "every-case"), allow(dead_code))]
mod cases;
#[cfg(not(gpu))]
mod host;

use bytemuck::{Pod, Zeroable};
use cases::Case;
use gridrt::sync::{Atomic, Ordering::Relaxed, scope::Device};
use gridrt::{Grid, Scratch, Team, kernel, mapping, op::Monoid, warp::Group};

/// What one thread passes to the collectives, apart from its value.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Choices {
    key: u32,
    starts: u32,
    lane: u32,
    delta: u32,
}

/// Results, one after another for each thread, each padded to whole words.
type Words = [Atomic<u32, Device>];

/// The most words that a thread reports.
const REPORT_WORDS: usize = 96;

struct Report<'a>(core::slice::Iter<'a, Atomic<u32, Device>>);

impl<'a> Report<'a> {
    fn new(words: &'a Words) -> Self {
        Self(words[mapping::global_rank() * REPORT_WORDS..].iter())
    }

    #[inline(never)]
    fn add<T: Pod>(&mut self, result: T) {
        for (bytes, cell) in bytemuck::bytes_of(&result).chunks(4).zip(&mut self.0) {
            cell.store(word_of(bytes), Relaxed);
        }
    }
}

fn word_of(bytes: &[u8]) -> u32 {
    (bytes.iter()).fold(0, |word, &byte| word << 8 | u32::from(byte))
}

/// Divides the warp by the key in one of four ways, and then perhaps into tiles.
fn group(team: &Team<'_>, way: u32, width: u32, key: u32) -> Group {
    let group = match way {
        0 => team.warp(),
        1 => team.warp().partition(key == 0),
        2 => team.warp().partition_by(u64::from(key) << 31),
        _ => Group::here(),
    };
    match width {
        1 => group.tile::<1>(),
        2 => group.tile::<2>(),
        4 => group.tile::<4>(),
        8 => group.tile::<8>(),
        16 => group.tile::<16>(),
        32 => group.tile::<32>(),
        _ => group,
    }
}

#[inline(always)]
fn in_group<C: Case>(group: Group, value: C::Value, choices: Choices, mut report: Report<'_>) {
    let (op, starts, Choices { lane, delta, .. }) = (C::op(), choices.starts != 0, choices);
    report.add(group.mask().bits());
    report.add([group.rank(), group.size(), group.leader()]);
    report.add([group.ballot(starts).bits(), group.match_any(value).bits()]);
    report.add(
        [
            group.any(starts),
            group.all(!starts),
            group.match_all(value),
        ]
        .map(u8::from),
    );
    report.add([
        group.reduce(value, op),
        group.inclusive_scan(value, op),
        group.exclusive_scan(value, op),
        group.segmented_reduce(value, starts, op),
        group.segmented_inclusive_scan(value, starts, op),
        group.segmented_exclusive_scan(value, starts, op),
        group.broadcast(value),
    ]);
    let shuffled = [
        group.shuffle(value, lane),
        group.shuffle_rank(value, delta),
        group.shuffle_up(value, delta),
        group.shuffle_down(value, delta),
        group.shuffle_xor(value, delta),
    ];
    report.add(shuffled.map(|value| value.unwrap_or(op.identity())));
}

#[inline(always)]
fn in_team<C: Case, Part>(
    team: &mut Team<'_, Part>,
    value: C::Value,
    starts: bool,
    report: &mut Report<'_>,
) {
    let op = C::op();
    report.add([
        team.barrier_count(starts),
        team.barrier_any(starts).into(),
        team.barrier_all(!starts).into(),
    ]);
    report.add([
        team.reduce(value, op),
        team.broadcast(value, team.size() / 2),
        team.segmented_inclusive_scan(value, starts, op),
        team.segmented_exclusive_scan(value, starts, op),
        team.inclusive_scan(value, op),
        team.exclusive_scan(value, op),
    ]);
}

#[inline(always)]
fn in_grid<C: Case>(
    mut team: Team<'_>,
    values: &[C::Value],
    slice: &[C::Value],
    scratch: &Scratch,
    mut report: Report<'_>,
) {
    let (op, value) = (C::op(), values[mapping::global_rank()]);
    let part = |index: usize| &scratch[index * (scratch.len() / 4)..];
    let totals = [
        team.grid_reduce(value, op, part(0)),
        team.reduce_slice(slice, op, part(1)),
    ];
    report.add(totals.map(|total| u8::from(total.is_some())));
    report.add(totals.map(|total| total.unwrap_or(op.identity())));
    report.add([
        team.grid_inclusive_scan(value, op, part(2)),
        team.grid_exclusive_scan(value, op, part(3)),
    ]);
}

macro_rules! kernels {
    ($($(#[$cfg:meta])? $module:ident: $case:ident $(, $scans:ident)?;)*) => {$(
        $(#[$cfg])?
        mod $module {
            use super::*;
            type Tested = cases::$case;
            type Value = <Tested as Case>::Value;

            #[kernel]
            fn groups(team: Team<'_>, way: u32, width: u32, values: &[Value], choices: &[Choices], report: &Words) {
                let (value, choices) = (values[mapping::global_rank()], choices[mapping::global_rank()]);
                in_group::<Tested>(group(&team, way, width, choices.key), value, choices, Report::new(report));
            }

            /// The threads that are not among the first go straight on to the whole team's calls.
            #[kernel]
            fn teams(mut team: Team<'_>, count: u32, values: &[Value], choices: &[Choices], report: &Words) {
                let (value, starts) = (values[mapping::global_rank()], choices[mapping::global_rank()].starts != 0);
                let mut report = Report::new(report);
                if let Some(mut first) = team.first(count) {
                    in_team::<Tested, _>(&mut first, value, starts, &mut report);
                }
                in_team::<Tested, _>(&mut team, value, starts, &mut report);
            }

            #[kernel]
            fn grids(team: Team<'_>, values: &[Value], slice: &[Value], skip: usize, scratch: &Scratch, report: &Words) {
                in_grid::<Tested>(team, values, &slice[skip..], scratch, Report::new(report));
            }

            #[kernel]
            fn cooperative_grids(mut grid: Grid<'_>, values: &[Value], report: &Words) {
                let (value, op) = (values[grid.rank()], Tested::op());
                Report::new(report).add([grid.reduce(value, op), grid.inclusive_scan(value, op), grid.exclusive_scan(value, op)]);
            }

            $(#[kernel]
            fn $scans(mut team: Team<'_>, input: &[Value], skip: usize, output: &[Atomic<Value, Device>], scratch: &Scratch) {
                let (inclusive, exclusive) = output.split_at(input.len());
                let (input, op) = (&input[skip..], Tested::op());
                team.inclusive_scan_slice(input, &inclusive[skip..], op, scratch);
                team.exclusive_scan_slice(input, &exclusive[skip..], op, &scratch[scratch.len() / 2..]);
            })?

            #[cfg(not(gpu))]
            pub fn check(tester: &mut host::Tester<'_>) -> gridrt_host::Result<()> {
                tester.groups::<Tested>(groups)?;
                tester.teams::<Tested>(teams)?;
                tester.grids::<Tested>(grids)?;
                tester.cooperative_grids::<Tested>(cooperative_grids)?;
                $(tester.scans::<Tested>($scans)?;)?
                println!("{}: ok", stringify!($module));
                Ok(())
            }
        })*

        #[cfg(not(gpu))]
        fn main() -> gridrt_host::Result<()> {
            let device = gridrt_host::Device::open()?;
            let mut tester = host::Tester::new(&device)?;
            $($(#[$cfg])? $module::check(&mut tester)?;)*
            Ok(())
        }
    };
}

kernels! {
    sum_of_words: SumOfWords, scans;
    affine_maps: AffineMaps, scans;
    #[cfg(feature = "every-case")]
    sum_of_floats: SumOfFloats;
    #[cfg(feature = "every-case")]
    small_matrices: SmallMatrices;
    #[cfg(feature = "every-case")]
    large_matrices: LargeMatrices;
}
