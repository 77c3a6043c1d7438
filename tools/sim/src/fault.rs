//! Why a launch failed.

use std::fmt;

/// Why a launch, or an access from the host, failed. It prints as the full report.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{kind}: {report}")]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// Who did what, and where.
    pub report: String,
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, report: impl Into<String>) -> Self {
        let report = report.into();
        Self { kind, report }
    }
}

/// The classes of [`Fault`].
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum FaultKind {
    /// The kernel is missing, or its shape or arguments do not fit.
    BadLaunch,
    /// The kernel needs an instruction or function that the simulator does not know.
    Unsupported,
    /// A thread executed a trap, as a panic or a failed assertion does.
    Trap,
    /// No thread can make progress.
    Deadlock,
    /// Threads disagree about a barrier.
    Barrier,
    /// A lane mask does not match the lanes that arrive.
    Mask,
    /// A value shuffled from a lane outside the mask was used.
    AbsentLane,
    /// A value read from unwritten shared memory was used.
    Unwritten,
    /// Two accesses conflict and neither happens before the other.
    Race,
    /// An access is out of bounds, freed, misaligned, read-only or on another thread's stack.
    Address,
    /// A thread needs more than [`Options::stack_bytes`](crate::Options::stack_bytes).
    StackOverflow,
    /// A thread reached `unreachable` or a false assumption.
    Undefined,
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::BadLaunch => "bad launch",
            Self::Unsupported => "not simulated",
            Self::Trap => "trap",
            Self::Deadlock => "deadlock",
            Self::Barrier => "bad barrier",
            Self::Mask => "bad lane mask",
            Self::AbsentLane => "value from an absent lane",
            Self::Unwritten => "unwritten shared memory",
            Self::Race => "data race",
            Self::Address => "bad address",
            Self::StackOverflow => "stack overflow",
            Self::Undefined => "undefined behaviour",
        })
    }
}
