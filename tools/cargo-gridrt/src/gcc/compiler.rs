//! An installed GCC: where its device library is, and how to make it link another.

use crate::{files, process};
use anyhow::{Context, Result, ensure};
use gridrt_launch::interrupt::Scratch;
use gridrt_link::GCC_OBJECT_MARK;
use std::{
    ffi::{OsStr, OsString},
    ops::RangeInclusive,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
};

const VERSIONS: RangeInclusive<u32> = 12..=16;
/// The library for OpenMP, from the folder of the host compiler's own libraries.
const LIBRARY: &str = "accel/nvptx-none/mgomp/libgomp.a";
/// Where `make install` leaves it. Distributions move it to [`LIBRARY`].
const UNMOVED_LIBRARY: &str = "../../../../nvptx-none/lib/mgomp/libgomp.a";

/// A `ptxas` on the path may be too new for the GPU that GCC has it check against.
pub const OFFLOAD_FLAGS: [&str; 4] = [
    "-fopenmp",
    "-foffload=nvptx-none",
    "-no-pie",
    "-foffload-options=nvptx-none=-Wa,--no-verify",
];

const TRIAL_PROGRAM: &str = "\
int main(void) {
#pragma omp target parallel
  {
#pragma omp barrier
  }
}
";

pub struct Gcc {
    program: OsString,
    version: String,
}

impl Gcc {
    pub fn open(program: OsString) -> Result<Self> {
        let version = answer(&program, "-dumpversion").context("name a GCC with --gcc")?;
        let version = version.display().to_string();
        let major = version.split('.').next().and_then(|text| text.parse().ok());
        ensure!(
            major.is_some_and(|major| VERSIONS.contains(&major)),
            "{} has version {version}, and gridrt needs GCC {} to {}: name one with --gcc",
            program.display(),
            VERSIONS.start(),
            VERSIONS.end(),
        );
        Ok(Self { program, version })
    }

    /// The installed device library.
    pub fn library(&self) -> Result<PathBuf> {
        for name in [LIBRARY, UNMOVED_LIBRARY] {
            let path = answer(&self.program, &format!("-print-file-name={name}"))?;
            // GCC repeats a name that it does not find.
            if path != Path::new(name) {
                return Ok(path);
            }
        }
        anyhow::bail!(
            "{} cannot offload to NVIDIA GPUs: install that part of GCC (gcc-{}-offload-nvptx on Debian)",
            self.program.display(),
            self.version,
        )
    }

    /// Where this GCC looks for the library when it is given [`option`] for `folder`. Other versions
    /// and OpenACC links, which cannot use the file, do not look there.
    pub fn library_below(&self, folder: &Path) -> Result<PathBuf> {
        let machine = answer(&self.program, "-dumpmachine")?;
        let path = folder.join(machine).join(&self.version).join(LIBRARY);
        ensure!(
            path.canonicalize().ok() != Some(self.library()?.canonicalize()?),
            "{} is GCC's own folder: choose another with --out",
            folder.display(),
        );
        Ok(path)
    }

    /// Links a program with `option`, and fails unless that has gridrt's barriers.
    pub fn check_takes(&self, option: &str) -> Result<()> {
        let folder = Scratch::new()?;
        let (source, program) = (folder.path().join("trial.c"), folder.path().join("trial"));
        files::write(&source, TRIAL_PROGRAM.as_bytes())?;
        let mut link = Command::new(&self.program);
        link.args(OFFLOAD_FLAGS).arg(option);
        process::compile(link.arg(source).arg("-o").arg(&program))?;
        ensure!(
            String::from_utf8_lossy(&files::read(&program)?).contains(GCC_OBJECT_MARK),
            "{} keeps its own barriers in spite of {option}",
            self.program.display(),
        );
        Ok(())
    }
}

/// The option that makes GCC look below `folder` first, when it links device code.
pub fn option(folder: &Path) -> Result<String> {
    let folder = folder.to_str().context("the folder's path is not UTF-8")?;
    let mut option = "-foffload-options=nvptx-none=-B".to_owned();
    // GCC splits the value into words, much as a shell would.
    for character in folder.trim_end_matches('/').chars() {
        if character.is_ascii_whitespace() || r#"'"\"#.contains(character) {
            option.push('\\');
        }
        option.push(character);
    }
    Ok(option + "/")
}

/// The one line that GCC prints for `question`.
pub fn answer(program: &OsStr, question: &str) -> Result<PathBuf> {
    let line = process::output(Command::new(program).arg(question))?;
    Ok(OsStr::from_bytes(line.trim_ascii_end()).into())
}
