//! Buffers that a kernel writes without atomics, since each element belongs to one thread.

use crate::Grid;
use core::{iter, marker::PhantomData, slice};
use owner::Owner;

/// A buffer whose element `i` belongs to the thread of global rank `i`. In a longer buffer than
/// the grid, the threads take turns.
pub type PerThread<'k, T> = Output<'k, T, owner::Thread>;

/// A buffer whose element `i` belongs to the first thread of team `i`. In a longer buffer than the
/// grid, the teams take turns.
pub type PerTeam<'k, T> = Output<'k, T, owner::Team>;

/// Who gets the elements of an [`Output`].
pub mod owner {
    use crate::mapping;

    /// A rule by which no element has two owners.
    ///
    /// # Safety
    /// No two threads have the same `rank`, and each is below `count`, which is the same for all.
    pub unsafe trait Owner {
        /// This thread's number among the owners, if it is one.
        fn rank() -> Option<usize>;
        /// The number of owners.
        fn count() -> usize;
    }

    /// Every thread.
    #[derive(Debug)]
    pub enum Thread {}

    /// The first thread of every team.
    #[derive(Debug)]
    pub enum Team {}

    // SAFETY: the host refuses a grid whose teams' ranks would wrap.
    unsafe impl Owner for Thread {
        #[inline(always)]
        fn rank() -> Option<usize> {
            Some(mapping::global_rank())
        }

        #[inline(always)]
        fn count() -> usize {
            mapping::global_size()
        }
    }

    // SAFETY: as above.
    unsafe impl Owner for Team {
        #[inline(always)]
        fn rank() -> Option<usize> {
            (mapping::thread_rank() == 0).then_some(mapping::team_rank() as usize)
        }

        #[inline(always)]
        fn count() -> usize {
            mapping::team_count() as usize
        }
    }
}

/// A buffer of which each thread reaches only its own elements: a [`PerThread`] or a [`PerTeam`].
///
/// The host passes `&mut buffer`. The elements start with the values that it held.
#[derive(Debug)]
pub struct Output<'k, T, O> {
    start: *mut T,
    len: usize,
    marker: PhantomData<(&'k mut T, O)>,
}

impl<T, O: Owner> Output<'_, T, O> {
    /// # Safety
    /// Each thread makes one handle to these elements, and nothing else uses them.
    #[inline(always)]
    pub(crate) unsafe fn new(start: *mut T, len: usize) -> Self {
        Self {
            start,
            len,
            marker: PhantomData,
        }
    }

    /// The number of elements, whoever owns them.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// This thread's first element, if it has any.
    #[inline(always)]
    pub fn own_mut(&mut self) -> Option<&mut T> {
        self.iter_mut().next().map(|(_, element)| element)
    }

    /// All this thread's elements, each with its index. A grid of any size thus covers the buffer.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let (start, len) = (self.start, self.len);
        let mut next = O::rank().unwrap_or(len);
        iter::from_fn(move || {
            let index = Some(next).filter(|&index| index < len)?;
            next += O::count();
            // SAFETY: the index is in range, is this thread's alone, and comes up once.
            Some((index, unsafe { &mut *start.add(index) }))
        })
    }

    /// Lets every thread read all elements, between two barriers of the grid. Every thread must
    /// make this call on the same buffer.
    #[inline(always)]
    #[track_caller]
    pub fn read_all<R>(&mut self, grid: &mut Grid<'_>, read: impl FnOnce(&[T]) -> R) -> R
    where
        T: Sync,
    {
        grid.barrier();
        // SAFETY: between the barriers every thread's handle is borrowed, so nobody writes.
        let result = read(unsafe { slice::from_raw_parts(self.start, self.len) });
        grid.barrier();
        result
    }
}
