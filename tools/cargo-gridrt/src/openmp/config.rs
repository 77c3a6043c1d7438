//! The configuration files that make clang and flang link gridrt.
//!
//! A driver replaces `<CFGDIR>` after it has split the words, so the folder may be moved anywhere.

use super::{driver::Driver, stack, toolkits};
use crate::files;
use anyhow::{Context, Result};
use gridrt_gpu::Vendor;
use std::path::{Path, PathBuf};

/// Scripts that flang runs in place of its own steps, chiefly to link NVIDIA code with LTO.
///
/// flang has no flag for that. Nor can it take the runtime as a bitcode library, as clang does:
/// `-mlink-builtin-bitcode` also reaches the host's compile, whose OpenMP calls it would replace.
const FLANG_STEPS: [(&str, &[u8]); 2] = [
    ("flang-steps/flang", include_bytes!("flang-steps/flang")),
    ("flang-steps/ptxas", include_bytes!("flang-steps/ptxas")),
];
const USE_LTO: &str = "-foffload-lto";
const USE_FLANG_STEPS: &str = "-B<CFGDIR>/flang-steps";

const NO_ROCM: &str =
    "# ROCm's maths library was not found. Remove this line once it is installed.";

/// What every file ends with.
fn device_link() -> String {
    let passes = |for_vendor| {
        format!(
            "--lto-newpm-passes=rewrite-symbols,ipsccp<no-func-spec>,openmp-opt-postlink,\
             always-inline,function(instcombine<no-verify-fixpoint>),always-inline,{for_vendor}\
             globaldce,ipsccp<no-func-spec>,\
             function(sroa,simplifycfg,early-cse<memssa>,instsimplify,simplifycfg),openmp-opt-postlink,\
             function(sroa,simplifycfg,early-cse<memssa>,gvn,simplifycfg),ipsccp<no-func-spec>,lto<O3>"
        )
    };
    let (nvidia, amd) = (passes("function(nvvm-intr-range),"), passes(""));
    format!(
        "\
# The runtime and the regions' bodies are inlined first, so that its state folds away and the
# stack's size is known at every -O level. Code compiled with -O0 stays as it is.
# Without ipsccp before it, OpenMPOpt deletes a kernel's call that only writes through an argument
# which is always the same variable. nvvm-intr-range tells the runtime the kernel's largest team.
# OpenMPOpt's time grows faster than the code, so that is tidied before its second run.
-Xoffload-linker-nvptx64-nvidia-cuda {nvidia}
-Xoffload-linker-amdgcn-amd-amdhsa {amd}
# For the first of those passes.
-Xoffload-linker --plugin-opt=-rewrite-map-file=<CFGDIR>/link-steps/names.yaml
-Xoffload-linker-nvptx64-nvidia-cuda --cuda-path=<CFGDIR>/link-steps
# The AMD back end can lose a thread id that this optimisation has merged from two branches.
-Xoffload-linker-amdgcn-amd-amdhsa --plugin-opt=-enable-pre=false
# Or a call through a pointer sets accumulators aside, and a large team has too many registers to start.
-Xoffload-linker-amdgcn-amd-amdhsa --plugin-opt=-amdgpu-link-time-closed-world
"
    )
}

/// Writes the files to `folder`, and gives their paths.
pub fn install(folder: &Path, cuda: Option<&str>) -> Result<Vec<PathBuf>> {
    let has_rocm = toolkits::finds_rocm();
    install_flang_steps(folder)?;
    let names = include_bytes!("link-steps/names.yaml");
    files::update(&folder.join("link-steps/names.yaml"), names)?;
    for tool in ["link-steps/bin/ptxas", "link-steps/bin/nvlink"] {
        files::update_script(&folder.join(tool), include_bytes!("link-steps/tool"))?;
    }
    files::update(
        &folder.join("link-steps/toolkit"),
        cuda.unwrap_or_default().as_bytes(),
    )?;
    let write = |(name, mut lines): (&str, Vec<String>)| {
        lines.extend(larger_stack());
        let path = folder.join(name);
        files::update(&path, (lines.join("\n") + "\n" + &device_link()).as_bytes())?;
        Ok(path)
    };
    [
        (Driver::Clang.config(Vendor::Nvidia), clang(cuda, has_rocm)),
        (Driver::Flang.config(Vendor::Nvidia), flang_nvidia(cuda)),
        (Driver::Flang.config(Vendor::Amd), flang_amd(has_rocm)),
    ]
    .into_iter()
    .map(write)
    .collect()
}

