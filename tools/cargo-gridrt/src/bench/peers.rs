//! The peers' compilers.

use crate::{
    files, gcc,
    openmp::{self, Compiler},
};
use anyhow::Result;
use gridrt_gpu::Gpu;
use std::{
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Command,
};

pub struct Peers {
    pub gpu: Gpu,
    pub gcc: OsString,
    llvm: Compiler,
    llvm_with_lto: Compiler,
}

impl Peers {
    pub fn open(gpu: Gpu, gcc: &OsStr, scratch: &Path) -> Result<Self> {
        let bitcode = installed("llvm")?.join("libomptarget-nvptx.bc");
        let llvm = |name, has_lto| Compiler::with_other(gpu, &bitcode, has_lto, scratch.join(name));
        Ok(Self {
            gpu,
            gcc: gcc.to_owned(),
            llvm: llvm("llvm", false)?,
            llvm_with_lto: llvm("llvm-lto", true)?,
        })
    }

    pub fn llvm(&self, has_lto: bool, source: &Path, output: &Path) -> Result<Command> {
        let compiler = if has_lto {
            &self.llvm_with_lto
        } else {
            &self.llvm
        };
        let flags = ["-O3", "-DPEER"].map(Into::into);
        let mut command = compiler.command(&[source.into()], &flags, output)?;
        // flang's own compile step looks for CUDA's tools nowhere else.
        let inherited = env::var_os("PATH").unwrap_or_default();
        let tools = openmp::cuda_tools()?.map(|cuda| cuda.join("bin"));
        let path = env::join_paths(tools.into_iter().chain(env::split_paths(&inherited)))?;
        command.env("PATH", path);
        Ok(command)
    }

    pub fn gcc(&self, level: &str, source: &Path, output: &Path) -> Command {
        let mut command = Command::new(&self.gcc);
        command.args(gcc::OFFLOAD_FLAGS);
        command.args([level, "-foffload-options=nvptx-none=-latomic"]);
        command.arg(source).arg("-o").arg(output);
        command
    }

    pub fn nvcc(&self, source: &Path, output: &Path) -> Result<Command> {
        let mut command = cuda_tool("nvcc", self.gpu)?;
        command.arg("-O3").arg(source).arg("-o").arg(output);
        Ok(command)
    }

    /// The path of one of GCC's host libraries.
    pub fn gcc_library(&self, name: &str) -> Result<PathBuf> {
        gcc::answer(&self.gcc, &format!("-print-file-name={name}"))
    }
}

/// A program of the CUDA toolkit, set to compile for `gpu`.
pub fn cuda_tool(name: &str, gpu: Gpu) -> Result<Command> {
    let mut command = Command::new(installed("cuda")?.join("bin").join(name));
    command.arg(format!("-arch={gpu}"));
    Ok(command)
}

/// Where `scripts/setup --peers` installs.
fn installed(peer: &str) -> Result<PathBuf> {
    Ok(files::cache()?.join("peers").join(peer))
}
