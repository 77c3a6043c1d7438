//! A damaged or foreign file is refused by name, or else built again.

use crate::support::{awkward_folder, exits, gridrt, image};
use gridrt_image::Image;
use std::fs;

#[test]
fn an_image_is_refused_after_any_change() {
    let folder = awkward_folder();
    let path = image("--test outcomes", folder.path());
    let good = fs::read(&path).unwrap();
    let refusal = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        Image::read(&path).map(drop).unwrap_err().to_string()
    };
    for place in (13..good.len()).step_by(good.len() / 8) {
        let mut flipped = good.clone();
        flipped[place] ^= 1;
        assert!(refusal(&flipped).contains("it is damaged"));
        assert!(refusal(&good[..place]).contains("it is damaged"));
    }
    assert!(refusal(&good.repeat(2)).contains("it is damaged"));
    for foreign in [vec![], fs::read(path.with_extension("ptx")).unwrap()] {
        assert!(refusal(&foreign).contains("outcomes.image: it is not an image"));
    }
}

#[test]
fn bitcode_that_cannot_be_used_gets_one_line_that_names_it() {
    let folder = awkward_folder();
    let path = folder.path().join("tests.bc");
    for (bytes, reason) in [
        (&b"BC\xc0\xde\x35\x14\0\0"[..], "LLVM 22 cannot read"),
        (b"\x7fELF\x02\x01\xff", "LLVM 22 cannot read"),
        (
            b"target triple = \"x86_64\"",
            "`x86_64` is not a GPU target",
        ),
    ] {
        fs::write(&path, bytes).unwrap();
        let printed = exits(1, gridrt("runner").arg(&path));
        printed.has(&format!("tests.bc: {reason}"));
        assert_eq!(printed.0.lines().count(), 1, "{}", printed.0);
    }
}

#[test]
fn a_kept_image_that_is_damaged_is_built_again() {
    let folder = awkward_folder();
    let bitcode = image("--test outcomes", folder.path()).with_extension("bc");
    let list = || {
        exits(
            0,
            gridrt("runner")
                .arg(&bitcode)
                .arg("--list")
                .env("GRIDRT_GPU", "sm_90"),
        )
    };
    list().has("passes/33");
    let kept = bitcode.with_extension("sm_90.image");
    fs::write(&kept, &fs::read(&kept).unwrap()[..1000]).unwrap();
    list().has("passes/33");
}
