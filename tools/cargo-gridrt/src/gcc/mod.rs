//! `cargo gridrt gcc`: gridrt's barriers in GCC's device library.

mod archive;
mod compiler;
mod layout;
mod ptx;

pub use compiler::{OFFLOAD_FLAGS, answer};

use crate::{files, project::Project};
use anyhow::{Context, Result};
use archive::Archive;
use compiler::Gcc;
use gridrt_gpu::Vendor;
use std::{
    ffi::OsString,
    fs,
    path::{self, Path, PathBuf},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a copy of GCC's NVIDIA device library that has gridrt's barriers, and print the
    /// option that links it
    Build {
        /// The folder to write to
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// The compiler, of version 12 to 16
        #[arg(long, value_name = "PROGRAM", default_value = "gcc")]
        gcc: OsString,
    },
}

impl Command {
    pub fn run(self) -> Result<()> {
        let Self::Build { out, gcc } = self;
        println!("{}", build(gcc, &path::absolute(out)?)?);
        Ok(())
    }
}

/// Writes the library below `folder`, and gives the option.
pub fn build(gcc: OsString, folder: &Path) -> Result<String> {
    let gcc = Gcc::open(gcc)?;
    let option = compiler::option(folder)?;
    let (stock, copy) = (gcc.library()?, gcc.library_below(folder)?);
    let unknown = || format!("gridrt does not recognise {}", stock.display());
    let mut archive = Archive::parse(&files::read(&stock)?).with_context(unknown)?;
    let offsets = layout::read(&archive).with_context(unknown)?;
    let project = Project::of_gridrt("gridrt")?.release();
    let portable = project.library(Vendor::Nvidia, "gcc")?;
    let object = gridrt_link::gcc_object(&files::read(&portable)?, &offsets)?;
    layout::check_interface(&archive, &object).with_context(unknown)?;
    narrow_inlined_fences(&mut archive).with_context(unknown)?;
    archive.replace(layout::BARRIERS, &object)?;
    files::update(&copy, &archive.to_bytes()?)?;
    if let Err(error) = gcc.check_takes(&option) {
        fs::remove_file(copy)?;
        return Err(error);
    }
    Ok(option)
}

/// The barrier that ends a loop has its first half inlined, with three fences at system scope.
/// They need order only the team's own records, since gridrt's second half flushes.
fn narrow_inlined_fences(archive: &mut Archive) -> Result<()> {
    let mut module = archive.text(layout::WORK_SHARES)?.to_owned();
    for name in ["gomp_work_share_end", "gomp_work_share_end_cancel"] {
        let function = ptx::definition(&module, name)?;
        let narrowed = module[function.clone()].replace("membar.sys;", "membar.cta;");
        module.replace_range(function, &narrowed);
    }
    archive.replace(layout::WORK_SHARES, &module)
}
