//! Runs benchmarks beside their peers.
//!
//! A program prints a line for each workload: its name, the contender unless that is the one whose
//! folder holds the program, the microseconds, and `ok` or `WRONG`.

mod chart;
mod results;
mod table;

use crate::{layout, output, programs};
use anyhow::{Context, Result, ensure};
use gridrt_host::HARDWARE_VARIABLE;
use results::Results;
use std::{
    fs,
    io::{Read, Seek},
    path::{Path, PathBuf},
    time::Duration,
};

/// The contender that is measured against the others.
pub const OURS: &str = "gridrt";
/// The family of programs that time GCC's barriers.
pub const GOMP: &str = "gomp";

/// Whether a contender is gridrt, through any of its interfaces, such as `gridrt-c`.
pub fn is_ours(contender: &str) -> bool {
    contender.starts_with(OURS)
}

/// Whether `name` is that of a program or of its family, as `gomp` is for `gomp-barriers`.
fn is_named(program: &str, name: &str) -> bool {
    program == name || program.split('-').next() == Some(name)
}

/// Which benchmarks run, how often, and where the results go.
#[derive(clap::Args)]
pub struct Options {
    /// The programs to run, such as `dot`, `collectives` or `gomp` [default: all]
    #[arg(value_name = "PROGRAM")]
    programs: Vec<String>,
    /// Leave out these peers
    #[arg(long, value_name = "PEER", value_delimiter = ',')]
    #[arg(value_parser = ["llvm", "llvm-lto", "gcc", "cuda", "cccl", "gpuintrin"])]
    without: Vec<String>,
    /// How often each program runs, in turn with the others
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Kill a program that takes longer, and do not run it again
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    timeout: u64,
    /// Also write every time to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also draw the speed-ups, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

/// One contender's build of a program.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
struct Entry {
    program: String,
    contender: String,
    path: PathBuf,
}

impl Options {
    /// Whether a program is to run.
    pub fn has_program(&self, program: &str) -> bool {
        self.programs.is_empty() || self.programs.iter().any(|name| is_named(program, name))
    }

    /// Whether a contender takes part.
    pub fn has_contender(&self, contender: &str) -> bool {
        !self.without.iter().any(|name| name == contender)
    }

    /// Runs the benchmarks of a pack and prints the table. Fails if one of gridrt's does.
    pub fn run(&self, pack: &Path) -> Result<()> {
        let mut entries = self.entries(pack)?;
        for path in self.json.iter().chain(&self.chart) {
            output::check(path)?;
        }
        let mut results = Results::default();
        for round in 1..=self.rounds {
            let mut finished = Vec::new();
            for entry in entries {
                let (program, contender) = (&entry.program, &entry.contender);
                eprintln!("round {round} of {}: {program}, {contender}", self.rounds);
                let (printed, outcome) = self.run_entry(pack, &entry.path)?;
                results.record(program, contender, &printed, outcome != Some(true));
                finished.extend(outcome.map(|_| entry));
            }
            entries = finished;
        }
        let rows = results.rows();
        print!("{}", table::markdown(&rows));
        let json = serde_json::to_string_pretty(&rows)?;
        for (path, text) in [(&self.json, json), (&self.chart, chart::svg(&rows))] {
            if let Some(path) = path {
                output::write(path, text.as_bytes())?;
            }
        }
        let failed = results.our_failures();
        ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
        Ok(())
    }

    /// The chosen entries, with those of one program together.
    fn entries(&self, pack: &Path) -> Result<Vec<Entry>> {
        let folders = fs::read_dir(pack.join(layout::CONTENDERS))
            .context("this pack has no peers: make one with `cargo gridrt bench --pack`")?;
        let mut entries = Vec::new();
        for folder in folders {
            let folder = folder?;
            for file in fs::read_dir(folder.path())? {
                let file = file?;
                let [program, contender] =
                    [&file, &folder].map(|found| found.file_name().display().to_string());
                if !program.contains('.')
                    && self.has_program(&program)
                    && self.has_contender(&contender)
                {
                    entries.push(Entry {
                        program,
                        contender,
                        path: file.path(),
                    });
                }
            }
        }
        for name in &self.programs {
            let is_known = entries.iter().any(|entry| is_named(&entry.program, name));
            ensure!(is_known, "there is no benchmark `{name}`");
        }
        entries.sort();
        Ok(entries)
    }

    /// What a program printed, and whether it succeeded, unless it ran out of time.
    fn run_entry(&self, pack: &Path, program: &Path) -> Result<(String, Option<bool>)> {
        let mut output = tempfile::tempfile()?;
        let mut command = programs::command(pack, program)?;
        // The simulator's times would pass for a GPU's.
        command.env(HARDWARE_VARIABLE, "1").env_remove("GRIDRT_SIM");
        command.stdout(output.try_clone()?);
        let status = programs::run(&mut command, Some(Duration::from_secs(self.timeout)))?;
        let mut printed = Vec::new();
        output.rewind()?;
        output.read_to_end(&mut printed)?;
        let printed = String::from_utf8_lossy(&printed).into_owned();
        Ok((printed, status.map(|status| status.success())))
    }
}
