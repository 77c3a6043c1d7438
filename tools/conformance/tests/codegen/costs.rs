//! The key kernels cost no more than `costs.txt` says.

use crate::support::{RUNTIME, gpu};
use gridrt_conformance::costs;

const RECORDED: &str = include_str!("../../costs.txt");

/// The numbers in a kernel's line.
fn numbers(table: &str, kernel: &str) -> Vec<u64> {
    let line = table.lines().find_map(|line| line.strip_prefix(kernel));
    let words = line.expect(kernel).split_whitespace();
    words.map(|word| word.parse().unwrap()).collect()
}

/// Compares the first `columns`, and allows the tenth by which unrelated changes move them.
#[track_caller]
fn assert_within(measured: &str, recorded: &str, kernels: &[&str], columns: usize) {
    for kernel in kernels {
        let mut pairs = numbers(measured, kernel)
            .into_iter()
            .zip(numbers(recorded, kernel))
            .take(columns);
        assert!(
            pairs.all(|(measured, recorded)| measured <= recorded + recorded.div_ceil(10)),
            "{kernel} costs more than in costs.txt:\n{measured}\n{recorded}"
        );
    }
}

fn first_words(table: &str) -> Vec<&str> {
    let words = table.lines().map(|line| line.split(' ').next());
    words.flatten().collect()
}

#[test]
fn no_kernel_has_grown() {
    for recorded in RECORDED.split_terminator("\n\n") {
        let words = first_words(recorded);
        let measured = costs::table(&RUNTIME, gpu(words[0]), None, &[]).unwrap();
        assert_eq!(first_words(&measured), words);
        assert_within(&measured, recorded, &words[1..], usize::MAX);
    }
}

#[test]
fn kernels_with_nesting_the_heap_and_tasks_take_no_registers_or_memory_from_plain_loops() {
    let recorded = RECORDED.split("\n\n").next().unwrap();
    let gpu = gpu(first_words(recorded)[0]);
    let crowded = costs::table(&RUNTIME, gpu, None, &["-DCROWDED"]).unwrap();
    assert_within(&crowded, recorded, &["triad", "barrier", "row_sums"], 3);
}
