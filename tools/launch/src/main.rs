//! The launcher of a pack: runs the tests and programs that lie beside it.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use gridrt_host::IMAGE_VARIABLE;
use gridrt_launch::{Settings, layout};
use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    time::{Duration, Instant},
};
use wait_timeout::ChildExt;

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
    internal: Option<Internal>,
}

#[derive(clap::Subcommand)]
enum Internal {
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
    if let Some(Internal::Worker { image }) = &cli.internal {
        return gridrt_launch::serve(image).map(|()| ExitCode::SUCCESS);
    }
    let launcher = env::current_exe()?;
    let pack = launcher.parent().context("the launcher has no folder")?;
    let mut failed = Vec::new();
    for entry in select(pack, &cli.names)? {
        let name = entry.display().to_string();
        if cli.list {
            println!("{name}");
            continue;
        }
        println!("== {name}");
        let start = Instant::now();
        let passed = run_entry(pack, &entry, cli).context(name.clone())?;
        let verdict = if passed { "ok" } else { "FAILED" };
        println!("== {name}: {verdict} in {:.1?}", start.elapsed());
        if !passed {
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(ExitCode::SUCCESS)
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
    let image = path.with_added_extension(layout::IMAGE);
    if entry.starts_with(layout::TESTS) {
        return gridrt_launch::run_tests(&image, &cli.arguments);
    }
    let mut command = Command::new(path);
    if entry.starts_with(layout::OPENMP) {
        let inherited = env::var_os("LD_LIBRARY_PATH");
        let inherited = inherited.iter().flat_map(env::split_paths);
        let folders = [pack.join(layout::LIBRARIES)].into_iter().chain(inherited);
        command.env("LD_LIBRARY_PATH", env::join_paths(folders)?);
        // Otherwise a program that finds no GPU runs on the host, and passes.
        command.env("OMP_TARGET_OFFLOAD", "mandatory");
    } else {
        command.env(IMAGE_VARIABLE, image);
    }
    let mut program = command.args(&cli.arguments).spawn()?;
    if let Some(seconds) = cli.timeout
        && program
            .wait_timeout(Duration::from_secs(seconds))?
            .is_none()
    {
        eprintln!("{}: did not finish within {seconds} s", entry.display());
        program.kill()?;
    }
    let status = program.wait()?;
    if !status.success() {
        eprintln!("{}: {status}", entry.display());
    }
    Ok(status.success())
}
