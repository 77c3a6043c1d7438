//! Builds the tests once, records which sites each runs, and runs them again with one left out.

use crate::site::{Coverage, Site, Sites, files};
use anyhow::{Context, Result};
use gridrt_conformance::{Program, Runtime, checkout, gridrt, run};
use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant, SystemTime},
};

/// The barriers of debug assertions would stand in for others, so only these tests have them.
const CHECKED_TESTS: &str = "contract";
/// A weakened test has hung if it takes this many times as long as it did, and some seconds more.
const PATIENCE: u32 = 10;

/// A device test with all its cases, or an OpenMP program.
pub struct Test {
    pub name: String,
    pub time: Duration,
    pub coverage: Coverage,
    /// The arguments of `env` that run it.
    words: Vec<OsString>,
}

impl Test {
    /// Whether it fails without the site, which it covers.
    pub fn notices(&self, site: &Site) -> Result<bool> {
        let limit = PATIENCE * (self.time + Duration::from_secs(1));
        let mut command = Command::new("timeout");
        command.arg(limit.as_secs().to_string()).arg("env");
        let texts = Vec::from_iter(self.coverage[site].iter().map(String::as_str));
        command.env("GRIDRT_WEAKEN", texts.join("\n"));
        let output = command.args(&self.words).output();
        Ok(!output.context("cannot run `timeout`")?.status.success())
    }
}

/// Gathers the tests for one GPU, and keeps them in a folder until their sources change.
pub struct Suite<'a> {
    sites: &'a Sites,
    pub gpu: &'a str,
    seed: u64,
    /// It lies beside this program.
    folder: PathBuf,
    runtime: Runtime,
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

fn is_fresh(output: &Path, inputs: &[PathBuf]) -> bool {
    inputs
        .iter()
        .all(|input| modified(input) < modified(output))
}

/// What is built as one.
pub enum Source {
    /// A file of device tests, by its name.
    Rust(String),
    OpenMp(Program),
}

impl Source {
    /// All of them, with the quick ones first as far as their size tells.
    pub fn all() -> Result<Vec<Self>> {
        let mut files = Vec::new();
        for entry in fs::read_dir(checkout().join("tests"))? {
            let name = entry?.file_name().display().to_string();
            files.extend(name.strip_suffix(".rs").map(str::to_owned));
        }
        files.sort();
        let mut programs = Program::all()?;
        // flang's device code has no line tables.
        programs.retain(|program| !program.is_fortran());
        programs.sort_by_key(|program| fs::metadata(&program.sources[0]).map_or(0, |f| f.len()));
        let programs = programs.into_iter().map(Self::OpenMp);
        Ok(files.into_iter().map(Self::Rust).chain(programs).collect())
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Rust(name) => name,
            Self::OpenMp(program) => &program.name,
        }
    }
}

impl<'a> Suite<'a> {
    pub fn new(sites: &'a Sites, gpu: &'a str, seed: u64) -> Result<Self> {
        let mut cargo = Command::new(env!("CARGO"));
        run(cargo
            .current_dir(checkout())
            .args(["build", "--package=gridrt-launch"]))?;
        let folder = std::env::current_exe()?.with_file_name("weakened");
        Ok(Self {
            sites,
            gpu,
            seed,
            runtime: Runtime::build_for_simulator(&folder.join("runtime"))?,
            folder,
        })
    }

    pub fn tests(&self, source: &Source) -> Result<Vec<Test>> {
        match source {
            Source::Rust(file) => self.device_tests(file),
            Source::OpenMp(program) => Ok(vec![self.program(program)?]),
        }
    }

    /// The folder is laid out as a pack, whose launcher runs a test without cargo.
    fn device_tests(&self, file: &str) -> Result<Vec<Test>> {
        let mut build = gridrt();
        build.args(["build", "--gpu", self.gpu, "--test", file, "--out"]);
        build.arg(&self.folder);
        run(build.args((file != CHECKED_TESTS).then_some("--release")))?;
        let (pack, entry) = (self.folder.join(self.gpu), format!("tests/{file}"));
        let (launcher, image) = (
            pack.join("launch"),
            [pack.join(&entry).with_extension("image")],
        );
        fs::copy(self.folder.with_file_name("gridrt-launch"), &launcher)?;
        let list = run(Command::new(&launcher).args([&entry, "--", "--list"]))?.stdout;
        let list = String::from_utf8(list)?;
        let cases = list.lines().filter(|line| line.ends_with(": test"));
        let names: BTreeSet<_> = cases.filter_map(|case| case.split('/').next()).collect();
        let record = |name| {
            let (mut words, filter) = (vec![launcher.clone().into()], format!("{name}/"));
            words.extend(["--sim", &entry, "--", "--test-threads=1", &filter].map(Into::into));
            self.record(&format!("{file}::{name}"), &[], words, &image)
        };
        names.into_iter().map(record).collect()
    }

    fn program(&self, program: &Program) -> Result<Test> {
        let mut inputs = program.sources.clone();
        for folder in ["src", "include", "tests/openmp/support"] {
            inputs.extend(files(&checkout().join(folder))?);
        }
        let folder = self.folder.join(self.gpu).join(&program.name);
        let built = folder.join("program");
        if !is_fresh(&built, &inputs) {
            fs::create_dir_all(&folder)?;
            let mut compiler = self.runtime.compiler(program, self.gpu.parse()?);
            run(compiler
                .args(&program.sources)
                .args(["-O2", "-o"])
                .arg(&built))?;
        }
        let words = vec![built.clone().into()];
        self.record(&program.name, &program.variables, words, &[built])
    }

    /// Runs a test as it is, unless its last run is newer than its `inputs`.
    fn record(
        &self,
        name: &str,
        variables: &[(String, String)],
        command: Vec<OsString>,
        inputs: &[PathBuf],
    ) -> Result<Test> {
        let mut words: Vec<OsString> = vec![
            "--unset=GRIDRT_ALLOW_RACES".into(),
            "--unset=GRIDRT_NO_CHECKS".into(),
            format!("GRIDRT_SEED={}", self.seed).into(),
        ];
        words.extend(
            variables
                .iter()
                .map(|(name, value)| format!("{name}={value}").into()),
        );
        words.extend(command);
        let [log, time] = ["log", "ms"].map(|end| {
            let file = format!("{name}.{}.{end}", self.seed);
            self.folder.join(self.gpu).join(file)
        });
        if !is_fresh(&time, inputs) {
            fs::write(&log, "")?;
            let start = Instant::now();
            run(Command::new("env")
                .args(&words)
                .env("GRIDRT_SYNC_LOG", &log))?;
            fs::write(&time, start.elapsed().as_millis().to_string())?;
        }
        Ok(Test {
            name: name.to_owned(),
            time: Duration::from_millis(fs::read_to_string(time)?.parse()?),
            coverage: self.sites.coverage(&fs::read_to_string(log)?),
            words,
        })
    }
}
