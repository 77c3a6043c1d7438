//! Presents the device tests of an image as libtest does.

use crate::worker::{Case, Outcome, Worker};
use anyhow::Result;
use gridrt_host::{Error, Extent, Placement};
use gridrt_image::{Image, Test};
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

const HARDWARE_LIMIT: Duration = Duration::from_secs(10);
const SIMULATOR_LIMIT: Duration = Duration::from_secs(120);

/// Runs the tests of an image as libtest's `arguments` say, and tells whether none failed.
///
/// The running program must answer the arguments `worker IMAGE` with [`serve`](crate::serve).
pub fn run_tests(path: &Path, arguments: &[OsString]) -> Result<bool> {
    let program = OsString::from("device-tests");
    let mut arguments = Arguments::from_iter([&program].into_iter().chain(arguments));
    let image = Image::read(path)?;
    let placement = match Placement::choose(image.gpu) {
        Err(Error::NoHardware(reason)) => Err(reason),
        chosen => Ok(chosen?),
    };
    if let (Ok(placement), false) = (&placement, arguments.list) {
        eprintln!("{placement}");
    }
    if matches!(placement, Ok(Placement::Hardware { .. })) {
        // Processes take turns on a GPU, so a hang in one would eat the time limits of the rest.
        arguments.test_threads.get_or_insert(1);
    }
    let suite = Arc::new(Suite {
        image: path.to_owned(),
        placement,
        idle: Mutex::default(),
        load_failure: Mutex::default(),
    });
    let mut trials = Vec::new();
    for kernel in &image.kernels {
        let Some(test) = &kernel.test else { continue };
        for (name, case) in cases(&kernel.path, test) {
            let (suite, settings) = (suite.clone(), test.clone());
            let trial = Trial::ignorable_test(name, move || suite.run(&case, &settings));
            trials.push(trial.with_ignored_flag(test.ignore.is_some()));
        }
    }
    Ok(!libtest_mimic::run(&arguments, trials).has_failed())
}

/// The launches of a test, named `test/TEAM_SIZE`, or `test/TEAM_SIZE/teams=GRID`.
fn cases(path: &str, test: &Test) -> Vec<(String, Case)> {
    let without_crate = path.split_once("::").map_or(path, |(_, rest)| rest);
    let mut cases = Vec::new();
    for &team_size in &test.team_sizes {
        for &teams in &test.grids {
            let mut name = format!("{without_crate}/{}", Extent(team_size));
            if test.grids != [[1; 3]] {
                name += &format!("/teams={}", Extent(teams));
            }
            let case = Case {
                path: path.to_owned(),
                teams,
                team_size,
            };
            cases.push((name, case));
        }
    }
    cases
}

/// What the cases of one image share.
struct Suite {
    image: PathBuf,
    /// Where they run, or why they cannot.
    placement: Result<Placement, String>,
    idle: Mutex<Vec<Worker>>,
    /// Why the image does not load, so that each case need not find out again.
    load_failure: Mutex<Option<String>>,
}

impl Suite {
    fn run(&self, case: &Case, test: &Test) -> Result<Completion, Failed> {
        let default_limit = match &self.placement {
            Ok(Placement::Hardware { .. }) => HARDWARE_LIMIT,
            Ok(Placement::Simulator { .. }) => SIMULATOR_LIMIT,
            Err(reason) => return Ok(Completion::ignored_with(reason)),
        };
        let mut worker = self.worker()?;
        let limit = test.timeout_ms.map_or(default_limit, Duration::from_millis);
        let outcome = worker.run(case, limit)?;
        if matches!(outcome, Outcome::Finished) {
            self.idle.lock()?.push(worker);
        }
        judge(outcome, test.should_panic.as_deref())?;
        Ok(Completion::Completed)
    }

    fn worker(&self) -> Result<Worker, Failed> {
        if let Some(reason) = &*self.load_failure.lock()? {
            return Err(reason.into());
        }
        if let Some(worker) = self.idle.lock()?.pop() {
            return Ok(worker);
        }
        Worker::start(&self.image).or_else(|error| {
            let mut failure = self.load_failure.lock()?;
            Err(failure.insert(format!("{error:#}")).into())
        })
    }
}

fn judge(outcome: Outcome, should_panic: Option<&str>) -> Result<(), String> {
    match (outcome, should_panic) {
        (Outcome::Finished, None) => Ok(()),
        (Outcome::Finished, Some(_)) => Err("the test did not panic as expected".to_owned()),
        (Outcome::Panicked { message, .. }, Some(expected)) if message.contains(expected) => Ok(()),
        (Outcome::Panicked { report, .. }, Some(expected)) => Err(format!(
            "{report}\nthe message does not contain the expected {expected:?}"
        )),
        (Outcome::Panicked { report, .. } | Outcome::Failed(report), _) => Err(report),
    }
}
