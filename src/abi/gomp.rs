//! The symbols of `bar.o` in GCC's device library.

use crate::gcc::{Arrival::*, Barrier, Team};

export! { "gomp_barrier_";
    fn wait(barrier: *const Barrier) { (*barrier).wait(Fresh) }
    fn wait_end(barrier: *const Barrier, state: u32) { (*barrier).wait(Counted(state)) }
    fn wait_last(barrier: *const Barrier) { (*barrier).leave() }
}

mod team {
    use super::*;

    export! { "gomp_team_barrier_";
        fn wait(barrier: *const Barrier) { Team::around(barrier).join(Fresh); }
        fn wait_end(barrier: *const Barrier, state: u32) { Team::around(barrier).join(Counted(state)); }
        fn wait_final(barrier: *const Barrier) { Team::around(barrier).join_finally() }
        fn wait_cancel(barrier: *const Barrier) -> u32 { Team::around(barrier).join(Fresh).into() }
        fn wait_cancel_end(barrier: *const Barrier, state: u32) -> u32 {
            Team::around(barrier).join(Counted(state)).into()
        }
        fn cancel(team: Team) { team.cancel() }
        // Threads that could take a task are polling.
        fn wake(_barrier: *const Barrier, _threads: i32) {}
    }
}
