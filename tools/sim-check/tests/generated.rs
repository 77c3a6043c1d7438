//! With no GPU at hand, LLVM's optimiser is the second opinion on what the kernels mean.

use gridrt_image::Image;
use gridrt_sim_check::{results, simulator};
use std::{path::Path, process::Command};

fn run(level: &str, seed: u64) -> Vec<(String, Vec<u32>)> {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("generated{level}.image"));
    let mut generate = Command::new(env!("CARGO_BIN_EXE_sim-generate"));
    assert!(
        generate
            .arg(&path)
            .args(["--kernels=12", level])
            .status()
            .unwrap()
            .success()
    );
    let image = Image::read(&path).unwrap();
    results(&image, simulator(&image, seed)).unwrap()
}

#[test]
fn results_do_not_depend_on_optimisation_or_schedule() {
    let (plain, optimised) = (run("-O0", 1), run("-O3", 2));
    assert!(
        plain
            .iter()
            .all(|(_, words)| words.iter().any(|&word| word != 0))
    );
    assert_eq!(plain, optimised);
}
