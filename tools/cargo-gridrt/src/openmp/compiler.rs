//! Builds OpenMP programs against gridrt.

use super::{config, driver::Driver, runtime, sim_config, toolkits};
use crate::{process, project::Project};
use anyhow::{Result, ensure};
use gridrt_gpu::{Gpu, Vendor};
use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// clang and flang, set up for one GPU.
pub struct Compiler {
    gpu: Gpu,
    runtime: PathBuf,
}

impl Compiler {
    /// Brings the runtime up to date. Every device link needs clang, even flang's.
    pub fn with_runtime(gpu: Gpu) -> Result<Self> {
        Driver::Clang.check_installed()?;
        let runtime = Project::of_gridrt("gridrt")?.scratch().join("openmp");
        runtime::install(&runtime, &[gpu.vendor()])?;
        Ok(Self { gpu, runtime })
    }

    /// Sets `folder` up to link the NVIDIA runtime in `bitcode`, for a comparison.
    pub fn with_other(gpu: Gpu, bitcode: &Path, has_lto: bool, folder: PathBuf) -> Result<Self> {
        config::install_other(&folder, bitcode, has_lto)?;
        Ok(Self {
            gpu,
            runtime: folder,
        })
    }

    /// The same, for programs whose target regions run on the simulator.
    pub fn for_simulator(mut self) -> Result<Self> {
        sim_config::install(&self.runtime)?;
        self.runtime.push(sim_config::FOLDER);
        Ok(self)
    }

    /// The folder of the runtime's headers and libraries.
    pub fn runtime(&self) -> &Path {
        &self.runtime
    }

    /// A command that builds `sources` into the program `output`.
    pub fn command(
        &self,
        sources: &[PathBuf],
        flags: &[OsString],
        output: &Path,
    ) -> Result<Command> {
        let driver = Driver::of(sources)?;
        let mut command = driver.command();
        let config = self.runtime.join(driver.config(self.gpu.vendor()));
        command.arg("--config").arg(config);
        command.args(["-O2", "-fopenmp", &format!("--offload-arch={}", self.gpu)]);
        if driver == Driver::Flang {
            driver.check_installed()?;
            // Module files would otherwise land in the current folder.
            let modules = output.with_added_extension("modules");
            fs::create_dir_all(&modules)?;
            command.arg("-J").arg(modules);
        }
        for source in sources {
            ensure!(source.is_file(), "there is no file {}", source.display());
            // So that no name is taken for a flag.
            command.arg(Path::new(".").join(source));
        }
        command.args(flags).arg("-o").arg(output);
        Ok(command)
    }

    /// Builds a program that runs on hardware.
    pub fn build(&self, sources: &[PathBuf], flags: &[OsString], output: &Path) -> Result<()> {
        let command = || self.command(sources, flags, output);
        ensure!(
            self.gpu.vendor() == Vendor::Amd || toolkits::accepts(command()?, "CUDA"),
            "clang finds no CUDA tools: run scripts/setup, or set GRIDRT_CUDA to a CUDA toolkit"
        );
        process::compile(&mut command()?)
    }
}
