//! How each peer builds a benchmark.

use super::installed;
use crate::{
    gcc,
    openmp::{self, Compiler},
    pack::Member,
};
use anyhow::Result;
use gridrt_gpu::Gpu;
use gridrt_launch::layout;
use std::{
    env,
    ffi::{OsStr, OsString},
    path::Path,
    process::Command,
};

const FLAGS: [&str; 2] = ["-O3", "-DPEER"];

pub struct Peers {
    gpu: Gpu,
    gcc: OsString,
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

    /// The command with which `peer` builds `source`, if it takes that language.
    pub fn command(&self, peer: &str, source: &Path, output: &Path) -> Result<Option<Command>> {
        let llvm = |compiler: &Compiler| {
            let mut command = compiler.command(&[source.into()], &FLAGS.map(Into::into), output)?;
            // flang's own compile step looks for CUDA's tools nowhere else.
            let inherited = env::var_os("PATH").unwrap_or_default();
            let tools = openmp::cuda_tools()?.map(|cuda| cuda.join("bin"));
            let path = env::join_paths(tools.into_iter().chain(env::split_paths(&inherited)))?;
            command.env("PATH", path);
            Ok(Some(command))
        };
        let mut command;
        match peer {
            "llvm" => return llvm(&self.llvm),
            "llvm-lto" => return llvm(&self.llvm_with_lto),
            "gcc" if source.extension() == Some("c".as_ref()) => {
                command = Command::new(&self.gcc);
                command.args(gcc::OFFLOAD_FLAGS);
                command.arg("-foffload-options=nvptx-none=-latomic");
            }
            "cuda" => {
                command = Command::new(installed("cuda")?.join("bin/nvcc"));
                command.arg(format!("-arch={}", self.gpu));
            }
            _ => return Ok(None),
        }
        command.args(FLAGS).arg(source).arg("-o").arg(output);
        Ok(Some(command))
    }

    /// The library that GCC's programs open at run time.
    pub fn gcc_plugin(&self) -> Result<Member> {
        let name = "libgomp-plugin-nvptx.so.1";
        let path = gcc::answer(&self.gcc, &format!("-print-file-name={name}"))?;
        Ok(Member::new(Path::new(layout::LIBRARIES).join(name), path))
    }
}
