//! Starts the tool and checks what it prints.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Once,
};

pub const TOOL: &str = env!("CARGO_BIN_EXE_cargo-gridrt");

pub fn checkout() -> &'static Path {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.nth(2).unwrap()
}

pub fn fixture() -> PathBuf {
    static LOCKED: Once = Once::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixture");
    LOCKED.call_once(|| lock_as_workspace(&fixture));
    fixture
}

/// With the same versions of its dependencies, a project shares the workspace's builds of them.
fn lock_as_workspace(project: &Path) {
    fs::copy(checkout().join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
}

/// Runs `cargo gridrt new` in `folder`. The project gets the fixture's profile, to share its builds.
/// All projects have one target folder, so each test needs a `name` of its own.
pub fn new_project(folder: &Path, name: &str) -> PathBuf {
    let project = folder.join(name);
    exits(0, gridrt("new").arg(&project)).has("try `cargo run`");
    lock_as_workspace(&project);
    let [own, fixtures] = [&project, &fixture()]
        .map(|package| fs::read_to_string(package.join("Cargo.toml")).unwrap());
    let profile = |manifest: &str| manifest.find("[profile").unwrap();
    let manifest = [&own[..profile(&own)], &fixtures[profile(&fixtures)..]].concat();
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    project
}

pub fn target_folder() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

/// A folder whose name would break a command that is put together as text.
pub fn awkward_folder() -> tempfile::TempDir {
    tempfile::TempDir::with_prefix("it's a \"café\" $HOME ").unwrap()
}

/// `program` in the fixture, with no GPU in sight and none of the caller's settings. It builds
/// into the workspace's target folder, so that `core` is compiled once.
pub fn in_fixture(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    for name in ["GPU", "SIM", "HARDWARE", "SEED", "ALLOW_RACES", "IMAGE"] {
        command.env_remove(format!("GRIDRT_{name}"));
    }
    command.current_dir(fixture());
    command.env("CARGO_TARGET_DIR", target_folder());
    command.env("CARGO_TERM_COLOR", "never");
    command.env("CUDA_VISIBLE_DEVICES", "");
    command.env("ROCR_VISIBLE_DEVICES", "");
    command.env("GRIDRT_TOOL", TOOL);
    command
}

/// The tool, with arguments that hold no space.
pub fn gridrt(arguments: &str) -> Command {
    let mut command = in_fixture(TOOL);
    command.arg("gridrt").args(arguments.split(' '));
    command
}

/// Plain cargo, with arguments that hold no space.
pub fn cargo(arguments: &str) -> Command {
    let mut command = in_fixture(env!("CARGO"));
    command.args(arguments.split(' '));
    command
}

/// The same, in a [`new_project`].
pub fn in_project(project: &Path, arguments: &str) -> Command {
    let mut command = cargo(arguments);
    command.env("GRIDRT_SHIM", checkout().join(".cargo/gridrt"));
    command.current_dir(project);
    command
}

/// Builds one of the fixture's targets, such as `--test outcomes`, and gives its image.
pub fn image(target: &str, out: &Path) -> PathBuf {
    let mut build = gridrt(&format!("build --gpu sm_90 {target} --out"));
    let output = build.arg(out).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    str::from_utf8(&output.stdout).unwrap().trim_end().into()
}

/// Builds one of the fixture's stand-ins for a driver, and gives a folder that holds only that.
pub fn stand_in(source: &str, library: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(source);
    fs::create_dir_all(&folder).unwrap();
    // Renamed into place, since a test in another process may have it loaded.
    let built = tempfile::NamedTempFile::new_in(&folder).unwrap();
    let mut cc = in_fixture("cc");
    cc.args(["-shared", "-fPIC", source, "-o"]);
    exits(0, cc.arg(built.path()));
    built.persist(folder.join(library)).unwrap();
    folder
}

/// What a command printed on both streams, with each run of spaces made one.
pub struct Printed(pub String);

/// Runs a command that must end with `code`.
#[track_caller]
pub fn exits(code: i32, command: &mut Command) -> Printed {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{command:?}\n{text}");
    let words: Vec<_> = text.split(' ').filter(|word| !word.is_empty()).collect();
    Printed(words.join(" "))
}

impl Printed {
    #[track_caller]
    pub fn has(&self, expected: &str) -> &Self {
        assert!(self.0.contains(expected), "no {expected:?} in:\n{}", self.0);
        self
    }

    #[track_caller]
    pub fn ends_with(&self, expected: &str) {
        assert!(
            self.0.ends_with(expected),
            "no last {expected:?} in:\n{}",
            self.0
        );
    }

    #[track_caller]
    pub fn lacks(&self, unwanted: &str) -> &Self {
        assert!(!self.0.contains(unwanted), "{unwanted:?} in:\n{}", self.0);
        self
    }
}
