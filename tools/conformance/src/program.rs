//! Finds the test programs, and reads what their first comment asks for.

use crate::checkout;
use anyhow::{Context, Result};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// The optimisation levels at which each program must be right.
pub const LEVELS: [&str; 3] = ["-O0", "-O2", "-O3"];

/// An OpenMP program. In Fortran, the lines of its first comment start with `!`.
#[derive(Clone)]
pub struct Program {
    /// The name of its main file, without the extension, and after `fortran_` for that language.
    pub name: String,
    /// The files that its `// with:` lines name, and then that file, which may use their modules.
    pub sources: Vec<PathBuf>,
    /// The words of its `// flags:` lines, for the compiler.
    pub flags: Vec<String>,
    /// The `NAME=VALUE` words of its `// simulator:` lines, for the simulator's environment.
    pub variables: Vec<(String, String)>,
    /// The text of its `// lockstep:` line: the message that stops it on a lockstep GPU.
    pub lockstep_message: Option<String>,
}

impl Program {
    /// All test programs, by name. Each prints `ok` and exits with 0 if all is well.
    pub fn all() -> Result<Vec<Self>> {
        let mut programs = Vec::new();
        for folder in ["tests/openmp", "tests/openmp/cases", "tests/openmp/fortran"] {
            for entry in fs::read_dir(checkout().join(folder))? {
                let path = entry?.path();
                if ["c", "cpp", "f90"]
                    .iter()
                    .any(|end| has_extension(&path, end))
                {
                    programs.push(Self::read(path)?);
                }
            }
        }
        programs.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(programs)
    }

    /// The program with this main file. A relative path starts at the repository's root.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = checkout().join(path);
        let text =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let (comment, prefix) = if has_extension(&path, "f90") {
            ("!", "fortran_")
        } else {
            ("//", "")
        };
        let values = |key| {
            let header = text.lines().map_while(|line| line.strip_prefix(comment));
            header.filter_map(move |line| line.trim_start().strip_prefix(key))
        };
        let words = |key| values(key).flat_map(str::split_whitespace);
        let others = words("with:").map(|other| path.with_file_name(other));
        let sources = others.chain([path.clone()]).collect();
        let name = path.file_stem().context("a program must be a file")?;
        let variable = |word: &str| {
            let (name, value) = word.split_once('=').context("expected NAME=VALUE")?;
            Ok((name.to_owned(), value.to_owned()))
        };
        Ok(Self {
            variables: words("simulator:").map(variable).collect::<Result<_>>()?,
            name: format!("{prefix}{}", name.display()),
            lockstep_message: values("lockstep:")
                .next()
                .map(|text| text.trim().to_owned()),
            sources,
            flags: words("flags:").map(str::to_owned).collect(),
        })
    }

    pub(crate) fn is_cpp(&self) -> bool {
        self.sources
            .iter()
            .any(|source| has_extension(source, "cpp"))
    }

    /// Whether flang builds it.
    pub fn is_fortran(&self) -> bool {
        self.sources
            .iter()
            .any(|source| has_extension(source, "f90"))
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension() == Some(extension.as_ref())
}
