//! Kernels, parallel regions and barriers.

use crate::abi::{Location, group};
use crate::mapping;
use crate::openmp::cancel::Construct;
use crate::openmp::environment::{Kernel, Launch};
use crate::openmp::locks::{self, CriticalName};
use crate::openmp::outlined::{Argument, Outlined, Wrapper};
use crate::openmp::{copyprivate, kernel, messages, parallel, region, tasks, workers};
use crate::sync::{Ordering, fence, scope::Device};
use crate::warp::Group;
use core::ffi::{c_char, c_void};

#[inline(always)]
fn construct(kind: i32) -> Construct {
    match kind {
        1 => Construct::Parallel,
        4 => Construct::TaskGroup,
        _ => Construct::Worksharing,
    }
}

export! { "gridrt_";
    /// A link that has this symbol, from `gridrt-cancellation.bc`, turns cancellation on.
    fn enable_cancellation() {}
}

export! { "__kmpc_";
    fn target_init(kernel: &Kernel, launch: *const Launch) -> i32 {
        if kernel::enter(kernel, launch) { -1 } else { region::thread() as i32 }
    }

    fn target_deinit() {
        kernel::leave();
    }

    fn parallel_60(
        _: Location, _: i32, condition: i32, threads: i32, _bind: i32,
        function: *const c_void, wrapper: Option<Wrapper>, arguments: *mut Argument, count: usize,
        _strict: i32,
    ) {
        let threads = if condition == 0 { Some(1) } else { (threads > 0).then_some(threads as u32) };
        parallel::run(threads, Outlined { function, wrapper, arguments, count });
    }

    fn kernel_parallel(work: *mut Option<Wrapper>) -> bool {
        let (next, takes_part) = workers::next();
        work.write(next);
        takes_part
    }

    fn kernel_end_parallel() {
        tasks::end_implicit_task(0);
    }

    fn get_shared_variables(arguments: *mut *mut Argument) {
        arguments.write(workers::shared_arguments());
    }

    fn barrier(_: Location, _: i32) {
        tasks::barrier();
    }

    fn cancel_barrier(_: Location, _: i32) -> i32 {
        (!tasks::barrier()).into()
    }

    fn cancel(_: Location, _: i32, kind: i32) -> i32 {
        construct(kind).cancel().into()
    }

    fn cancellationpoint(_: Location, _: i32, kind: i32) -> i32 {
        construct(kind).is_cancelled().into()
    }

    fn copyprivate(_: Location, _: i32, list_bytes: usize, list: copyprivate::List, copy: copyprivate::CopyFn, is_source: i32) {
        copyprivate::broadcast(list, list_bytes / size_of::<*mut u8>(), copy, is_source != 0);
    }

    fn critical(_: Location, _: i32, name: *mut CriticalName) {
        locks::enter_critical(name);
    }

    fn critical_with_hint(_: Location, _: i32, name: *mut CriticalName, _hint: u32) {
        locks::enter_critical(name);
    }

    fn end_critical(_: Location, _: i32, name: *mut CriticalName) {
        locks::leave_critical(name);
    }

    // A GPU's threads cannot be bound, and the host has already launched the teams.
    fn push_proc_bind(_: Location, _: i32, _policy: i32) {}
    fn push_num_teams(_: Location, _: i32, _teams: i32, _threads: i32) {}

    fn parallel_spmd(_: Location, threads: i32, function: *const c_void, arguments: *mut Argument, count: usize) {
        parallel::run((threads > 0).then_some(threads as u32), Outlined { function, wrapper: None, arguments, count });
    }

    fn begin_sharing_variables(arguments: *mut *mut Argument, count: usize) {
        arguments.write(workers::begin_sharing(count));
    }

    fn end_sharing_variables() {
        workers::end_sharing();
    }

    fn barrier_simple_spmd(_: Location, _: i32) {
        kernel::meet_in_serial_code();
    }

    fn barrier_simple_generic(_: Location, _: i32) {
        workers::meet();
    }

    fn flush(_: Location) {
        fence::<Device>(Ordering::SeqCst);
    }

    fn error(location: Location, severity: i32, message: *const c_char) {
        messages::error_directive(location.as_ref(), severity > 1, message);
    }

    fn master(_: Location, _: i32) -> i32 {
        (region::thread_number() == 0).into()
    }

    fn masked(_: Location, _: i32, filter: u32) -> i32 {
        (region::thread_number() == filter).into()
    }

    fn single(_: Location, _: i32) -> i32 {
        (region::thread_number() == 0).into()
    }

    // These three constructs take no lock and imply no barrier.
    fn end_master(_: Location, _: i32) {}
    fn end_masked(_: Location, _: i32) {}
    fn end_single(_: Location, _: i32) {}

    fn warp_active_thread_mask() -> u64 {
        Group::here().mask().bits()
    }

    fn syncwarp(mask: u64) {
        group(mask).sync();
    }

    fn global_thread_num(_: Location) -> u32 {
        region::thread()
    }

    fn get_hardware_thread_id_in_block() -> u32 {
        kernel::meet_before_guard();
        region::thread()
    }

    fn get_hardware_num_threads_in_block() -> u32 {
        region::launched_threads()
    }

    fn get_warp_size() -> u32 {
        mapping::warp_size()
    }

    fn is_spmd_exec_mode() -> i8 {
        region::is_spmd().into()
    }

    fn parallel_level(_: Location, _: i32) -> u16 {
        region::level() as u16
    }
}
