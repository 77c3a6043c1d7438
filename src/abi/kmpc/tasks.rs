//! Tasks.

use crate::abi::Location;
use crate::openmp::allocator::{self, Allocator};
use crate::openmp::tasks::{self, Duplicate, Entry, Event, Split, Task, TaskFlags};
use core::ffi::c_void;

type Dependences = *const c_void;

#[inline(always)]
fn split(kind: i32, value: u64, is_strict: bool) -> Split {
    match kind {
        1 if is_strict => Split::StrictGrain(value),
        1 => Split::Grain(value),
        2 => Split::Tasks(value),
        _ => Split::Tasks(1),
    }
}

export! { "__kmpc_";
    fn omp_task_alloc(_: Location, _: i32, flags: TaskFlags, task_bytes: usize, shared_bytes: usize, entry: Entry) -> *mut Task {
        tasks::allocate(flags, task_bytes, shared_bytes, entry)
    }

    fn omp_task(_: Location, _: i32, task: *mut Task) -> i32 {
        Task::submit(task);
        0
    }

    fn omp_task_with_deps(_: Location, _: i32, task: *mut Task, _: i32, _: Dependences, _: i32, _: Dependences) -> i32 {
        tasks::wait_for_dependences();
        Task::submit(task);
        0
    }

    fn omp_task_begin_if0(_: Location, _: i32, task: *mut Task) {
        Task::enter(task);
    }

    fn omp_task_complete_if0(_: Location, _: i32, task: *mut Task) {
        Task::finish(task);
    }

    fn taskloop(
        _: Location, _: i32, pattern: *mut Task, _condition: i32, first: *mut u64, last: *mut u64, _step: i64,
        _no_group: i32, kind: i32, value: u64, duplicate: Option<Duplicate>,
    ) {
        Task::submit_loop(pattern, first, last, split(kind, value, false), duplicate);
    }

    fn taskloop_5(
        _: Location, _: i32, pattern: *mut Task, _condition: i32, first: *mut u64, last: *mut u64, _step: i64,
        _no_group: i32, kind: i32, value: u64, strict: i32, duplicate: Option<Duplicate>,
    ) {
        Task::submit_loop(pattern, first, last, split(kind, value, strict != 0), duplicate);
    }

    fn omp_taskwait(_: Location, _: i32) -> i32 {
        tasks::wait();
        0
    }

    fn omp_wait_deps(_: Location, _: i32, _: i32, _: Dependences, _: i32, _: Dependences) {
        tasks::wait_for_dependences();
    }

    fn omp_taskwait_deps_51(_: Location, _: i32, _: i32, _: Dependences, _: i32, _: Dependences, _no_wait: i32) {
        tasks::wait_for_dependences();
    }

    /// No task is waiting that could run instead.
    fn omp_taskyield(_: Location, _: i32, _: i32) -> i32 {
        0
    }

    fn taskgroup(_: Location, _: i32) {}

    fn end_taskgroup(_: Location, _: i32) {
        tasks::wait();
    }

    fn task_allow_completion_event(_: Location, _: i32, _task: *mut Task) -> Event {
        tasks::open_event()
    }

    /// Affinity is a hint, and a task stays on its creator.
    fn omp_reg_task_with_affinity(_: Location, _: i32, _task: *mut Task, _count: i32, _list: *const c_void) -> i32 {
        0
    }

    // All tasks of a reduction run on the thread that owns its items, so they use the items themselves.
    fn taskred_init(_: i32, _count: i32, items: *mut c_void) -> *mut c_void {
        items
    }

    fn taskred_modifier_init(_: Location, _: i32, _is_worksharing: i32, _count: i32, items: *mut c_void) -> *mut c_void {
        items
    }

    fn task_reduction_get_th_data(_: i32, _group: *mut c_void, item: *mut c_void) -> *mut c_void {
        item
    }

    fn task_reduction_modifier_fini(_: Location, _: i32, _is_worksharing: i32) {
        tasks::wait();
    }

    fn alloc(_: i32, size: usize, allocator: *const c_void) -> *mut u8 {
        Allocator(allocator.addr()).allocate(size, 1)
    }

    fn aligned_alloc(_: i32, align: usize, size: usize, allocator: *const c_void) -> *mut u8 {
        Allocator(allocator.addr()).allocate(size, align)
    }

    fn free(_: i32, block: *mut u8, _allocator: *const c_void) {
        allocator::free(block);
    }
}
