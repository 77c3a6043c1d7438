//! The settings of the current task.

use crate::mapping::MAX_TEAM_SIZE;
use crate::openmp::settings::{
    self, DEFAULT_DEVICE, EXPLICIT_TASK, FINAL_TASK, Field, SERIAL_ONLY, THREADS,
};
use crate::openmp::{cancel, messages, region};

const MONOTONIC: u32 = 1 << 31;

#[inline(always)]
fn has(flag: Field) -> i32 {
    settings::get().has(flag).into()
}

#[inline(always)]
fn set(field: Field, value: impl Into<u32>) {
    settings::update(|settings| settings.with(field, value));
}

export! { "omp_";
    fn get_max_threads() -> u32 {
        settings::get().threads().unwrap_or(region::thread_limit())
    }

    fn set_num_threads(threads: i32) {
        set(THREADS, threads.clamp(1, MAX_TEAM_SIZE as i32) as u32);
    }

    fn get_schedule(kind: *mut u32, chunk: *mut u32) {
        let (code, size) = settings::get().schedule();
        kind.write(code | if has(settings::MONOTONIC) != 0 { MONOTONIC } else { 0 });
        chunk.write(size);
    }

    fn set_schedule(kind: u32, chunk: i32) {
        settings::update(|settings| settings.with_schedule(kind & !MONOTONIC, kind & MONOTONIC != 0, chunk));
    }

    fn get_max_active_levels() -> i32 {
        1 - has(SERIAL_ONLY)
    }

    fn set_max_active_levels(levels: i32) {
        set(SERIAL_ONLY, levels == 0);
    }

    fn get_supported_active_levels() -> i32 {
        1
    }

    fn get_nested() -> i32 {
        false.into()
    }

    fn set_nested(enabled: i32) {
        if enabled != 0 {
            set(SERIAL_ONLY, false);
        }
    }

    // The number of threads is never adjusted, and the standard then has the setting stay off.
    fn get_dynamic() -> i32 { false.into() }
    fn set_dynamic(_enabled: i32) {}

    fn get_default_device() -> i32 {
        (settings::get().get(DEFAULT_DEVICE) as i8).into()
    }

    fn set_default_device(device: i32) {
        set(DEFAULT_DEVICE, device.clamp(i8::MIN.into(), i8::MAX.into()) as u32);
    }

    fn in_final() -> i32 {
        has(FINAL_TASK)
    }

    fn in_explicit_task() -> i32 {
        has(EXPLICIT_TASK)
    }

    fn get_max_task_priority() -> i32 {
        0
    }

    fn get_cancellation() -> i32 {
        cancel::is_enabled().into()
    }

    // These bound later `teams` constructs, not this kernel. 0 means that no bound is set.
    fn get_max_teams() -> u32 { 0 }
    fn get_teams_thread_limit() -> u32 { 0 }

    // The host has launched the teams by the time that device code runs.
    fn set_num_teams(_teams: i32) {}
    fn set_teams_thread_limit(_threads: i32) {}

    fn display_env(_verbose: i32) {
        let values = [get_max_threads(), region::thread_limit(), get_max_active_levels() as u32, region::team_count()];
        let format = c"OPENMP DISPLAY ENVIRONMENT BEGIN\n  [device] OMP_NUM_THREADS='%u'\n  [device] OMP_THREAD_LIMIT='%u'\n  \
            [device] OMP_MAX_ACTIVE_LEVELS='%u'\n  [device] OMP_NUM_TEAMS='%u'\nOPENMP DISPLAY ENVIRONMENT END\n";
        messages::vprintf(format.as_ptr(), values.as_ptr().cast());
    }
}
