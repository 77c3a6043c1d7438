//! What the kernels of `costs.c` take of a GPU, and what they execute on the simulator.

use crate::{Program, Runtime, gridrt, run};
use anyhow::{Context, Result, ensure};
use gridrt_gpu::{Gpu, Vendor};
use regex::Regex;
use std::{collections::BTreeMap, ffi::OsString, fmt::Write, fs, path::Path, process::Command};

const SOURCE: &str = "tools/conformance/costs.c";
const KERNEL: &str = r"__omp_offloading_\w+?_\w+?_(?<kernel>\w+)_l\d+";
const COLUMNS: [&str; 6] = [
    "registers",
    "shared",
    "stack",
    "instructions",
    "barriers",
    "atomics",
];

/// For each kernel, a number for each column.
type Costs = BTreeMap<String, [u64; COLUMNS.len()]>;

/// A line of headings, and one for each kernel. `other` is a runtime to link in place of gridrt.
pub fn table(runtime: &Runtime, gpu: Gpu, other: Option<&Path>, flags: &[&str]) -> Result<String> {
    let program = Program::read(SOURCE)?;
    let mut flags: Vec<OsString> = ["-O3"].iter().chain(flags).map(Into::into).collect();
    if let Some(bitcode) = other {
        flags.extend(
            [
                "-nogpulib",
                "-Xoffload-linker",
                "--lto-newpm-passes=lto<O3>",
            ]
            .map(Into::into),
        );
        flags.extend([
            "-Xoffload-linker".into(),
            std::path::absolute(bitcode)?.into(),
        ]);
    }
    let mut costs = Costs::new();
    resources(
        runtime
            .compiler(&program, gpu)
            .args(&flags)
            .args(&program.sources),
        gpu,
        &mut costs,
    )?;

    let mut simulate = gridrt();
    simulate.args(["openmp", "run", "--sim", "--counts", "--gpu", gpu.name()]);
    simulate.env_remove("GRIDRT_SEED");
    // LLVM's runtime has races.
    simulate.envs(other.map(|_| ("GRIDRT_NO_CHECKS", "1")));
    let printed = run(simulate.args(&program.sources).arg("--").args(&flags))?.stderr;
    let counts =
        r", .*: (?<instructions>\d+) warp .* (?<barriers>\d+) barrier .* (?<atomics>\d+) atomics";
    read(&printed, &format!("{KERNEL}{counts}"), &mut costs)?;

    let mut table = format!("{gpu:<10}", gpu = gpu.name());
    COLUMNS
        .iter()
        .try_for_each(|heading| write!(table, "{heading:>13}"))?;
    for (kernel, numbers) in costs {
        write!(table, "\n{kernel:<10}")?;
        numbers
            .iter()
            .try_for_each(|number| write!(table, "{number:>13}"))?;
    }
    Ok(table + "\n")
}

fn resources(compiler: &mut Command, gpu: Gpu, costs: &mut Costs) -> Result<()> {
    let folder = tempfile::tempdir()?;
    compiler.current_dir(&folder);
    if gpu.vendor() == Vendor::Nvidia {
        let printed = run(compiler.args(["-Xoffload-linker", "-v"]))?.stderr;
        let usage =
            r"':\n.* used (?<registers>\d+) reg.* (?<stack>\d+) stack, (?<shared>\d+) bytes smem";
        return read(&printed, &format!("{KERNEL}{usage}"), costs);
    }
    run(compiler.arg("-Wl,--save-temps"))?;
    let mut files = fs::read_dir(&folder)?.flatten().map(|file| file.path());
    let image = files.find(|file| file.extension() == Some("img".as_ref()));
    let image = image.context("the link left no image")?;
    let notes = run(Command::new("llvm-readelf-22").arg("--notes").arg(image))?.stdout;
    let pattern = format!(
        r"(?s)group_segment_fixed_size: (?<shared>\d+).*?name: +{KERNEL}.*?private_segment_fixed_size: (?<stack>\d+).*?vgpr_count: +(?<registers>\d+)"
    );
    read(&notes, &pattern, costs)
}

/// Fills in the columns that `pattern` has groups for.
fn read(printed: &[u8], pattern: &str, costs: &mut Costs) -> Result<()> {
    let (printed, pattern) = (String::from_utf8_lossy(printed), Regex::new(pattern)?);
    ensure!(pattern.is_match(&printed), "no {pattern} in:\n{printed}");
    for found in pattern.captures_iter(&printed) {
        let numbers = costs.entry(found["kernel"].to_owned()).or_default();
        for (number, column) in numbers.iter_mut().zip(COLUMNS) {
            if let Some(text) = found.name(column) {
                *number = text.as_str().parse()?;
            }
        }
    }
    Ok(())
}
