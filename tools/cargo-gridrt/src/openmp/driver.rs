//! Chooses between clang and flang.

use anyhow::{Context, Result, ensure};
use gridrt_gpu::Vendor;
use std::{env, ffi::OsStr, path::PathBuf, process::Command};

/// The program that compiles and links.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Driver {
    Clang,
    /// clang, linking the C++ library.
    ClangCpp,
    Flang,
}

impl Driver {
    /// The driver that the extensions of `sources` call for.
    pub fn of(sources: &[PathBuf]) -> Result<Self> {
        let any = |endings: &[&str]| {
            let mut extensions = sources.iter().filter_map(|source| source.extension());
            extensions.any(|extension| endings.iter().map(OsStr::new).any(|end| end == extension))
        };
        let is_cpp = any(&["cpp", "cc", "cxx", "C"]);
        if !any(&[
            "f", "f90", "f95", "f03", "f08", "F", "F90", "F95", "F03", "F08",
        ]) {
            return Ok(if is_cpp { Self::ClangCpp } else { Self::Clang });
        }
        ensure!(
            !is_cpp && !any(&["c"]),
            "flang cannot compile C or C++: build those files with clang -c, and name the objects"
        );
        Ok(Self::Flang)
    }

    /// Its name, and the variable that overrides its path.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Clang | Self::ClangCpp => ("clang", "GRIDRT_CLANG"),
            Self::Flang => ("flang", "GRIDRT_FLANG"),
        }
    }

    pub fn command(self) -> Command {
        let (name, variable) = self.names();
        let mut command =
            Command::new(env::var_os(variable).unwrap_or(format!("{name}-22").into()));
        command.args((self == Self::ClangCpp).then_some("--driver-mode=g++"));
        command
    }

    pub fn check_installed(self) -> Result<()> {
        let ((name, variable), mut command) = (self.names(), self.command());
        let version = command.arg("--version").output();
        version.map(drop).with_context(|| {
            format!(
                "these OpenMP programs need {name} 22: install it (scripts/setup does), or set \
                 {variable} to its path; cannot run {}",
                command.get_program().display()
            )
        })
    }

    /// The name of its configuration file in the runtime's folder.
    pub fn config(self, vendor: Vendor) -> &'static str {
        match (self, vendor) {
            (Self::Clang | Self::ClangCpp, _) => "clang.cfg",
            (Self::Flang, Vendor::Nvidia) => "flang-nvidia.cfg",
            (Self::Flang, Vendor::Amd) => "flang-amd.cfg",
        }
    }
}
