//! Runs one launch: starts teams and interleaves their warps.

mod access;
mod amd;
mod barrier;
mod compute;
mod control;
mod hang;
mod intrinsic;
mod nvidia;
mod print;
mod progress;
mod registers;
mod report;
mod step;
mod team;
mod warp;
mod weaken;

pub use warp::lanes;

use crate::memory::{Memory, Owner, Region};
use crate::program::{Function, Program, address};
use crate::race::{Detector, Shadow};
use crate::{Counts, Fault, Launch, Options};
use gridrt_gpu::Vendor;
use registers::{RegisterFile, Registers};
use rustc_hash::FxHashSet;
use team::Team;
use warp::Strand;

/// How many turns pass between looks for deadlock.
const TURNS_PER_CHECK: u64 = 1024;
/// Where the dispatch packet follows the hidden arguments.
const DISPATCH_OFFSET: u64 = 256;

/// What outlives a launch.
pub struct Machine {
    pub memory: Memory,
    pub output: Vec<u8>,
    constants: RegisterFile,
    /// Simulated nanoseconds: one for each warp instruction, plus sleeps.
    time: u64,
    /// The address of AMD's description of the launch.
    launch_block: u64,
    /// The pairs of instructions whose race has been printed as a warning.
    warned: FxHashSet<(u32, u32)>,
    left_out: weaken::Verdicts,
}

impl Machine {
    pub fn new(program: &Program, mut memory: Memory) -> Self {
        let block = memory.allocate(
            DISPATCH_OFFSET + 64,
            Owner::Variable("the launch's description".into()),
        );
        let block = block.expect("nothing is allocated yet");
        block.read_only = true;
        Self {
            launch_block: block.address,
            memory,
            output: Vec::new(),
            constants: RegisterFile::constants(
                &program.constants,
                program.gpu.warp_size() as usize,
            ),
            time: 0,
            warned: FxHashSet::default(),
            left_out: weaken::Verdicts::default(),
        }
    }
}

/// What all teams of a launch have in common.
struct Grid<'a> {
    program: &'a Program,
    options: &'a Options,
    constants: &'a RegisterFile,
    memory: &'a mut Memory,
    output: &'a mut Vec<u8>,
    time: &'a mut u64,
    warned: &'a mut FxHashSet<(u32, u32)>,
    left_out: &'a mut weaken::Verdicts,
    launch_block: u64,
    shape: Launch,
    /// Lanes per warp.
    width: usize,
    /// Whether a warp's lanes cannot overtake each other.
    lockstep: bool,
    fresh_shared: Memory,
    shadow: Shadow,
    detector: Detector,
    random: fastrand::Rng,
    counts: Counts,
    /// Atomic loads, stores and updates, counted once for each lane.
    atomic_accesses: u64,
    /// Counts what could end a spin loop: changes to memory, and threads that end.
    progress: u64,
}

impl<'a> Grid<'a> {
    fn new(
        program: &'a Program,
        options: &'a Options,
        machine: &'a mut Machine,
        shape: Launch,
    ) -> Self {
        let dynamic = Region {
            address: address::DYNAMIC_SHARED,
            size: shape.dynamic_shared.into(),
            owner: Owner::Variable("dynamic memory".into()),
            ..Region::default()
        };
        let shared = program.shared.iter().map(Region::of).chain([dynamic]);
        Self {
            program,
            options,
            constants: &machine.constants,
            memory: &mut machine.memory,
            output: &mut machine.output,
            time: &mut machine.time,
            warned: &mut machine.warned,
            left_out: &mut machine.left_out,
            launch_block: machine.launch_block,
            shape,
            width: program.gpu.warp_size() as usize,
            lockstep: program.gpu.vendor() == Vendor::Amd,
            fresh_shared: Memory::new(shared.collect()),
            shadow: Shadow::default(),
            detector: Detector::new(shape.teams(), program.gpu.warp_size()),
            random: fastrand::Rng::with_seed(options.seed),
            counts: Counts::default(),
            atomic_accesses: 0,
            progress: 1,
        }
    }

    #[inline(always)]
    fn registers<'r>(&self, file: &'r RegisterFile, strand: &Strand) -> Registers<'r>
    where
        'a: 'r,
    {
        Registers {
            file,
            constants: self.constants,
            width: self.width,
            base: strand.frame.base as usize,
            mask: strand.mask,
        }
    }
}

/// Runs `kernel` on every thread of the grid.
pub fn launch(
    program: &Program,
    options: &Options,
    machine: &mut Machine,
    kernel: &Function,
    shape: Launch,
    args: &[u64],
) -> Result<Counts, Fault> {
    let block = machine.memory.find_mut(machine.launch_block, 0, "launch")?;
    block.bytes = [&shape.implicit_arguments()[..], &shape.dispatch_packet()].concat();
    let mut grid = Grid::new(program, options, machine, shape);
    let resident = options.resident_teams.clamp(1, shape.teams());
    let mut teams: Vec<_> = (0..resident).map(|_| Team::default()).collect();
    let mut vacant: Vec<_> = (0..teams.len()).rev().collect();
    grid.detector.resident.resize(teams.len(), 0);
    let mut unstarted = 0..shape.teams();
    // The warps that can run, as indices into `teams` and their `warps`.
    let (mut ready, mut woken) = (Vec::new(), Vec::new());
    let mut watch = hang::Watch::default();
    for turn in 1.. {
        while let Some((slot, number)) = vacant
            .pop()
            .and_then(|slot| Some((slot, unstarted.next()?)))
        {
            teams[slot].start(&grid, number, kernel, args);
            grid.detector.resident[slot] = number;
            ready.extend((0..teams[slot].warps.len()).map(|warp| (slot, warp)));
        }
        if ready.is_empty() {
            break;
        }
        if turn % TURNS_PER_CHECK == 0 {
            let running = teams.iter().filter(|team| !team.has_ended()).count() as u32;
            progress::show(&kernel.name, unstarted.start - running, shape.teams());
            if watch.is_deadlocked(&mut grid, &teams) {
                break;
            }
        }
        let (slot, index) = ready.swap_remove(hang::choose(&mut grid, &teams, &ready));
        let team = &mut teams[slot];
        let length = 4 << grid.random.u32(..9);
        let budget = grid.random.u32(1..=length);
        step::take_turn(&mut grid, &mut team.shared, &mut team.warps[index], budget)?;
        if team.warps[index].can_run(grid.lockstep) {
            ready.push((slot, index));
        } else if team.has_ended() {
            vacant.push(slot);
        } else {
            team.settle_barriers(&mut grid, index, &mut woken)?;
            ready.extend(woken.drain(..).map(|warp| (slot, warp)));
        }
    }
    match teams.iter().all(Team::has_ended) {
        true => Ok(grid.counts),
        false => Err(hang::deadlock(&grid, &teams, unstarted.len())),
    }
}
