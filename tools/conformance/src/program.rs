//! Finds the test programs, and reads what their first comment asks for.

use crate::checkout;
use anyhow::{Context, Result};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// The optimisation levels at which each program must be right.
pub const LEVELS: [&str; 3] = ["-O0", "-O2", "-O3"];

/// An OpenMP program.
#[derive(Clone)]
pub struct Program {
    /// The name of its main file, without the extension.
    pub name: String,
    /// That file, and those that its `// with:` lines name.
    pub sources: Vec<PathBuf>,
    /// The words of its `// flags:` lines, for clang.
    pub flags: Vec<String>,
    /// The `NAME=VALUE` words of its `// simulator:` lines, for the simulator's environment.
    pub variables: Vec<(String, String)>,
}

impl Program {
    /// All test programs, by name. Each prints `ok` and exits with 0 if all is well.
    pub fn all() -> Result<Vec<Self>> {
        let mut programs = Vec::new();
        for folder in ["tests/openmp", "tests/openmp/cases"] {
            for entry in fs::read_dir(checkout().join(folder))? {
                let path = entry?.path();
                if has_extension(&path, "c") || has_extension(&path, "cpp") {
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
        let words = |key| {
            let header = text.lines().map_while(|line| line.strip_prefix("//"));
            let values = header.filter_map(move |line| line.trim_start().strip_prefix(key));
            values.flat_map(str::split_whitespace)
        };
        let mut sources = vec![path.clone()];
        sources.extend(words("with:").map(|other| path.with_file_name(other)));
        let name = path.file_stem().context("a program must be a file")?;
        let variable = |word: &str| {
            let (name, value) = word.split_once('=').context("expected NAME=VALUE")?;
            Ok((name.to_owned(), value.to_owned()))
        };
        Ok(Self {
            variables: words("simulator:").map(variable).collect::<Result<_>>()?,
            name: name.to_string_lossy().into_owned(),
            sources,
            flags: words("flags:").map(str::to_owned).collect(),
        })
    }

    pub(crate) fn is_cpp(&self) -> bool {
        has_extension(&self.sources[0], "cpp")
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension() == Some(extension.as_ref())
}
