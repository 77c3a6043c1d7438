//! The host's use of AMD's HIP library, against the stand-in in `fixture/hip.c`.

use crate::{
    programs::SCALED,
    support::{Printed, cargo, exits, gridrt, stand_in},
};
use std::{os::unix::process::ExitStatusExt, path::PathBuf, process::Command, sync::LazyLock};

fn with_hip(mut command: Command) -> Command {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| stand_in("hip.c", "libamdhip64.so.7"));
    command.env("LD_LIBRARY_PATH", &*FOLDER);
    command
}

fn launches(names: &str) -> Printed {
    exits(
        0,
        &mut with_hip(cargo(&format!("run --example launches {names}"))),
    )
}

#[test]
fn a_program_finds_the_gpu_and_its_arguments_arrive() {
    exits(0, &mut with_hip(cargo("run --example arguments")))
        .has("running on Stand-in Instinct")
        .has(SCALED);
}

#[test]
fn a_grid_is_launched_cooperatively_and_only_if_it_fits() {
    launches("rotate=1 rotate")
        .has("needs all its 16 teams to run at once, and this device runs 15")
        .has("15 teams, rotated: true");
}

#[test]
fn shared_memory_is_what_the_kernel_leaves() {
    launches("mirror=8188 mirror=8187")
        .has("it asks for 65520 bytes of shared memory, and a team has 65512 left")
        .has("mirror=8187: ok");
}

/// A processor has room for three teams of 42 blocks, and the second size takes 8 bytes more.
#[test]
fn resident_teams_take_their_shared_memory_in_blocks() {
    launches("resident=2685 resident=2686")
        .has("15 teams fit\nresident=2685: ok")
        .has("10 teams fit\nresident=2686: ok");
}

#[test]
fn a_panic_is_reported_even_if_the_library_aborts() {
    launches("reset panic").has("panic: a thread panicked:\nits message");
    let mut run = with_hip(cargo("run --example launches panic"));
    let output = run.env("STAND_IN_ABORTS", "1").output().unwrap();
    assert_eq!(output.status.signal(), Some(6));
    assert!(
        output
            .stderr
            .ends_with(b"a thread panicked:\nits message\n")
    );
}

#[test]
fn code_for_another_gpu_is_refused() {
    let run = gridrt("run --example arguments --gpu gfx1100 --hardware");
    exits(1, &mut with_hip(run))
        .has("the Stand-in Instinct is gfx90a and cannot run code for gfx1100: change --gpu");
}

#[test]
fn a_library_without_a_gpu_leaves_the_simulator() {
    let mut run = with_hip(gridrt("run --example arguments --gpu gfx90a"));
    exits(0, run.env("STAND_IN_HAS_NO_GPU", "1"))
        .has("(no usable AMD GPU: AMD's driver reports hipErrorNoDevice)")
        .has(SCALED);
}
