//! Threads, teams and levels.

use crate::openmp::region;

export! { "omp_";
    fn get_thread_num() -> u32 {
        region::thread_number()
    }

    fn get_num_threads() -> u32 {
        region::thread_count()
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
}
