//! Picks random cases, and works out serially what each thread should report.

use super::{Case, Choices, REPORT_WORDS, Words, word_of};
use bytemuck::Pod;
use fastrand::Rng;
use gridrt::op::{Monoid, Operator};
use gridrt::sync::{Atomic, Scalar, scope};
use gridrt::{Scratch, scratch_len, teams_to_scan};
use gridrt_host::{Buffer, Device, Kernel, Result, Shape};

type Handle<P> = fn(&'static ()) -> Kernel<P>;
type Values<C> = &'static [<C as Case>::Value];
type Cells<C> = &'static [Atomic<<C as Case>::Value, scope::Device>];
type Groups<C> = (u32, u32, Values<C>, &'static [Choices], &'static Words);
type Teams<C> = (u32, Values<C>, &'static [Choices], &'static Words);
type Grids<C> = (
    Values<C>,
    Values<C>,
    usize,
    &'static Scratch,
    &'static Words,
);
type CooperativeGrids<C> = (Values<C>, &'static Words);
type Scans<C> = (Values<C>, usize, Cells<C>, &'static Scratch);

/// Enough teams for three levels of a scan's records.
const MOST_TEAMS: u32 = 1100;

pub struct Tester<'d> {
    device: &'d Device,
    random: Rng,
    /// How many times more cases and data a GPU gets than the simulator.
    scale: u32,
    /// One for all launches, of every type and shape, which nothing clears.
    scratch: [Buffer<'d, u64>; 2],
}

/// What one thread reported, of which each check takes the next result.
struct Reported<'a> {
    words: &'a [u32],
    case: &'a str,
    thread: usize,
}

impl<'a> Reported<'a> {
    fn new(report: &'a [u32], case: &'a str, thread: usize) -> Self {
        let words = &report[thread * REPORT_WORDS..][..REPORT_WORDS];
        Self {
            words,
            case,
            thread,
        }
    }

    #[track_caller]
    fn expect<T: Pod>(&mut self, result: T) {
        let expected: Vec<_> = bytemuck::bytes_of(&result).chunks(4).map(word_of).collect();
        let found = self.words.split_off(..expected.len());
        assert_eq!(
            found,
            Some(&*expected),
            "{}, thread {}",
            self.case,
            self.thread
        );
    }
}

/// The combination of no values, of the first, of the first two and so on.
fn prefixes<C: Case>(values: &[C::Value]) -> Vec<C::Value> {
    let mut totals = vec![C::op().identity()];
    for &value in values {
        totals.push(C::op().apply(totals[totals.len() - 1], value));
    }
    totals
}

fn total<C: Case>(values: &[C::Value]) -> C::Value {
    prefixes::<C>(values)[values.len()]
}

/// The start and the end of the segment that holds `rank`.
fn segment(choices: &[Choices], rank: usize) -> (usize, usize) {
    let starts = |rank: &usize| choices[*rank].starts != 0;
    let end = (rank + 1..choices.len()).find(starts);
    (
        (0..=rank).rfind(starts).unwrap_or(0),
        end.unwrap_or(choices.len()),
    )
}

fn mask_of(lanes: impl Iterator<Item = usize>) -> u64 {
    lanes.map(|lane| 1 << lane).sum()
}

impl<'d> Tester<'d> {
    pub fn new(device: &'d Device) -> Result<Self> {
        let seed = std::env::var("GRIDRT_SEED").map_or(0, |seed| seed.parse().expect("a seed"));
        let scratch = || device.zeroed(4 * scratch_len::<[u64; 3]>(MOST_TEAMS));
        Ok(Self {
            device,
            random: Rng::with_seed(seed),
            scale: if device.is_simulated() { 1 } else { 16 },
            scratch: [scratch()?, scratch()?],
        })
    }

    /// A shape of about `most` threads a team at most, and their number. Half are whole warps.
    fn shape(&mut self, teams: u32, most: u32) -> (Shape, usize) {
        let size = self.random.u32(1..=most);
        let (y, z) = (self.random.u32(1..4), self.random.u32(1..4));
        let extent = match self.random.u32(..4) {
            0 => (size, 1, 1),
            1 => ((size / y / z).max(1), y, z),
            _ => (size.next_multiple_of(32).min(most), 1, 1),
        };
        let depth = if teams.is_multiple_of(z) { z } else { 1 };
        let size = extent.0 * extent.1 * extent.2;
        (Shape::new((teams / depth, 1, depth), extent), size as usize)
    }

    /// Sometimes few are distinct, so that they match.
    fn values<C: Case>(&mut self, len: usize) -> Vec<C::Value> {
        let bits = [0, 6, !0, !0, !0][self.random.usize(..5)];
        let common = self.random.u64(..);
        (0..len)
            .map(|_| C::value(common ^ self.random.u64(..) & bits))
            .collect()
    }

    fn choices(&mut self, len: usize) -> Vec<Choices> {
        let random = &mut self.random;
        let (keys, segment) = (1 << random.u32(1..4), 1 << random.u32(..9));
        let choose = |_| Choices {
            key: random.u32(..keys),
            starts: (random.u32(..segment) == 0).into(),
            lane: random.u32(..70),
            delta: random.u32(..70) >> random.u32(..5),
        };
        (0..len).map(choose).collect()
    }

    pub fn groups<C: Case>(&mut self, kernel: Handle<Groups<C>>) -> Result<()> {
        let warp_size = self.device.gpu().warp_size() as usize;
        for round in 0..12 * self.scale {
            let (shape, size) = self.shape(1, 128);
            let (way, width) = (
                round % 4,
                if round % 3 == 0 {
                    64
                } else {
                    1 << self.random.u32(..6)
                },
            );
            let (values, choices) = (self.values::<C>(size), self.choices(size));
            let (inputs, chosen) = (self.device.upload(&values)?, self.device.upload(&choices)?);
            let mut report = self.device.zeroed::<u32>(size * REPORT_WORDS)?;
            self.device
                .launch(kernel, shape, (way, width, &inputs, &chosen, &mut report))?;
            let (report, case) = (
                report.read()?,
                format!("{shape:?}, way {way}, width {width}"),
            );

            for thread in 0..size {
                let (lane, warp) = (thread % warp_size, thread / warp_size * warp_size);
                let key = |lane: usize| choices[warp + lane].key;
                let mask = |lane: usize| &report[(warp + lane) * REPORT_WORDS..][..2];
                let is_member = |&other: &usize| match way {
                    _ if other ^ lane >= width as usize => false,
                    0 => true,
                    1 => (key(other) == 0) == (key(lane) == 0),
                    2 => key(other) == key(lane),
                    // The GPU decides who is here, but they must agree.
                    _ => mask(other) == mask(lane),
                };
                let lanes: Vec<_> = (0..warp_size.min(size - warp)).filter(is_member).collect();
                let reported = Reported::new(&report, &case, thread);
                check_group::<C>(reported, &lanes, lane, &values[warp..], &choices[warp..]);
            }
        }
        Ok(())
    }

    pub fn teams<C: Case>(&mut self, kernel: Handle<Teams<C>>) -> Result<()> {
        for most in [32, 100, 256, 256, 512, 1024].repeat(self.scale as usize) {
            let (shape, size) = self.shape(1, most);
            let count = self.random.usize(..=size);
            let (values, choices) = (self.values::<C>(size), self.choices(size));
            let (inputs, chosen) = (self.device.upload(&values)?, self.device.upload(&choices)?);
            let mut report = self.device.zeroed::<u32>(size * REPORT_WORDS)?;
            self.device
                .launch(kernel, shape, (count as u32, &inputs, &chosen, &mut report))?;
            let (report, case) = (report.read()?, format!("{shape:?}, first {count}"));

            let totals = prefixes::<C>(&values);
            for rank in 0..size {
                let mut reported = Reported::new(&report, &case, rank);
                let in_segment = prefixes::<C>(&values[segment(&choices, rank).0..=rank]);
                let [.., before, with] = in_segment[..] else {
                    unreachable!()
                };
                for members in [count, size].into_iter().filter(|&members| rank < members) {
                    let starts: u32 = choices[..members].iter().map(|own| own.starts).sum();
                    reported.expect([starts, (starts != 0).into(), (starts == 0).into()]);
                    let middle = values[members / 2];
                    reported.expect([
                        totals[members],
                        middle,
                        with,
                        before,
                        totals[rank + 1],
                        totals[rank],
                    ]);
                }
            }
        }
        Ok(())
    }

    /// Limits on the teams and on their size, which reach each level of records.
    fn grid_limits(&self) -> Vec<(u32, u32)> {
        let limits = [(1, 300), (3, 300), (40, 70), (MOST_TEAMS, 2)];
        let scaled = limits.map(|(teams, size)| (teams, (size * self.scale).min(1024)));
        scaled.repeat(self.scale.isqrt() as usize)
    }

    fn teams_up_to(&mut self, most: u32) -> u32 {
        self.random.u32(most - most / 8..=most)
    }

    pub fn grids<C: Case>(&mut self, kernel: Handle<Grids<C>>) -> Result<()> {
        for (most_teams, most_threads) in self.grid_limits() {
            let teams = self.teams_up_to(most_teams);
            let (shape, size) = self.shape(teams, most_threads);
            let (threads, skip) = (teams as usize * size, self.random.usize(..4));
            let len = self.random.usize(..=threads * 40) >> self.random.u32(..3);
            let (values, slice) = (self.values::<C>(threads), self.values::<C>(skip + len));
            let (inputs, elements) = (self.device.upload(&values)?, self.device.upload(&slice)?);
            let mut report = self.device.zeroed::<u32>(threads * REPORT_WORDS)?;
            self.device.launch(
                kernel,
                shape,
                (&inputs, &elements, skip, &mut self.scratch[0], &mut report),
            )?;
            let (report, case) = (
                report.read()?,
                format!("{shape:?}, {skip} + {len} elements"),
            );

            let (totals, of_slice) = (prefixes::<C>(&values), total::<C>(&slice[skip..]));
            for rank in 0..threads {
                let mut reported = Reported::new(&report, &case, rank);
                let has_totals = rank == threads - size;
                reported.expect([u8::from(has_totals); 2]);
                reported.expect(if has_totals {
                    [totals[threads], of_slice]
                } else {
                    [totals[0]; 2]
                });
                reported.expect([totals[rank + 1], totals[rank]]);
            }
        }
        Ok(())
    }

    pub fn cooperative_grids<C: Case>(
        &mut self,
        kernel: Handle<CooperativeGrids<C>>,
    ) -> Result<()> {
        for most in [9, 200].repeat(self.scale.isqrt() as usize) {
            let nothing = (self.device.zeroed(0)?, &mut self.device.zeroed::<u32>(0)?);
            let resident = (self.device).resident_teams(kernel, most, &(&nothing.0, nothing.1))?;
            let teams = self.random.u32(1..=resident);
            let (shape, size) = self.shape(teams, most);
            let values = self.values::<C>(teams as usize * size);
            let inputs = self.device.upload(&values)?;
            let mut report = self.device.zeroed::<u32>(values.len() * REPORT_WORDS)?;
            self.device.launch(kernel, shape, (&inputs, &mut report))?;

            let (report, case) = (report.read()?, format!("{shape:?}"));
            let totals = prefixes::<C>(&values);
            for rank in 0..values.len() {
                let expected = [totals[values.len()], totals[rank + 1], totals[rank]];
                Reported::new(&report, &case, rank).expect(expected);
            }
        }
        Ok(())
    }

    pub fn scans<C: Case<Value: Scalar>>(&mut self, kernel: Handle<Scans<C>>) -> Result<()> {
        for (most_teams, most_threads) in self.grid_limits() {
            let teams = self.teams_up_to(most_teams);
            let (shape, size) = self.shape(teams, most_threads);
            let mut len = self.random.usize(..=teams as usize * size * 48);
            while teams_to_scan::<C::Value>(len, size as u32) > teams {
                len -= len.div_ceil(16);
            }
            let skip = self.random.usize(..8).saturating_sub(4);
            let values = self.values::<C>(skip + len);
            let (input, mut output) = (
                self.device.upload(&values)?,
                self.device.upload(&values.repeat(2))?,
            );
            self.device.launch(
                kernel,
                shape,
                (&input, skip, &mut output, &mut self.scratch[1]),
            )?;

            let (untouched, totals) = (&values[..skip], prefixes::<C>(&values[skip..]));
            let expected = [untouched, &totals[1..], untouched, &totals[..len]].concat();
            assert!(
                output.read()? == expected,
                "{shape:?}, {skip} + {len} elements"
            );
        }
        Ok(())
    }
}

/// Checks `lane` of the group of `lanes`, given the values and choices of its warp.
fn check_group<C: Case>(
    mut reported: Reported<'_>,
    lanes: &[usize],
    lane: usize,
    in_warp: &[C::Value],
    chosen_in_warp: &[Choices],
) {
    let values: Vec<_> = lanes.iter().map(|&lane| in_warp[lane]).collect();
    let choices: Vec<_> = lanes.iter().map(|&lane| chosen_in_warp[lane]).collect();
    let rank = lanes.partition_point(|&other| other < lane);
    let members = || lanes.iter().copied();
    let starts = mask_of(members().filter(|&lane| chosen_in_warp[lane].starts != 0));
    let same = mask_of(members().filter(|&lane| in_warp[lane] == values[rank]));
    reported.expect(mask_of(members()));
    reported.expect([rank, lanes.len(), lanes[0]].map(|number| number as u32));
    reported.expect([starts, same]);
    reported.expect([starts != 0, starts == 0, same == mask_of(members())].map(u8::from));

    let (first, end) = segment(&choices, rank);
    let ranges = [
        0..lanes.len(),
        0..rank + 1,
        0..rank,
        first..end,
        first..rank + 1,
        first..rank,
        0..1,
    ];
    reported.expect(ranges.map(|range| total::<C>(&values[range])));

    let delta = choices[rank].delta as usize;
    let sources = [
        Some(choices[rank].lane as usize),
        lanes.get(delta).copied(),
        lane.checked_sub(delta),
        Some(lane + delta),
        Some(lane ^ delta),
    ];
    reported.expect(sources.map(|source| {
        let source = source.filter(|source| lanes.contains(source));
        source.map_or(C::op().identity(), |source| in_warp[source])
    }));
}
