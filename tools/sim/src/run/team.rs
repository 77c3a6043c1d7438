//! Resident teams.

use super::barrier::Phase;
use super::warp::{Frame, Lane, Strand, Warp};
use super::{Grid, control::STACK_START};
use crate::memory::Memory;
use crate::program::{Function, Reg, address};
use crate::race::{History, Shadow, ThreadId};

/// What the warps of a team have in common.
#[derive(Default)]
pub struct Shared {
    /// The team's number in the grid.
    pub number: u32,
    pub memory: Memory,
    pub shadow: Shadow,
}

/// A place for one team to run. The next team reuses its buffers.
#[derive(Default)]
pub struct Team {
    pub shared: Shared,
    pub warps: Vec<Warp>,
    /// By number, the barriers that some warp has reached.
    pub barriers: [Option<Phase>; 16],
}

impl Team {
    /// Puts team `number` at the start of `kernel`.
    pub fn start(&mut self, grid: &Grid<'_>, number: u32, kernel: &Function, args: &[u64]) {
        let (threads, width) = (grid.shape.threads(), grid.width as u32);
        let memory = grid.fresh_shared.clone();
        self.shared = Shared {
            number,
            memory,
            shadow: Shadow::default(),
        };
        self.barriers = Default::default();
        self.warps
            .resize_with(threads.div_ceil(width) as usize, Warp::default);
        for (warp, first) in self.warps.iter_mut().zip((0..).step_by(grid.width)) {
            let count = width.min(threads - first);
            (warp.first_thread, warp.live) = (first, u64::MAX >> (64 - count));
            warp.lanes.resize_with(count as usize, Lane::default);
            for (lane, thread) in warp.lanes.iter_mut().zip(first..) {
                lane.stack.address = address::stack(number, thread);
                lane.stack.doubts.clear();
                lane.history = History::new(ThreadId {
                    team: number,
                    thread: thread as u16,
                });
            }
            let frame = Frame {
                pc: kernel.entry,
                base: 0,
                registers: kernel.registers,
                stack_top: STACK_START,
            };
            let strand = Strand {
                mask: warp.live,
                frame,
                ..Strand::default()
            };
            warp.registers
                .reserve(kernel.registers as usize, grid.width);
            let registers = grid.registers(&warp.registers, &strand);
            for ((arg, bits), index) in args.iter().zip(&kernel.parameters).zip(0..) {
                let value = arg & (u64::MAX >> (64 - bits));
                registers.map(Reg::local(index), [], |[]| value);
            }
            warp.strands.push(strand);
        }
    }

    pub fn has_ended(&self) -> bool {
        self.warps.iter().all(|warp| warp.live == 0)
    }
}
