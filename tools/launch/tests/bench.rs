//! `launch bench`, on scripts that stand for the contenders' programs.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

/// Each time that it runs, it prints the next of 10, 14 and 11.
const VARYING: &str = r#"echo >>"$0.runs"; set -- 0 10 14 11; shift $(wc -l <"$0.runs")
echo "sum $1 ok"; echo "scan 200 ok""#;

/// Whether the launcher succeeded, and all that it printed.
fn bench(pack: &Path, arguments: &str) -> (bool, String) {
    let mut launch = Command::new(pack.join("launch"));
    launch.arg("bench").args(arguments.split(' '));
    let output = launch.current_dir(pack).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.success(), printed)
}

#[test]
fn the_table_has_medians_spreads_and_the_best_right_peer() {
    let pack = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let pack = pack.path();
    fs::hard_link(env!("CARGO_BIN_EXE_gridrt-launch"), pack.join("launch")).unwrap();
    for (path, script) in [
        ("gridrt/a", VARYING),
        ("llvm/a", "echo sum 33 ok; echo noise; exit 1"),
        ("llvm-lto/a", "echo sum 5 WRONG; echo scan 100 WRONG"),
        ("gcc/a", "echo sum 1 ok; exec sleep 60"),
        ("cuda/floor", "echo sum 2 ok; echo warp cub 6 ok"),
        ("gridrt/b", "echo warp 3 ok; echo warp gridrt-c 4 ok"),
        ("gridrt/c", "echo broken 1 WRONG; exit 1"),
    ] {
        let path = pack.join("contenders").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    let (passed, printed) = bench(pack, "a b floor --timeout 2 --json t.json --chart t.svg");
    assert!(passed, "{printed}");
    for row in [
        "| `sum` | 11.0 ±18% | llvm 33.0 ±0% | 3.0x | cuda 2.0; gcc 1.0; llvm-lto 5.0, wrong |",
        "| `scan` | 200 ±0% | llvm-lto 100 ±0%, wrong | 0.50x | gcc fails; llvm fails |",
        "| `warp` | 3.0 ±0% | cub 6.0 ±0% | 2.0x |  |",
        "| `warp-c` | 4.0 ±0% | cub 6.0 ±0% | 1.50x |  |",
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
