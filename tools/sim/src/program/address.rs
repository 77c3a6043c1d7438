//! The simulated address space.
//!
//! A generic address has its kind of memory in bits 44 to 47. No kind matches where Linux puts a
//! host program's data, so an unmapped host pointer is a bad address.

use serde::{Deserialize, Serialize};

/// The start of global memory.
pub const GLOBAL: u64 = 1 << 44;
/// The start of the running team's shared memory.
pub const SHARED: u64 = 2 << 44;
/// Where every external shared array starts.
pub const DYNAMIC_SHARED: u64 = SHARED + (1 << 30);
/// The start of the stacks. Bits 24 to 43 name the owner.
pub const PRIVATE: u64 = 3 << 44;
/// The address of the first function. The others follow [`FUNCTION_STRIDE`] apart.
pub const FUNCTIONS: u64 = 4 << 44;
/// The distance between function addresses.
pub const FUNCTION_STRIDE: u64 = 16;

pub(crate) const STACK_SPAN: u64 = 1 << 24;

/// Which of [`GLOBAL`], [`SHARED`], [`PRIVATE`] and [`FUNCTIONS`] an address belongs to, if any.
pub fn window(address: u64) -> u64 {
    address & !(GLOBAL - 1)
}

/// Where to put the next object, leaving a gap that makes overruns fault.
pub fn after(address: u64, size: u64) -> u64 {
    (address + 2 * size + 4096).next_multiple_of(4096)
}

/// The generic address of a thread's stack.
pub(crate) fn stack(team: u32, thread: u32) -> u64 {
    PRIVATE + u64::from(((team % 1024) << 10) | thread) * STACK_SPAN
}

/// The thread, within its team, whose stack holds an address.
pub(crate) fn stack_owner(address: u64) -> u64 {
    address / STACK_SPAN % 1024
}

/// What a pointer's value is relative to.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum Space {
    /// Nothing. Global and constant pointers are generic too.
    Generic,
    /// The team's shared memory.
    Shared,
    /// The thread's stack.
    Private,
}

impl Space {
    /// The generic address of offset 0, for the thread whose stack is at `stack`.
    pub fn origin(self, stack: u64) -> u64 {
        match self {
            Self::Generic => 0,
            Self::Shared => SHARED,
            Self::Private => stack,
        }
    }

    /// Converts a pointer to another space. `null` is what a generic null becomes in the others.
    pub fn cast(self, to: Self, pointer: u64, null: u64, stack: u64) -> u64 {
        let generic = match self {
            Self::Generic => pointer,
            _ if pointer == null => 0,
            _ => self.origin(stack).wrapping_add(pointer),
        };
        match to {
            Self::Generic => generic,
            _ if generic == 0 => null,
            _ => generic.wrapping_sub(to.origin(stack)) & u64::from(u32::MAX),
        }
    }
}
