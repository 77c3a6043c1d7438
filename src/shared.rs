//! Arrays in team-shared memory that change only between barriers.

use crate::Team;
use crate::sync::{Atomic, scope};
use bytemuck::Pod;
use core::{marker::PhantomData, slice};

/// Stands for the length of an array that the launch sizes.
const AT_LAUNCH: usize = usize::MAX;

/// An array of which each team has its own. A kernel takes it as a parameter.
///
/// `Shared<'_, T, N>` has `N` elements, and takes no argument from the host. For `Shared<'_, T>`
/// the host passes `SharedLen(n)`.
///
/// It starts unreadable. Each method has the team write it, waits, and gives a view that lasts
/// until the next call. Every member of the team must make the same calls on the same array.
///
/// ```no_run
/// # use gridrt::{Shared, Team};
/// fn rotate(mut team: Team<'_>, mut tile: Shared<'_, u32, 256>, own: u32) -> u32 {
///     let all = tile.publish(&mut team, own);
///     all[(team.rank() as usize + 1) % all.len()]
/// }
/// ```
#[derive(Debug)]
pub struct Shared<'k, T, const N: usize = AT_LAUNCH> {
    start: *mut T,
    len: usize,
    /// Whether other threads may still be using a view.
    was_viewed: bool,
    kernel: PhantomData<&'k ()>,
}

impl<T: Pod, const N: usize> Shared<'_, T, N> {
    /// # Safety
    /// Each thread of the team makes one handle to these elements, and nothing else uses them.
    #[inline(always)]
    pub(crate) unsafe fn new(start: *mut T, len: usize) -> Self {
        Self {
            start,
            len,
            was_viewed: false,
            kernel: PhantomData,
        }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        if N == AT_LAUNCH { self.len } else { N }
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Gives every member all members' values, by rank.
    ///
    /// # Panics
    /// If the team has more members than the array has elements.
    #[inline(always)]
    #[track_caller]
    pub fn publish(&mut self, team: &mut Team<'_>, value: T) -> &[T] {
        let (rank, size) = (team.rank() as usize, team.size() as usize);
        assert!(
            size <= self.len(),
            "the team has more threads than the shared array has elements"
        );
        // SAFETY: each member writes its own element, and nobody writes while the view lives.
        unsafe {
            self.write(team, |start| start.add(rank).write(value));
            slice::from_raw_parts(self.start, size)
        }
    }

    /// Sets each element to `value(index)`, and gives every member all of them. The members share
    /// the work: each computes its rank, and every `team.size()`th index from there.
    #[inline(always)]
    #[track_caller]
    pub fn fill(&mut self, team: &mut Team<'_>, value: impl FnMut(usize) -> T) -> &[T] {
        self.write_all(team, value);
        // SAFETY: all elements are written, and nobody writes while the view lives.
        unsafe { slice::from_raw_parts(self.start, self.len()) }
    }

    /// Like [`fill`](Self::fill), but any member can go on to change any element.
    #[inline(always)]
    #[track_caller]
    pub fn atomics(
        &mut self,
        team: &mut Team<'_>,
        value: impl FnMut(usize) -> T,
    ) -> &[Atomic<T, scope::Team>] {
        self.write_all(team, value);
        // SAFETY: an atomic has its value's layout, and all access is atomic while the view lives.
        unsafe { slice::from_raw_parts(self.start.cast(), self.len()) }
    }

    #[inline(always)]
    #[track_caller]
    fn write_all(&mut self, team: &mut Team<'_>, mut value: impl FnMut(usize) -> T) {
        let (mut index, step, len) = (team.rank() as usize, team.size() as usize, self.len());
        self.write(team, |start| {
            while index < len {
                // SAFETY: the index is in range, and is this member's alone.
                unsafe { start.add(index).write(value(index)) };
                index += step;
            }
        });
    }

    /// Calls `write` once all members' views have ended, and waits until all have written.
    #[inline(always)]
    #[track_caller]
    fn write(&mut self, team: &mut Team<'_>, write: impl FnOnce(*mut T)) {
        if self.was_viewed {
            team.barrier();
        }
        self.was_viewed = true;
        write(self.start);
        team.barrier();
    }
}
