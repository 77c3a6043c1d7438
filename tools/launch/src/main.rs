//! The launcher of a pack: runs the tests and programs that lie beside it.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use gridrt_launch::{Settings, bench, layout, programs};
use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
    time::{Duration, Instant},
};

/// Runs the tests and programs of a gridrt pack.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
#[command(disable_help_subcommand = true)]
struct Cli {
    /// Folders or entries, such as `tests` or `openmp/dot` [default: all]
    names: Vec<PathBuf>,
    /// Print the entries and run nothing
    #[arg(long)]
    list: bool,
    /// Kill a program that takes longer. Tests have limits of their own
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    #[command(flatten)]
    settings: Settings,
    /// Arguments for each program, or libtest's for each file of tests
    #[arg(last = true)]
    arguments: Vec<OsString>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Time the benchmarks of `cargo gridrt bench --pack` beside their peers
    Bench(bench::Options),
    #[command(hide = true)]
    Worker { image: PathBuf },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    // SAFETY: no thread has been started.
    unsafe { cli.settings.export() };
    gridrt_launch::finish(run(&cli))
}

fn run(cli: &Cli) -> Result<ExitCode> {
    let launcher = env::current_exe()?;
    let pack = launcher.parent().context("the launcher has no folder")?;
    match &cli.command {
        Some(Command::Bench(options)) => options.run(pack),
        Some(Command::Worker { image }) => gridrt_launch::serve(image),
        None => run_entries(pack, cli),
    }
    .map(|()| ExitCode::SUCCESS)
}

fn run_entries(pack: &Path, cli: &Cli) -> Result<()> {
    ensure!(
        !pack.join(layout::CONTENDERS).exists(),
        "this pack holds benchmarks: run `launch bench`"
    );
    let mut failed = Vec::new();
    for entry in select(pack, &cli.names)? {
        let name = entry.display().to_string();
        if cli.list {
            println!("{name}");
            continue;
        }
        println!("== {name}");
        let start = Instant::now();
        let passed = run_entry(pack, &entry, cli).unwrap_or_else(|error| {
            eprintln!("error: {error:#}");
            false
        });
        let verdict = if passed { "ok" } else { "FAILED" };
        println!("== {name}: {verdict} in {:.1?}", start.elapsed());
        if !passed {
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

/// The entries that `names` choose, as `folder/name`.
fn select(pack: &Path, names: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut entries = Vec::new();
    for folder in [
        layout::TESTS,
        layout::EXAMPLES,
        layout::BENCHES,
        layout::PROGRAMS,
        layout::OPENMP,
    ] {
        let mut found = Vec::new();
        for file in fs::read_dir(pack.join(folder)).into_iter().flatten() {
            let entry = Path::new(folder).join(file?.file_name());
            let is_image = entry.extension() == Some(layout::IMAGE.as_ref());
            found.push(if is_image {
                entry.with_extension("")
            } else {
                entry
            });
        }
        found.sort();
        found.dedup();
        entries.extend(found);
    }
    ensure!(
        !entries.is_empty(),
        "{} holds no pack: make one with `cargo gridrt pack`",
        pack.display()
    );
    if names.is_empty() {
        return Ok(entries);
    }
    let mut chosen = Vec::new();
    for name in names {
        let before = chosen.len();
        chosen.extend(entries.iter().filter(|e| e.starts_with(name)).cloned());
        ensure!(
            chosen.len() > before,
            "the pack has no `{}`: --list shows what it has",
            name.display()
        );
    }
    Ok(chosen)
}

fn run_entry(pack: &Path, entry: &Path, cli: &Cli) -> Result<bool> {
    let path = pack.join(entry);
    if entry.starts_with(layout::TESTS) {
        let image = path.with_added_extension(layout::IMAGE);
        return gridrt_launch::run_tests(&image, &cli.arguments);
    }
    let mut command = programs::command(pack, &path)?;
    let limit = cli.timeout.map(Duration::from_secs);
    let status = programs::run(command.args(&cli.arguments), limit)?;
    Ok(status.is_some_and(|status| status.success()))
}
