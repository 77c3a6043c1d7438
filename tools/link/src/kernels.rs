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
        inline_body(function);
        kernels.push(kernel);
        // SAFETY: nothing refers to a description.
        unsafe { LLVMDeleteGlobal(global.raw()) };
    }
    kernels.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(kernels)
}

/// What a function calls, apart from intrinsics and the driver's functions.
fn callees(function: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    (function.instructions().into_iter())
        .filter_map(Value::callee)
        .filter(|callee| !(callee.is(LLVMIsAFunction) && callee.is_declaration()))
}

/// Has the user's function inlined into its entry point, however large it is. An attribute would
/// have rustc do that, which forgets that references do not alias.
fn inline_body(entry: Value<'_>) {
    for callee in callees(entry).filter(|callee| callee.is(LLVMIsAFunction)) {
        if callee.users().len() == 1 && !callee.has_flag("noinline") && !callee.has_flag("cold") {
            callee.add_flag("alwaysinline");
        }
    }
}

pub fn is_entry(function: Value<'_>, kernels: &[Kernel]) -> bool {
    kernels
        .iter()
        .any(|kernel| kernel.symbol == function.name())
}

/// Keeps the functions of an optimised AMD module to the registers of its largest team.
///
/// A kernel that calls through a pointer, as a panic does, is given the most vector registers of any
/// function and the most accumulators of any. With too many for its team it could not start.
pub fn fit_functions_to_every_team(module: &Module<'_>, kernels: &[Kernel]) {
    let sizes = kernels.iter().map(|kernel| kernel.max_team_size);
    let largest = sizes.max().unwrap_or(1);
    for function in module
        .functions()
        .into_iter()
        .filter(|f| !f.is_declaration())
    {
        function.add_attribute("amdgpu-agpr-alloc", "0");
        if !is_entry(function, kernels) {
            limit_amd_team(function, largest);
            function.remove_attribute("amdgpu-waves-per-eu");
        }
    }
}

fn limit_amd_team(function: Value<'_>, threads: u32) {
    function.add_attribute("amdgpu-flat-work-group-size", &format!("1,{threads}"));
}

/// Whether optimised kernels still call functions of the module, and all of those are cold.
pub fn calls_are_cold(module: &Module<'_>, kernels: &[Kernel]) -> bool {
    let entries = module
        .functions()
        .into_iter()
        .filter(|f| is_entry(*f, kernels));
    let callees: Vec<_> = entries.flat_map(callees).collect();
    let is_cold = |callee: &Value<'_>| callee.is(LLVMIsAFunction) && callee.has_flag("cold");
    !callees.is_empty() && callees.iter().all(is_cold)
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
            limit_amd_team(function, max_team_size);
            function.add_attribute("uniform-work-group-size", "true");
            // After an indirect call LLVM would ask HIP for both, which only ROCm's device library
            // uses. Without PCIe atomics, HIP refuses a kernel that asks for the first.
            function.add_attribute("amdgpu-no-hostcall-ptr", "");
            function.add_attribute("amdgpu-no-heap-ptr", "");
            LLVMCallConv::LLVMAMDGPUKERNELCallConv
        }
    };
    // SAFETY: it is a function, and only the host calls it.
    unsafe { LLVMSetFunctionCallConv(function.raw(), convention as u32) };
}
