//! Builds the runtime's libraries, and the configuration that makes clang use them.

use super::clang;
use crate::{files, project::Project};
use anyhow::{Context, Result};
use cargo_metadata::CrateType;
use gridrt_gpu::Vendor;
use std::path::{Path, PathBuf};

/// Writes the libraries of `vendors` and `clang.cfg` to `folder`, and gives the path of that file.
pub fn install(folder: &Path, vendors: &[Vendor]) -> Result<PathBuf> {
    let text = configuration()?;
    let project = Project::of_gridrt("gridrt")?.release();
    for &vendor in vendors {
        let bitcode_name = match vendor {
            Vendor::Nvidia => "libomptarget-nvptx.bc",
            Vendor::Amd => "libomptarget-amdgpu.bc",
        };
        let folder = folder.join(vendor.triple());
        let [bitcode, archive] = build(&project, vendor)?;
        files::update(&folder.join(bitcode_name), &files::read(&bitcode)?)?;
        files::update(&folder.join("libompdevice.a"), &files::read(&archive)?)?;
    }
    let config = folder.join("clang.cfg");
    files::update(&config, text.as_bytes())?;
    Ok(config)
}

/// The paths of an up-to-date bitcode library and archive.
fn build(project: &Project, vendor: Vendor) -> Result<[PathBuf; 2]> {
    let mut command = project.gpu_cargo("rustc", vendor)?;
    command.args([
        "--quiet",
        "--lib",
        "--crate-type=cdylib",
        "--features=openmp",
    ]);
    let outputs = project.outputs(&mut command)?;
    let portable = (outputs.iter())
        .filter(|built| built.target.crate_types.contains(&CrateType::CDyLib))
        .find_map(|built| built.filenames.first())
        .context("cargo built no library")?
        .as_std_path();
    let [bitcode, archive] = ["openmp.bc", "openmp.a"].map(|end| portable.with_extension(end));
    files::derive(&archive, portable, || {
        let library = gridrt_link::library(&files::read(portable)?)?;
        files::write(&bitcode, &library.bitcode)?;
        files::write(&archive, &library.archive)
    })?;
    Ok([bitcode, archive])
}

/// clang replaces `<CFGDIR>` after it has split the words, so the folder may be moved anywhere.
fn configuration() -> Result<String> {
    let mut lines = vec![
        "# Makes clang link gridrt as the OpenMP device runtime.".to_owned(),
        "-foffload-lto".to_owned(),
    ];
    for triple in Vendor::ALL.map(Vendor::triple) {
        lines.push(format!("-Xoffload-linker-{triple} -L<CFGDIR>/{triple}"));
    }
    lines.push("# For NVIDIA with -fno-offload-lto.".to_owned());
    let nvidia = Vendor::Nvidia.triple();
    lines.push(format!("--libomptarget-nvptx-bc-path=<CFGDIR>/{nvidia}"));
    if let Some(cuda) = clang::cuda_tools()? {
        let cuda = cuda.to_str().context("the CUDA tools' path is not UTF-8")?;
        lines.push(quoted(&format!("--cuda-path={cuda}")));
    }
    if !clang::finds_rocm() {
        lines.push(
            "# ROCm's maths library was not found. Remove this line once it is installed.".into(),
        );
        lines.push("-Xarch_amdgcn -nogpulib".to_owned());
    }
    Ok(lines.join("\n") + "\n")
}

fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\""))
}
