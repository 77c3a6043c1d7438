//! What only a GPU or its driver does. Operands are in the order of the LLVM intrinsic.

use super::IntOp;
use serde::{Deserialize, Serialize};

/// An operation that the decoder's vendor tables map names to.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub enum Intrinsic {
    /// Reads a special register.
    Read(Special),
    /// An NVIDIA operation that waits for the lanes in a mask.
    Masked(Masked),
    /// An AMD operation across the active lanes.
    Wave(Wave),
    /// A team barrier.
    Barrier(Barrier),
    /// NVIDIA's `fns`: finds the n-th set bit.
    FindSetBit,
    /// NVIDIA's `prmt`: picks bytes of two words.
    PermuteBytes,
    /// Lets others run, for the operand times this many nanoseconds.
    Sleep(u32),
    /// Ends the thread on NVIDIA and the wave on AMD.
    Exit,
    /// Fails the launch.
    Trap,
    /// Prints a format and a buffer of arguments.
    Print,
    /// The driver's `malloc`.
    Malloc,
    /// The driver's `free`.
    Free,
    /// The driver's handler for a failed `assert`.
    AssertFail,
}

/// A special register. Those with a number take the axis.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub enum Special {
    /// The thread's position in its team.
    ThreadId(u8),
    /// The team's size.
    TeamSize(u8),
    /// The team's position in the grid.
    TeamId(u8),
    /// The grid's size in teams.
    GridSize(u8),
    /// The thread's position in its warp.
    LaneId,
    /// The warp's position in its team.
    WarpId,
    /// The lanes below, at and above this one, each if its flag is set.
    LaneMask([bool; 3]),
    /// The lanes that execute this instruction together.
    ActiveMask,
    /// Simulated time, in ticks of this many nanoseconds.
    Clock(u32),
    /// Bytes of dynamic shared memory.
    DynamicSharedSize,
    /// The multiprocessor that the team runs on.
    Processor,
    /// How many multiprocessors there are.
    Processors,
    /// The address of AMD's hidden kernel arguments.
    ImplicitArguments,
    /// The address of AMD's dispatch packet.
    DispatchPacket,
}

/// An NVIDIA operation whose first operand is a lane mask.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum Masked {
    /// `bar.warp.sync`.
    Sync,
    /// `shfl.sync`. The second result says whether the source was in range.
    Shuffle(Shuffle),
    /// `vote.sync.ballot`.
    Ballot,
    /// `vote.sync.all` and `any`, and `redux.sync`.
    Reduce(IntOp),
    /// `vote.sync.uni`.
    Uniform,
    /// `match.any.sync`.
    MatchAny,
    /// `match.all.sync`. The second result says whether all matched.
    MatchAll,
}

/// How `shfl.sync` picks the source lane.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum Shuffle {
    /// By number.
    Index,
    /// From a lower lane.
    Up,
    /// From a higher lane.
    Down,
    /// By exclusive or.
    Butterfly,
}

/// An AMD operation across lanes.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum Wave {
    /// `wave.barrier`.
    Sync,
    /// `ballot`.
    Ballot,
    /// `mbcnt.lo` with 0 and `mbcnt.hi` with 32.
    CountBelow(u8),
    /// `readfirstlane`.
    ReadFirst,
    /// `readlane`.
    ReadLane,
    /// `writelane`.
    WriteLane,
    /// `ds.bpermute`.
    Gather,
    /// `ds.swizzle`.
    Swizzle,
    /// `update.dpp`.
    Dpp,
    /// `permlane16`, or `permlanex16` if it reads the other row.
    PermuteRow {
        /// Whether it reads the other row of the pair.
        across: bool,
    },
    /// `wave.reduce`.
    Reduce(IntOp),
}

/// A team barrier. The operands are its number, its thread count or 0 for all, and the vote.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Barrier {
    /// What the thread does there.
    pub kind: BarrierKind,
    /// Whether all threads promise to use this same instruction.
    pub aligned: bool,
    /// Whether it has a thread count.
    pub counted: bool,
}

/// What a thread does at a barrier.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum BarrierKind {
    /// Waits.
    Sync,
    /// Goes on without waiting for other warps.
    Arrive,
    /// Waits, and learns how many voted true.
    Count,
    /// Waits, and learns whether all voted true.
    All,
    /// Waits, and learns whether any voted true.
    Any,
}
