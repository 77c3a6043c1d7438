//! Threads, teams and levels.

use crate::mapping::MAX_TEAM_SIZE;
use crate::openmp::{environment, region, settings};

export! { "omp_";
    fn get_thread_num() -> u32 {
        region::thread_number()
    }

    fn get_num_threads() -> u32 {
        region::thread_count()
    }

    fn get_max_threads() -> u32 {
        settings::get().threads().unwrap_or(region::thread_limit())
    }

    fn set_num_threads(threads: i32) {
        settings::update(|settings| settings.threads = threads.clamp(1, MAX_TEAM_SIZE as i32) as u16);
    }

    fn get_thread_limit() -> u32 {
        region::thread_limit()
    }

    fn get_team_num() -> u32 {
        region::team_number()
    }

    fn get_num_teams() -> u32 {
        region::team_count()
    }

    fn in_parallel() -> i32 {
        region::is_active().into()
    }

    fn get_level() -> u32 {
        region::level()
    }

    fn get_active_level() -> i32 {
        region::is_active().into()
    }

    fn get_ancestor_thread_num(level: i32) -> i32 {
        region::ancestor(level).map_or(-1, |(number, _)| number as i32)
    }

    fn get_team_size(level: i32) -> i32 {
        region::ancestor(level).map_or(-1, |(_, size)| size as i32)
    }

    fn is_initial_device() -> i32 {
        false.into()
    }

    fn get_device_num() -> u32 {
        environment::image().device_number
    }
}
