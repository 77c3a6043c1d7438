//! The kinds of kernel parameter that no type of `core` stands for.

use core::marker::PhantomData;

/// A type through which all threads of a GPU may change a `Plain` at once.
///
/// # Safety
///
/// It has the layout of `Plain`, of which it takes and leaves only valid values.
pub unsafe trait Cell {
    /// What the host's buffer holds.
    type Plain;
}

/// An array in team-shared memory whose length the launch gives. Its word has the length in the
/// low half, and the offset in the launch's shared memory in the high half.
pub struct SharedArray<T>(PhantomData<T>);

/// The alignment of the launch's shared memory, and of each array in it.
pub const SHARED_ALIGN: usize = 16;
