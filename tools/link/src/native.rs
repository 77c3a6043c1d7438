//! Compiles a portable module for one GPU.

use crate::{failures, kernels, symbols, vendor_of};
use anyhow::{Context as _, Result, ensure};
use gridrt_gpu::{Gpu, Vendor};
use gridrt_image::{Image, Kernel};
use gridrt_llvm::{Context, Module, Target};
use std::{fs, process::Command};

/// Optimises and compiles the kernels of a portable module.
pub fn specialise(portable: &[u8], gpu: Gpu) -> Result<Image> {
    let context = Context::default();
    let target = Target::new(gpu)?;
    let (mut module, kernels) = optimise(&context, portable, gpu, &target)?;
    let calls_are_cold = kernels::calls_are_cold(&module, &kernels);
    let program = gridrt_decode::decode(module.clone(), gpu)?;
    // Line tables would make NVIDIA's driver compile the PTX without optimisation.
    module.strip_debug_info();
    let code = target.emit(module)?;
    let native = match gpu.vendor() {
        Vendor::Nvidia => code,
        Vendor::Amd => code_object(&code)?,
    };
    Ok(Image {
        gpu,
        native,
        calls_are_cold,
        program,
        kernels,
    })
}

/// The IR that [`specialise`] compiles, as text.
pub fn optimised_ir(portable: &[u8], gpu: Gpu) -> Result<String> {
    let context = Context::default();
    let (mut module, _) = optimise(&context, portable, gpu, &Target::new(gpu)?)?;
    module.strip_debug_info();
    Ok(module.to_string())
}

fn optimise<'c>(
    context: &'c Context,
    portable: &[u8],
    gpu: Gpu,
    target: &Target,
) -> Result<(Module<'c>, Vec<Kernel>)> {
    let mut module = context.parse(portable)?;
    let vendor = vendor_of(&module)?;
    ensure!(
        vendor == gpu.vendor(),
        "code built for {} cannot run on {gpu}",
        vendor.triple()
    );
    let kernels = kernels::declare(&module, vendor)?;
    // The host calls only kernels. Other exports were for the link.
    for function in module.functions() {
        if symbols::is_exported(function) && !kernels::is_entry(function, &kernels) {
            symbols::make_internal(function);
        }
    }
    symbols::shrink_formatting(&module);
    module.run_passes("default<O3>", Some(target))?;
    if vendor == Vendor::Amd {
        failures::keep_in_place(&mut module)?;
        kernels::fit_functions_to_every_team(&module, &kernels);
    }
    symbols::check_defined(&module, vendor)?;
    Ok((module, kernels))
}

/// Links an AMD object into what the driver loads.
fn code_object(object: &[u8]) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let (input, output) = (
        folder.path().join("kernels.o"),
        folder.path().join("kernels.co"),
    );
    fs::write(&input, object)?;
    let lld = gridrt_llvm::lld();
    let run = Command::new(&lld)
        .args(["-flavor", "gnu", "-shared", "--no-undefined", "-o"])
        .args([&output, &input])
        .output();
    let run = run.with_context(|| format!("cannot run {}", lld.display()))?;
    ensure!(
        run.status.success(),
        "rust-lld failed: {}",
        String::from_utf8_lossy(&run.stderr)
    );
    Ok(fs::read(output)?)
}
