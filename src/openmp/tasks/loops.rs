//! `taskloop`. Its pattern is queued once, for many runs, and each run makes its own tasks from it.
//! So the tasks are made in parallel too, and a warp claims many with one atomic.

use super::node::{Node, Task, TaskFlags};
use super::{group::Group, run};
use crate::arch;
use crate::sync::Ordering::Relaxed;
use crate::task::queue::MAX_RUNS;
use core::mem::offset_of;

/// Finishes the copy of a pattern, and says whether it has the last iteration.
pub type Duplicate = unsafe extern "C" fn(copy: *mut Task, pattern: *mut Task, is_last: i32);

/// The descriptor of a loop that counts up in steps of 1.
#[repr(C)]
struct LoopTask {
    task: Task,
    first: u64,
    last: u64,
    _step_and_flag: [u64; 2],
    /// The group of its `reduction` clause, or null.
    reductions: *const Group,
}

static_assertions::const_assert_eq!(offset_of!(LoopTask, last), 48);
static_assertions::const_assert_eq!(offset_of!(LoopTask, reductions), 72);

/// How a `taskloop` is cut up.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Split {
    /// Into as many tasks as the queue can hold runs.
    Default,
    Tasks(u64),
    /// At least this many iterations each, and fewer than twice as many.
    Grain(u64),
    /// Exactly this many each, but for the last.
    StrictGrain(u64),
}

/// The first `longer` tasks have one iteration more than `length`, and the last may have fewer.
#[derive(Clone, Copy)]
pub struct Iterations {
    length: u64,
    longer: u64,
    duplicate: Option<Duplicate>,
}

impl Iterations {
    #[inline(always)]
    fn new(trips: u64, split: Split, duplicate: Option<Duplicate>) -> (u64, Self) {
        let tasks = match split {
            Split::Default => MAX_RUNS.into(),
            Split::Tasks(tasks) => tasks,
            Split::Grain(grain) => trips / grain.max(1),
            Split::StrictGrain(grain) => {
                return (
                    trips.div_ceil(grain.max(1)),
                    Self {
                        length: grain.max(1),
                        longer: 0,
                        duplicate,
                    },
                );
            }
        };
        let tasks = tasks.min(trips).max(1);
        (
            tasks,
            Self {
                length: trips / tasks,
                longer: trips % tasks,
                duplicate,
            },
        )
    }

    /// The iterations before task `index`.
    #[inline(always)]
    fn before(self, index: u64) -> u64 {
        index
            .saturating_mul(self.length)
            .saturating_add(index.min(self.longer))
    }
}

/// Whether a loop that ends there is most likely an empty one, whose negative length clang has taken
/// for an unsigned one. Its tasks do nothing, but a small grain would make billions.
#[inline(always)]
fn may_have_wrapped(last: u64) -> bool {
    last >> 31 == 1 || last >> 48 != 0
}

/// Queues or runs the tasks of a loop.
#[cfg_attr(gpu, linkage = "weak")]
pub unsafe fn submit_loop(
    pattern: *mut Task,
    is_deferred: bool,
    split: Split,
    duplicate: Option<Duplicate>,
) {
    let node = Node::of(pattern);
    let LoopTask {
        first,
        last,
        reductions,
        ..
    } = *pattern.cast();
    // clang does not skip a loop with no iterations, but gives it a negative end.
    let trips = if (last as i64) < 0 {
        0
    } else {
        last - first + 1
    };
    (*node).flags |= TaskFlags::LOOP;
    // The tasks take the address of what they reduce only as its name.
    let needs_stack = |word| arch::is_on_stack(word) && !Group::reduces(reductions, word);
    if !is_deferred || trips == 0 || Node::captures(node, needs_stack) {
        (*node).flags |= TaskFlags::PINNED;
    }
    let is_pinned = (*node).flags.contains(TaskFlags::PINNED);
    let split = match split {
        Split::Grain(grain) | Split::StrictGrain(grain)
            if may_have_wrapped(last) && trips / grain.max(1) > MAX_RUNS.into() =>
        {
            Split::Default
        }
        _ => split,
    };
    let split = if is_pinned && split == Split::Default {
        Split::Tasks(1)
    } else {
        split
    };
    let (tasks, iterations) = Iterations::new(trips, split, duplicate);
    (*node).details.iterations = iterations;
    if trips == 0 {
        (*pattern.cast::<LoopTask>()).first = u64::MAX;
    }
    let runs = tasks.clamp(1, MAX_RUNS.into()) as u32;
    (*node).parts_left.store(runs, Relaxed);
    Node::adopt(node);
    if !run::offer(node, runs) {
        (0..runs).for_each(|run| run::execute(node, run));
    }
}

/// Makes and runs every `MAX_RUNS`th task of a loop, starting from `run`.
#[cfg_attr(gpu, linkage = "weak")]
pub(super) unsafe fn execute(node: *mut Node, run: u32) {
    let mut index = run.into();
    while let Some(task) = instantiate(node, index) {
        run::call(task);
        let left = run::hand_on_children(task, 0);
        Node::retire(task);
        run::execute_all(left);
        index += u64::from(MAX_RUNS);
    }
}

/// Task `index` of a loop, if there are so many. Nothing counts it: its run of the pattern outlasts it.
#[cfg_attr(gpu, linkage = "weak")]
unsafe fn instantiate(pattern: *mut Node, index: u64) -> Option<*mut Node> {
    let (source, iterations) = (Node::task(pattern), (*pattern).details.iterations);
    let LoopTask { first, last, .. } = *source.cast();
    let start = first
        .checked_add(iterations.before(index))
        .filter(|&start| start <= last && first != u64::MAX)?;
    let end = first
        .saturating_add(iterations.before(index + 1) - 1)
        .min(last);

    let Node {
        flags,
        inner_group,
        settings,
        task_bytes,
        shared_bytes,
        ..
    } = *pattern;
    let bytes = task_bytes as usize + shared_bytes as usize;
    let node = Node::allocate(flags - TaskFlags::LOOP, bytes);
    ((*node).inner_group, (*node).settings) = (inner_group, settings);
    let task = Node::task(node);
    // LLVM would turn a plain loop into `memcpy`, and that into one that copies bytes.
    for index in 0..bytes / 8 {
        let word = source.cast::<u64>().add(index).read();
        task.cast::<u64>().add(index).write_volatile(word);
    }
    (*task).shared = task.byte_add(task_bytes as usize).cast();
    (
        (*task.cast::<LoopTask>()).first,
        (*task.cast::<LoopTask>()).last,
    ) = (start, end);
    if let Some(duplicate) = iterations.duplicate {
        duplicate(task, source, (end == last).into());
    }
    Some(node)
}
