//! Programs whose kernels and host code share a file.

use crate::support::{awkward_folder, exits, gridrt};

pub const SCALED: &str = "[-1.5, -1.0, -0.5] [6]";

#[test]
fn each_kind_of_argument_arrives() {
    for gpu in ["sm_90", "gfx90a"] {
        exits(
            0,
            &mut gridrt(&format!("run --example arguments --sim --gpu {gpu}")),
        )
        .has(&format!("running on a simulated {gpu}, seed 0\n"))
        .has(SCALED);
    }
}

#[test]
fn a_panic_reaches_the_program() {
    exits(1, &mut gridrt("run --example arguments -- 4"))
        .has("team 0, thread 3 (warp 0, lane 3) panicked at examples/arguments.rs:")
        .has("the len is 3 but the index is 3");
}

#[test]
fn build_writes_each_gpus_code() {
    let out = awkward_folder();
    let mut build = gridrt("build --gpu sm_90,gfx90a --example arguments --out");
    exits(0, build.arg(out.path())).has("gfx90a/examples/arguments.image");
    let read = |name| std::fs::read(out.path().join(name)).unwrap();
    let ptx = String::from_utf8(read("sm_90/examples/arguments.ptx")).unwrap();
    assert!(ptx.contains(".target sm_90") && ptx.contains(".maxntid 64"));
    assert!(read("gfx90a/examples/arguments.co").starts_with(b"\x7fELF"));
}
