//! `cargo gridrt new`. `scripts/test-install` tries it with an installed tool.

use crate::support::{awkward_folder, exits, gridrt, in_project, new_project};
use std::fs;

#[test]
fn a_new_project_runs_and_passes_its_test_outside_the_checkout() {
    let folder = awkward_folder();
    let project = new_project(folder.path(), "my-app");
    let cargo = |arguments| exits(0, &mut in_project(&project, arguments));
    cargo("run").has("all 10 rows sum to 1").lacks("warning");
    cargo("test").has("3 passed").lacks("warning");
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
