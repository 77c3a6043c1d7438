//! Turns the functions that the attributes describe into entry points.

use anyhow::{Context as _, Result};
use gridrt_gpu::Vendor;
use gridrt_image::Kernel;
use gridrt_llvm::sys::{LLVMCallConv, core::*};
use gridrt_llvm::{Module, Value};

const DESCRIPTION_SECTION: &str = ".gridrt.kernel";

/// Declares the module's kernels as such, and lists them by path.
pub fn declare(module: &Module<'_>, vendor: Vendor) -> Result<Vec<Kernel>> {
    let functions = module.functions();
    let mut kernels = Vec::new();
    for global in module
        .globals()
        .into_iter()
        .filter(|g| g.section() == DESCRIPTION_SECTION)
    {
        let json = global
            .as_bytes()
            .context("a kernel's description is not text")?;
        let mut kernel: Kernel = serde_json::from_slice(&json)
            .context("a kernel's description is from another version of gridrt")?;
        let function = functions.iter().find(|f| f.name() == kernel.path);
        let function =
            *function.with_context(|| format!("kernel `{}` has no code", kernel.path))?;
        function.set_name(&identifier(&kernel.path));
        kernel.symbol = function.name();
        make_entry(function, vendor, kernel.max_team_size);
        kernels.push(kernel);
        // SAFETY: nothing refers to a description.
        unsafe { LLVMDeleteGlobal(global.raw()) };
    }
    kernels.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(kernels)
}

/// A name that PTX allows, and that no other text maps to.
pub fn identifier(text: &str) -> String {
    let escape = |c: char| match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => c.to_string(),
        ':' => "$".to_owned(),
        _ => format!("$x{:x}$", u32::from(c)),
    };
    text.chars().map(escape).collect()
}

fn make_entry(function: Value<'_>, vendor: Vendor, max_team_size: u32) {
    let convention = match vendor {
        Vendor::Nvidia => {
            function.add_attribute("nvvm.maxntid", &max_team_size.to_string());
            LLVMCallConv::LLVMPTXKernelCallConv
        }
        Vendor::Amd => {
            function.add_attribute("amdgpu-flat-work-group-size", &format!("1,{max_team_size}"));
            function.add_attribute("uniform-work-group-size", "true");
            LLVMCallConv::LLVMAMDGPUKERNELCallConv
        }
    };
    // SAFETY: it is a function, and only the host calls it.
    unsafe { LLVMSetFunctionCallConv(function.raw(), convention as u32) };
}
