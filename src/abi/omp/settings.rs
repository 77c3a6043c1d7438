//! The settings of the current task.

use crate::openmp::cancel;
use crate::openmp::settings::{self, EXPLICIT_TASK, FINAL_TASK, Field, SERIAL_ONLY};

#[inline(always)]
fn has(flag: Field) -> i32 {
    settings::get().has(flag).into()
}

#[inline(always)]
fn set(flag: Field, is_on: bool) {
    settings::update(|settings| settings.with(flag, is_on));
}

export! { "omp_";
    fn get_max_threads() -> u32 {
        settings::get().max_threads()
    }

    fn set_num_threads(threads: i32) {
        settings::update(|settings| settings.with_threads(threads));
    }

    fn get_schedule(kind: *mut u32, chunk: *mut u32) {
        let schedule = settings::get().modified_schedule();
        kind.write(schedule.0);
        chunk.write(schedule.1);
    }

    fn set_schedule(kind: u32, chunk: i32) {
        settings::update(|settings| settings.with_schedule(kind, chunk));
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
        settings::get().default_device()
    }

    fn set_default_device(device: i32) {
        settings::update(|settings| settings.with_default_device(device));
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
        settings::display_initial();
    }
}
