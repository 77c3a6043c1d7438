//! `launch bench`, on scripts that stand for the contenders' programs.

use std::{fs, path::Path, process::Command};
use tempfile::TempDir;

/// Each time that it runs, it prints the next of 10, 14 and 11.
const VARYING: &str = r#"echo >>"$0.runs"; set -- 0 10 14 11; shift $(wc -l <"$0.runs")
echo "sum $1 ok"; echo "scan 200 ok""#;

/// A pack that has a script for each `contender/program`.
fn pack(scripts: &[(&str, &str)]) -> TempDir {
    let pack = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let launcher = pack.path().join("launch");
    fs::hard_link(env!("CARGO_BIN_EXE_gridrt-launch"), launcher).unwrap();
    for (path, script) in scripts {
        let path = pack.path().join("contenders").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // An open file could reach the child of another test, and stay busy. So a shell writes it.
        let mut write = Command::new("sh");
        write.args([
            "-c",
            r#"printf '#!/bin/sh\n%s\n' "$1" >"$0"; chmod +x "$0""#,
        ]);
        assert!(write.arg(path).arg(script).status().unwrap().success());
    }
    pack
}

/// Whether the launcher succeeded, and all that it printed.
fn bench(pack: &Path, arguments: &str) -> (bool, String) {
    let mut launch = Command::new(pack.join("launch"));
    launch.arg("bench").args(arguments.split(' '));
    launch.env("GRIDRT_SIM", "1");
    let output = launch.current_dir(pack).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.success(), printed)
}

#[test]
fn the_table_has_medians_spreads_and_the_best_right_peer() {
    let pack = pack(&[
        ("gridrt/a", VARYING),
        ("llvm/a", "echo sum 33 ok; echo noise; exit 1"),
        ("llvm-lto/a", "echo sum 5 WRONG; echo scan 100 WRONG"),
        ("gcc/a", "echo sum 1 ok; exec sleep 60"),
        ("cuda/floor", "echo sum 2 ok"),
        ("gridrt/c", "echo broken 1 WRONG; exit 1"),
    ]);
    let pack = pack.path();

    let (passed, printed) = bench(pack, "a floor --timeout 2 --json t.json --chart t.svg");
    assert!(passed, "{printed}");
    for row in [
        "| `sum` | 11.0 ±18% | llvm 33.0 ±0% | 3.0x | cuda 2.0; gcc 1.0; llvm-lto 5.0, wrong |",
        "| `scan` | 200 ±0% | llvm-lto 100 ±0%, wrong | 0.50x | gcc fails; llvm fails |",
    ] {
        assert!(printed.contains(row), "no {row} in {printed}");
    }
    assert_eq!(printed.matches("did not finish").count(), 1, "{printed}");
    let json: serde_json::Value =
        serde_json::from_slice(&fs::read(pack.join("t.json")).unwrap()).unwrap();
    let times = serde_json::json!([10.0, 11.0, 14.0]);
    assert_eq!(json[0]["ours"]["microseconds"], times);
    assert!(
        fs::read_to_string(pack.join("t.svg"))
            .unwrap()
            .contains(">3.0x<")
    );

    let (passed, printed) = bench(pack, "c --rounds 1");
    assert!(!passed && printed.contains("error: failed: c"), "{printed}");
    let (passed, printed) = bench(pack, "floor --without cuda");
    assert!(
        !passed && printed.contains("no benchmark `floor`"),
        "{printed}"
    );
}

/// The table's rows, below its heading.
fn rows(printed: &str) -> Vec<&str> {
    let lines = printed.lines();
    lines.filter(|line| line.starts_with("| `")).collect()
}

#[test]
fn each_interface_to_the_collectives_has_its_row() {
    let rust = r#"[ "$GRIDRT_HARDWARE$GRIDRT_SIM" = 1 ] && [ "$GRIDRT_IMAGE" = "$0.image" ] || exit 1
echo warp gridrt 3.00 ok; echo warp gridrt-any 5.00 ok; echo 'grid_2^12 gridrt 2.00 ok'"#;
    let pack = pack(&[
        ("gridrt/collectives", rust),
        ("gridrt/collectives.image", "exit 1"),
        ("gridrt-c/collectives", "echo warp 4.00 ok"),
        (
            "cccl/collectives",
            "echo warp 6.00 ok; echo 'grid_2^12 8.00 ok'",
        ),
        ("gpuintrin/collectives", "echo warp 1.00 WRONG"),
    ]);
    let (passed, printed) = bench(pack.path(), "collectives");
    assert!(passed, "{printed}");
    let expected = [
        "| `warp` | 3.0 ±0% | cccl 6.0 ±0% | 2.0x | gpuintrin 1.0, wrong |",
        "| `warp-any` | 5.0 ±0% | cccl 6.0 ±0% | 1.20x | gpuintrin 1.0, wrong |",
        "| `warp-c` | 4.0 ±0% | cccl 6.0 ±0% | 1.50x | gpuintrin 1.0, wrong |",
        "| `grid_2^12` | 2.0 ±0% | cccl 8.0 ±0% | 4.0x |  |",
    ];
    assert_eq!(rows(&printed), expected);

    let (_, printed) = bench(pack.path(), "--without cccl,gpuintrin --rounds 1");
    assert_eq!(rows(&printed)[2], "| `warp-c` | 4.0 |  |  |  |");
}

#[test]
fn any_interface_fails_the_run_by_its_status_or_by_a_wrong_result() {
    let pack = pack(&[
        ("gridrt-c/a", "exit 2"),
        ("gridrt-c/b", "echo warp 4 WRONG"),
    ]);
    let (passed, printed) = bench(pack.path(), "--rounds 1");
    assert!(
        !passed && printed.contains("failed: a-c, warp-c\n"),
        "{printed}"
    );
}

#[test]
fn stock_gcc_is_the_rival_for_its_barriers() {
    let pack = pack(&[
        ("gridrt/gomp-barriers", "echo gomp_barrier 1.50 ok"),
        ("gcc/gomp-barriers", "echo gomp_barrier 30.00 ok; exit 1"),
        ("gridrt/gomp-tasks", "echo gomp_tasks 200 ok"),
        ("gcc/gomp-tasks", "echo gomp_tasks 100 ok"),
        ("gridrt/gompers", "exit 1"),
    ]);
    let expected = [
        "| `gomp_barrier` | 1.5 ±0% | gcc 30.0 ±0% | 20x |  |",
        "| `gomp_tasks` | 200 ±0% | gcc 100 ±0% | 0.50x |  |",
    ];
    for (name, expected) in [("gomp", &expected[..]), ("gomp-tasks", &expected[1..])] {
        let (passed, printed) = bench(pack.path(), name);
        assert!(passed, "{printed}");
        assert_eq!(rows(&printed), expected);
    }
}
