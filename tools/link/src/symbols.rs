//! Linkage and attributes.

use anyhow::{Result, ensure};
use gridrt_gpu::Vendor;
use gridrt_llvm::sys::{LLVMLinkage::*, LLVMVisibility::*, core::LLVMIsAFunction};
use gridrt_llvm::{Module, Value};

/// What NVIDIA's driver defines for every module.
const NVIDIA_DRIVER_SYMBOLS: [&str; 4] = ["__assertfail", "free", "malloc", "vprintf"];

/// AMD's barrier for a whole team at one instruction, with its fences.
pub const ALIGNED_BARRIER: &str = "gridrt_aligned_barrier";

fn is_llvms(symbol: Value<'_>) -> bool {
    symbol.name().starts_with("llvm.")
}

pub fn is_exported(symbol: Value<'_>) -> bool {
    !symbol.is_declaration() && symbol.linkage() == LLVMExternalLinkage
}

pub fn make_internal(symbol: Value<'_>) {
    symbol.set_linkage(LLVMInternalLinkage, LLVMDefaultVisibility);
}

/// rustc ignores `inline(never)` on AMD, and on exports. So gridrt marks such functions as weak.
pub fn keep_out_of_line(module: &Module<'_>) {
    for function in module.functions() {
        if function.name() == ALIGNED_BARRIER {
            make_internal(function);
            function.add_attribute("llvm.assume", "ompx_aligned_barrier");
        } else if function.linkage() == LLVMWeakAnyLinkage && function.name().contains("gridrt") {
            function.set_linkage(LLVMExternalLinkage, LLVMDefaultVisibility);
            function.add_flag("noinline");
        }
    }
}

/// Leaves only `no_mangle` and `export_name` symbols exported.
pub fn hide_rust_symbols(module: &Module<'_>) {
    for symbol in module.functions().into_iter().chain(module.globals()) {
        let name = symbol.name();
        let mangled = name.starts_with("_ZN") || name.starts_with("_R");
        // A function that replaces one of `compiler_builtins`, such as `memcmp`, has become hidden.
        let is_visible = symbol.is(LLVMIsAFunction) || symbol.visibility() == LLVMDefaultVisibility;
        let stays = is_exported(symbol) && is_visible && !mangled;
        if !(stays || symbol.is_declaration() || is_llvms(symbol)) {
            make_internal(symbol);
        }
    }
}

/// Frees the functions from one GPU, and keeps LLVM from splitting the lanes that reach a call.
///
/// rustc marks nothing `convergent`, and its flag for that misses indirect calls. LLVM takes the
/// attribute off again where it sees that no collective is reached.
pub fn make_portable(module: &Module<'_>) {
    for function in module.functions().into_iter().filter(|f| !is_llvms(*f)) {
        function.remove_attribute("target-cpu");
        function.remove_attribute("target-features");
        function.add_flag("convergent");
        for call in function.instructions() {
            if call
                .callee()
                .is_some_and(|callee| !callee.is(LLVMIsAFunction))
            {
                call.add_flag("convergent");
            }
        }
    }
}

/// Optimises the code that formats panics and prints for size.
///
/// Unrolled and inlined, that of floats alone takes NVIDIA's driver seconds to compile.
pub fn shrink_formatting(module: &Module<'_>) {
    /// Parts of mangled paths.
    const MODULES: [&str; 6] = [
        "4core3fmt",
        "7flt2dec",
        "6bignum",
        "9panicking",
        "17rust_begin_unwind",
        "6gridrt5entry",
    ];
    for function in module.functions() {
        let name = function.name();
        if MODULES.iter().any(|module| name.contains(module)) {
            function.add_flag("minsize");
            function.add_flag("optsize");
        }
    }
}

/// Fails on a symbol that nothing will define when the code is loaded.
pub fn check_defined(module: &Module<'_>, vendor: Vendor) -> Result<()> {
    let from_driver =
        |name: &str| vendor == Vendor::Nvidia && NVIDIA_DRIVER_SYMBOLS.contains(&name);
    let missing: Vec<_> = (module.functions().into_iter().chain(module.globals()))
        .filter(|symbol| {
            symbol.is_declaration() && !is_llvms(*symbol) && !symbol.users().is_empty()
        })
        .map(Value::name)
        .filter(|name| name.as_bytes() != crate::markers::DYNAMIC_SHARED.to_bytes())
        .filter(|name| !from_driver(name))
        .collect();
    ensure!(
        missing.is_empty(),
        "GPU code uses symbols that nothing defines: {}",
        missing.join(", ")
    );
    Ok(())
}
