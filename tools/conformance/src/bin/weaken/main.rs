//! Leaves out each of the runtime's orderings and barriers in turn, and sees whether a test fails.

mod site;
mod test;

use anyhow::{Result, ensure};
use clap::Parser;
use site::{EXCUSE, Site, Sites};
use std::{collections::BTreeSet, process::ExitCode};
use test::{Source, Suite, Test};

/// Leaves out each acquire, release and barrier of `src` in turn, on the simulator.
///
/// Fails if no test notices one, unless a comment above it says why.
#[derive(Parser)]
struct Cli {
    /// Try only the sites whose names have one of these, such as `heap/` or `lock.rs:88 Acquire`
    filters: Vec<String>,
    /// The simulator's schedule
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The GPUs to simulate. A site goes on to the next if no test has noticed
    #[arg(long, value_name = "ARCH", value_delimiter = ',')]
    #[arg(default_value = "sm_90,gfx90a")]
    gpu: Vec<String>,
    /// Use only these files of tests, such as `sync,locks`
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    test: Vec<String>,
    /// Ignore the comments, to see whether they still hold
    #[arg(long)]
    all: bool,
}

fn main() -> Result<ExitCode> {
    let (cli, sites, mut sources) = (Cli::parse(), Sites::find()?, Source::all()?);
    sources
        .retain(|source| cli.test.is_empty() || cli.test.iter().any(|name| name == source.name()));
    ensure!(!sources.is_empty(), "no file of tests has such a name");
    let mut left = Vec::from_iter(sites.0.keys().filter(|site| {
        let name = site.to_string();
        cli.filters.is_empty() || cli.filters.iter().any(|filter| name.contains(filter))
    }));
    let chosen = left.len();
    ensure!(chosen > 0, "no site has such a name");
    left.retain(|&site| cli.all || !sites.0[site]);
    let (tried, mut executed) = (left.len(), BTreeSet::new());
    let suites = cli.gpu.iter().map(|gpu| Suite::new(&sites, gpu, cli.seed));
    let suites = suites.collect::<Result<Vec<_>>>()?;
    let pairs = suites
        .iter()
        .flat_map(|suite| sources.iter().map(move |source| (suite, source)));
    let mut pairs = Vec::from_iter(pairs);
    // Programs take long to link, so the device tests of every GPU go first.
    pairs.sort_by_key(|(_, source)| matches!(source, Source::OpenMp(_)));
    for (suite, source) in pairs {
        if left.is_empty() {
            break;
        }
        println!(
            "{} on {}, with {} sites left",
            source.name(),
            suite.gpu,
            left.len()
        );
        let mut tests = suite.tests(source)?;
        tests.sort_by_key(|test| test.time);
        for test in tests {
            left = survivors(&left, &test)?;
            executed.extend(test.coverage.into_keys());
        }
    }
    for &site in &left {
        let verb = if executed.contains(site) {
            "notices"
        } else {
            "runs"
        };
        println!("no test {verb} {site}");
    }
    let (noticed, excused) = (tried - left.len(), chosen - tried);
    println!("{chosen} sites: a test notices {noticed}, and a comment explains {excused}");
    if !left.is_empty() {
        eprintln!("error: the rest need a test, or a comment such as `{EXCUSE}Acquire): why`");
    }
    Ok(ExitCode::from(u8::from(!left.is_empty())))
}

/// The sites without which the test still passes.
fn survivors<'s>(sites: &[&'s Site], test: &Test) -> Result<Vec<&'s Site>> {
    let mut survivors = Vec::new();
    for &site in sites {
        if test.coverage.contains_key(site) && test.notices(site)? {
            println!("  {} fails without {site}", test.name);
        } else {
            survivors.push(site);
        }
    }
    Ok(survivors)
}
