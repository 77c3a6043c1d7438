//! Tasks.

use crate::abi::{Location, list};
use crate::openmp::tasks::{
    self, Dependence, Duplicate, Entry, Event, Reduction, Split, Task, TaskFlags,
};
use core::ffi::c_void;

#[inline(always)]
fn split(kind: i32, value: u64, is_strict: bool) -> Split {
    match kind {
        1 if is_strict => Split::StrictGrain(value),
        1 => Split::Grain(value),
        2 => Split::Tasks(value),
        _ => Split::Default,
    }
}

export! { "__kmpc_";
    fn omp_task_alloc(_: Location, _: i32, flags: TaskFlags, task_bytes: usize, shared_bytes: usize, entry: Entry) -> *mut Task {
        tasks::announce();
        tasks::allocate(flags, task_bytes, shared_bytes, entry)
    }

    fn omp_task(_: Location, _: i32, task: *mut Task) -> i32 {
        tasks::submit(task, &[]);
        0
    }

    fn omp_task_with_deps(_: Location, _: i32, task: *mut Task, count: i32, items: *const Dependence, _: i32, _: *const c_void) -> i32 {
        tasks::submit(task, list(count, items));
        0
    }

    fn omp_task_begin_if0(_: Location, _: i32, task: *mut Task) {
        tasks::begin_undeferred(task);
    }

    fn omp_task_complete_if0(_: Location, _: i32, task: *mut Task) {
        tasks::end_undeferred(task);
    }

    fn taskloop(
        _: Location, _: i32, pattern: *mut Task, condition: i32, _first: *mut u64, _last: *mut u64, _step: i64,
        _no_group: i32, kind: i32, value: u64, duplicate: Option<Duplicate>,
    ) {
        tasks::submit_loop(pattern, condition != 0, split(kind, value, false), duplicate);
    }

    fn taskloop_5(
        _: Location, _: i32, pattern: *mut Task, condition: i32, _first: *mut u64, _last: *mut u64, _step: i64,
        _no_group: i32, kind: i32, value: u64, strict: i32, duplicate: Option<Duplicate>,
    ) {
        tasks::submit_loop(pattern, condition != 0, split(kind, value, strict != 0), duplicate);
    }

    fn omp_taskwait(_: Location, _: i32) -> i32 {
        tasks::wait_for_children();
        0
    }

    fn omp_wait_deps(_: Location, _: i32, count: i32, items: *const Dependence, _: i32, _: *const c_void) {
        tasks::wait_for_dependences(list(count, items), false);
    }

    fn omp_taskwait_deps_51(_: Location, _: i32, count: i32, items: *const Dependence, _: i32, _: *const c_void, no_wait: i32) {
        tasks::wait_for_dependences(list(count, items), no_wait != 0);
    }

    fn omp_taskyield(_: Location, _: i32, _: i32) -> i32 {
        tasks::yield_to_child();
        0
    }

    fn taskgroup(_: Location, _: i32) {
        tasks::begin_group();
    }

    fn end_taskgroup(_: Location, _: i32) {
        tasks::end_group();
    }

    fn task_allow_completion_event(_: Location, _: i32, task: *mut Task) -> *mut c_void {
        core::ptr::without_provenance_mut(Event::of(task).0)
    }

    /// Affinity is a hint, and all of a team's threads are equally near any memory.
    fn omp_reg_task_with_affinity(_: Location, _: i32, _task: *mut Task, _count: i32, _list: *const c_void) -> i32 {
        0
    }

    fn taskred_init(_: i32, count: i32, items: *const Reduction) -> *mut c_void {
        tasks::add_reductions(list(count, items))
    }

    /// Each thread's private copy becomes the item of a group of its own.
    fn taskred_modifier_init(_: Location, _: i32, _is_worksharing: i32, count: i32, items: *const Reduction) -> *mut c_void {
        tasks::begin_group();
        tasks::add_reductions(list(count, items))
    }

    fn task_reduction_get_th_data(_: i32, _group: *mut c_void, item: *mut u8) -> *mut u8 {
        tasks::private_copy(item)
    }

    fn task_reduction_modifier_fini(_: Location, _: i32, _is_worksharing: i32) {
        tasks::end_group();
    }
}