/// Writes files that link another runtime for NVIDIA, with the compilers' own passes.
pub fn install_other(folder: &Path, bitcode: &Path, has_lto: bool) -> Result<()> {
    let (vendor, cuda, bitcode) = (Vendor::Nvidia, cuda_tools()?, files::read(bitcode)?);
    let mut archive = ar::Builder::new(Vec::new());
    let header = ar::Header::new(b"runtime.bc".into(), bitcode.len() as u64);
    archive.append(&header, &*bitcode)?;
    let libraries = folder.join(vendor.triple());
    files::update(&libraries.join("libompdevice.a"), &archive.into_inner()?)?;
    files::update(&libraries.join("libomptarget-nvptx.bc"), &bitcode)?;
    install_flang_steps(folder)?;

    let link = if has_lto {
        USE_LTO.to_owned()
    } else {
        bitcode_path()
    };
    let mut clang = vec![link, library_path(vendor)];
    clang.extend(
        cuda.iter()
            .map(|cuda| quoted(&format!("--cuda-path={cuda}"))),
    );
    let mut flang = flang_nvidia(cuda.as_deref());
    flang.retain(|line| has_lto || line != USE_FLANG_STEPS);
    for (driver, lines) in [(Driver::Clang, clang), (Driver::Flang, flang)] {
        files::update(
            &folder.join(driver.config(vendor)),
            lines.join("\n").as_bytes(),
        )?;
    }
    Ok(())
}

/// The folder of NVIDIA's tools, as the files name it.
pub fn cuda_tools() -> Result<Option<String>> {
    let text = |path: PathBuf| path.to_str().map(str::to_owned);
    let found = toolkits::cuda_tools()?.map(text);
    (found.map(|path| path.context("the CUDA tools' path is not UTF-8"))).transpose()
}

fn install_flang_steps(folder: &Path) -> Result<()> {
    (FLANG_STEPS.iter())
        .try_for_each(|(name, script)| files::update_script(&folder.join(name), script))
}

fn clang(cuda: Option<&str>, has_rocm: bool) -> Vec<String> {
    let mut lines = vec![
        "# Makes clang link gridrt as the OpenMP device runtime.".to_owned(),
        USE_LTO.to_owned(),
        "# gridrt.h, a gpuintrin.h that takes the place of clang's, and an assert.h for AMD."
            .to_owned(),
        "-isystem <CFGDIR>/include".to_owned(),
        "# A C++ function that ends in `assert(0)` must seem to return too.".to_owned(),
        "-Xarch_amdgcn -fno-strict-return".to_owned(),
    ];
    lines.extend(Vendor::ALL.map(library_path));
    lines.push("# For NVIDIA with -fno-offload-lto.".to_owned());
    lines.push(bitcode_path());
    if let Some(cuda) = cuda {
        lines.push("--ptxas-path=<CFGDIR>/link-steps/bin/ptxas".to_owned());
        lines.push(quoted(&format!("--cuda-path={cuda}")));
    }
    if !has_rocm {
        lines.extend([NO_ROCM, "-Xarch_amdgcn -nogpulib"].map(String::from));
    }
    lines
}

fn flang_nvidia(cuda: Option<&str>) -> Vec<String> {
    let mut lines = vec![
        "# Makes flang link gridrt as the OpenMP device runtime for NVIDIA GPUs, with LTO."
            .to_owned(),
        USE_FLANG_STEPS.to_owned(),
        library_path(Vendor::Nvidia),
    ];
    let triple = Vendor::Nvidia.triple();
    // flang rejects `--cuda-path`, but only the clang that does the device link needs it.
    lines.extend(cuda.map(|cuda| {
        let flag = format!("--device-compiler={triple}=--cuda-path={cuda}");
        format!("-Xlinker {}", quoted(&flag))
    }));
    lines
}

fn flang_amd(has_rocm: bool) -> Vec<String> {
    let mut lines = vec![
        "# Makes flang link gridrt as the OpenMP device runtime for AMD GPUs.".to_owned(),
        USE_FLANG_STEPS.to_owned(),
        library_path(Vendor::Amd),
    ];
    if !has_rocm {
        // `-nogpulib` also drops the runtime.
        lines.extend([NO_ROCM, "-nogpulib -Xoffload-linker -lompdevice"].map(String::from));
    }
    lines
}

fn larger_stack() -> [String; 3] {
    [
        "# Gives programs with tasks a larger stack. A word with `$` goes last, and only to links."
            .to_owned(),
        format!("$-Wl,--wrap={}", stack::WRAPPED),
        format!("$-Xlinker $<CFGDIR>/{}", stack::ARCHIVE),
    ]
}

fn bitcode_path() -> String {
    let triple = Vendor::Nvidia.triple();
    format!("--libomptarget-nvptx-bc-path=<CFGDIR>/{triple}")
}

fn library_path(vendor: Vendor) -> String {
    let triple = vendor.triple();
    format!("-Xoffload-linker-{triple} -L<CFGDIR>/{triple}")
}

fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\""))
}
