//! Printing, shared arrays and grids, as a host program sees them on the simulator.

use crate::support::{Printed, cargo, exits};

fn launches(gpu: &str, names: &str) -> Printed {
    let mut run = cargo(&format!("run --example launches {names}"));
    exits(0, run.env("GRIDRT_GPU", gpu))
}

const GPUS: [&str; 2] = ["sm_90", "gfx90a"];

/// The two lines that `talk` prints in a thread.
fn lines_of(rank: u32) -> [String; 2] {
    let long = format!("{rank:04} {:->120}\n", 1.5);
    [format!("{rank:04} says é\n"), long]
}

/// The lines of any thread, in the order in which they were printed.
fn talk(printed: &Printed) -> Vec<&str> {
    let lines = printed.0.split_inclusive('\n');
    lines.filter(|line| line.starts_with('0')).collect()
}

#[test]
fn prints_stay_whole_and_in_each_threads_order() {
    for gpu in GPUS {
        let printed = launches(gpu, "talk=3");
        let mut lines = talk(printed.lacks("dropped"));
        lines.sort_by_key(|line| &line[..4]);
        assert_eq!(lines, (0..150).flat_map(lines_of).collect::<Vec<_>>());
    }
}

#[test]
fn an_overflow_says_how_much_was_dropped() {
    let all: Vec<_> = (0..100).flat_map(lines_of).collect();
    for (gpu, capacity) in [("sm_90", 0), ("sm_90", 19_000), ("gfx90a", 10_000)] {
        let printed = launches(gpu, &format!("capacity={capacity} talk=2"));
        let lines = talk(&printed);
        assert!(lines.iter().all(|line| all.iter().any(|own| own == line)));
        assert_eq!(lines.is_empty(), capacity == 0);
        let prints = all.len() - lines.len();
        let bytes = all.concat().len() - lines.concat().len();
        printed.has(&format!(
            "{prints} prints of {bytes} bytes in all were dropped"
        ));
    }
}

#[test]
fn each_launch_has_the_whole_buffer() {
    let printed = launches("sm_90", "capacity=12800 talk=1 talk=1");
    assert_eq!(talk(printed.lacks("dropped")).len(), 200);
}

#[test]
fn a_panic_follows_its_prints_and_ends_the_launches() {
    launches("sm_90", "panic talk=1 reset rotate panic")
        .has(&(lines_of(0).concat() + "panic: team 0, thread 0 (warp 0, lane 0) panicked at "))
        .has("enough said\ntalk=1: an earlier launch on this device has failed\n")
        .has("rotate: ok")
        .ends_with("enough said\n");
}

#[test]
fn the_launch_sizes_shared_arrays() {
    for gpu in GPUS {
        launches(gpu, "mirror=30000 mirror=4000000000 mirror=1000")
            .has("mirror=30000: the launch of `launches::mirror` does not fit: it asks for 240016")
            .has("no GPU has that much shared memory")
            .has("[1104, 1103, 1102]");
    }
}

#[test]
fn a_grid_that_would_deadlock_is_refused() {
    for gpu in GPUS {
        launches(gpu, "rotate=1 rotate")
            .has("needs all its 9 teams to run at once, and this device runs 8")
            .has("8 teams, rotated: true");
    }
}

#[test]
fn a_buffer_that_cannot_be_passed_is_refused() {
    launches("sm_90", "empty foreign")
        .has("an empty buffer cannot be passed as a reference")
        .has("a buffer belongs to another `Device`");
}
