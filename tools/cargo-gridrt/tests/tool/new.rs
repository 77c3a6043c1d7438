//! `cargo gridrt new`. `scripts/test-install` tries it with an installed tool.

use crate::support::{awkward_folder, cargo, exits, fixture, gridrt};
use std::fs;

#[test]
fn a_new_project_runs_and_passes_its_test_outside_the_checkout() {
    let folder = awkward_folder();
    let project = folder.path().join("my-app");
    exits(0, gridrt("new").arg(&project)).has("try `cargo run`");
    // The same versions and profile let it share the workspace's builds.
    let lock = fixture().join("../../../../Cargo.lock");
    fs::copy(lock, project.join("Cargo.lock")).unwrap();
    let in_project = |arguments| {
        let mut cargo = cargo(arguments);
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "line-tables-only");
        cargo.env("GRIDRT_SHIM", fixture().join("../../../../.cargo/gridrt"));
        exits(0, cargo.current_dir(&project))
    };
    in_project("run")
        .has("all 10 rows sum to 1")
        .lacks("warning");
    in_project("test").has("3 passed").lacks("warning");
}

#[test]
fn a_git_url_stays_text() {
    let folder = awkward_folder();
    let url = r#"file:///a "b" \ project_name"#;
    exits(0, gridrt("new app --git").arg(url).current_dir(&folder));
    let manifest = fs::read(folder.path().join("app/Cargo.toml")).unwrap();
    let manifest: toml::Table = toml::from_slice(&manifest).unwrap();
    assert_eq!(manifest["dependencies"]["gridrt"]["git"], url.into());
}

#[test]
fn what_cannot_be_a_project_is_refused() {
    let folder = awkward_folder();
    fs::create_dir(folder.path().join("taken")).unwrap();
    for (arguments, expected) in [
        ("new taken", "taken exists already"),
        ("new 3d", "cannot name a package"),
        ("new café", "cannot name a package"),
        ("new match", "cannot name a package"),
        ("new gridrt-host", "choose another"),
        ("new app --path taken", "is not a checkout of gridrt"),
    ] {
        exits(1, gridrt(arguments).current_dir(&folder)).has(expected);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}
