//! The runtime in the two forms that clang and flang link.

use crate::{failures, markers::SHARED_SPACE, non_null, symbols, vendor_of};
use anyhow::Result;
use gridrt_gpu::Vendor;
use gridrt_llvm::sys::{LLVMLinkage::*, LLVMVisibility::*, core::*};
use gridrt_llvm::{Context, Module, Target, Value};
use std::ffi::CStr;

const USES_PREFIX: &str = "gridrt_uses_";
/// Starts the names of functions that stay out of line, and that only the archive defines.
const OUT_OF_LINE: &str = "__gridrt_";
/// OpenMPOpt adds calls of these, or changes what they are passed.
const REWRITTEN: [&str; 9] = [
    "__kmpc_barrier_simple_generic",
    "__kmpc_barrier_simple_spmd",
    "__kmpc_get_hardware_num_threads_in_block",
    "__kmpc_get_hardware_thread_id_in_block",
    "__kmpc_get_warp_size",
    "__kmpc_kernel_end_parallel",
    "__kmpc_kernel_parallel",
    "__kmpc_parallel_60",
    "__kmpc_target_init",
];
const CANCELLATION: &str = "gridrt_enable_cancellation";

/// The runtime for one vendor.
pub struct Library {
    /// What a compiler without LTO copies into each translation unit.
    pub bitcode: Vec<u8>,
    /// `libompdevice.a`, for the device link.
    pub archive: Vec<u8>,
    /// The bitcode that turns cancellation on, for a link to name. `--undefined` could not fetch it
    /// from the archive, since clang passes that option on to `nvlink`, which refuses it.
    pub cancellation: Vec<u8>,
}

/// Prepares the portable module of the runtime for other compilers.
pub fn library(portable: &[u8], keeps_lines: bool) -> Result<Library> {
    let context = Context::default();
    let mut module = context.parse(portable)?;
    let vendor = vendor_of(&module)?;
    if !keeps_lines {
        module.strip_debug_info();
    }
    // Internal state would be split up or folded, and differently in the two forms.
    for variable in state(&module) {
        variable.set_linkage(LLVMWeakODRLinkage, LLVMHiddenVisibility);
    }
    for variable in module
        .globals()
        .into_iter()
        .filter(|g| symbols::is_exported(*g))
    {
        // The host writes the mutable ones. The constants are defaults that a compiler overrides.
        let visibility = if is_constant(variable) {
            LLVMHiddenVisibility
        } else {
            LLVMProtectedVisibility
        };
        variable.set_linkage(LLVMWeakAnyLinkage, visibility);
    }
    // rustc drops `inline(never)`. The barrier stays a call until OpenMPOpt has seen it.
    for function in module.functions() {
        if ["vprintf", symbols::ALIGNED_BARRIER].contains(&&*function.name()) {
            function.add_flag("noinline");
        }
    }
    module.run_passes("lto-pre-link<O3>", Some(&Target::portable(vendor)?))?;
    for function in module.functions() {
        if function.name() == symbols::ALIGNED_BARRIER {
            function.remove_flag("noinline");
        }
    }
    if vendor == Vendor::Amd {
        failures::keep_in_place(&mut module)?;
    }
    non_null::forget(&module);
    symbols::check_defined(&module, vendor)?;
    for function in module
        .functions()
        .into_iter()
        .filter(|f| symbols::is_exported(*f))
    {
        // A visible function can clash with the attributes that OpenMPOpt stamps on it.
        // What is not OpenMP's own gives way to a program's definition.
        let is_own = ["__kmpc_", "omp", OUT_OF_LINE]
            .iter()
            .any(|prefix| function.name().starts_with(prefix));
        function.set_linkage(
            if is_own {
                LLVMExternalLinkage
            } else {
                LLVMWeakAnyLinkage
            },
            LLVMHiddenVisibility,
        );
        if !function.has_flag("noinline") {
            function.add_flag("alwaysinline");
        }
    }
    module.verify()?;

    let archive = archive(&module)?;
    let cancellation = member(&module, Some(CANCELLATION))?.bitcode();
    // Each translation unit gets a private copy of this module, but there must be one state.
    let mut shared = state(&module);
    shared.retain(|&variable| is_shared(variable));
    keep(&module, &shared);
    // A private copy of what the host writes would be folded to its initial value.
    leave_variables_to_archive(&module);
    defer_to_link(&module);
    module.verify()?;
    Ok(Library {
        bitcode: module.bitcode(),
        archive,
        cancellation,
    })
}

/// Packs the runtime. For each constant named `gridrt_uses_TEXT`, the functions with that text in
/// their names get a member of their own, in which the constant is 1. So the rest knows at link
/// time whether one of them is called.
///
/// clang's NVIDIA link takes any member that has a strong definition of a weak symbol. So the 1 is
/// as weak as the 0, and wins by coming before the members that read it.
fn archive(runtime: &Module<'_>) -> Result<Vec<u8>> {
    let texts = watched(runtime);
    let mut members = (texts.iter().filter(|text| *text != CANCELLATION))
        .map(|text| member(runtime, Some(text)))
        .collect::<Result<Vec<_>>>()?;
    members.sort_by_key(|member| watched(member).len());
    let rest = member(runtime, None)?;
    // The link propagates constants before OpenMPOpt runs. It spares functions whose address is taken.
    let mut rewritten = rest.functions();
    rewritten.retain(|function| REWRITTEN.contains(&&*function.name()));
    list(&rest, c"__gridrt_rewritten", &rewritten)
        .set_linkage(LLVMWeakAnyLinkage, LLVMHiddenVisibility);
    members.push(rest);
    let mut archive = ar::Builder::new(Vec::new());
    for (index, member) in members.iter().enumerate() {
        let (name, bitcode) = (format!("gridrt{index}.bc"), member.bitcode());
        let mut header = ar::Header::new(name.into_bytes(), bitcode.len() as u64);
        header.set_mode(0o644);
        archive.append(&header, bitcode.as_slice())?;
    }
    Ok(archive.into_inner()?)
}

fn watched_by(flag: Value<'_>) -> Option<String> {
    Some(flag.name().strip_prefix(USES_PREFIX)?.to_owned())
}

fn watched(runtime: &Module<'_>) -> Vec<String> {
    let globals = runtime.globals().into_iter();
    globals.filter_map(watched_by).collect()
}

/// AMD's `vprintf` is large, and the simulator replaces it by name.
fn is_out_of_line(function: Value<'_>) -> bool {
    let name = function.name();
    !function.is_declaration() && (name.starts_with(OUT_OF_LINE) || name == "vprintf")
}

/// The module that defines the functions of one watched text, or else all that are not watched.
fn member<'c>(runtime: &Module<'c>, own: Option<&str>) -> Result<Module<'c>> {
    let (mut member, watched) = (runtime.clone(), watched(runtime));
    for function in (member.functions().into_iter()).filter(|f| !f.is_declaration()) {
        let name = function.name();
        let home = watched.iter().find(|text| name.contains(*text));
        if home.map(String::as_str) == own {
            continue;
        }
        if own.is_some() && is_out_of_line(function) {
            declare_only(&member, function);
        } else {
            symbols::make_internal(function);
        }
    }
    for flag in (member.globals().into_iter()).filter(|&g| own.is_some() && watched_by(g).is_some())
    {
        if watched_by(flag).as_deref() == Some(CANCELLATION) && own != Some(CANCELLATION) {
            // Translation units refer to this flag, and would bring in a member that defines it.
            leave_to_archive(flag);
            continue;
        }
        if watched_by(flag).as_deref() != own {
            // A reference would bring in the member that raises it.
            flag.set_linkage(LLVMLinkOnceAnyLinkage, LLVMHiddenVisibility);
            continue;
        }
        // This one is a file of its own, which may come anywhere in the link.
        if own == Some(CANCELLATION) {
            flag.set_linkage(LLVMExternalLinkage, LLVMHiddenVisibility);
        }
        raise(&member, flag);
    }
    if own.is_some() {
        // Or a translation unit that wants one of these would bring this member in.
        leave_variables_to_archive(&member);
    }
    member.run_passes("globaldce", None)?;
    member.verify()?;
    Ok(member)
}

/// A translation unit cannot know what the others call. So it assumes every call, and leaves the
/// work to the archive's out-of-line functions, which do know.
fn defer_to_link(module: &Module<'_>) {
    for function in module.functions() {
        if is_out_of_line(function) {
            declare_only(module, function);
        }
    }
    for flag in module.globals() {
        match watched_by(flag).as_deref() {
            Some(CANCELLATION) => leave_to_archive(flag),
            Some(text) => {
                raise(module, flag);
                // clang's NVIDIA link takes a local symbol for a definition of its name.
                flag.set_name(&format!("gridrt_assumes_{text}"));
            }
            None => {}
        }
    }
}

fn raise(module: &Module<'_>, flag: Value<'_>) {
    let (context, one) = (module.context().raw(), 1u32.to_le_bytes());
    // SAFETY: rustc gives a `u32` the type of four bytes, and LLVM copies them.
    unsafe {
        let bytes = LLVMConstStringInContext2(context, one.as_ptr().cast(), one.len(), 1);
        LLVMSetInitializer(flag.raw(), bytes);
    }
}

/// Replaces a function with a declaration of it.
fn declare_only(module: &Module<'_>, function: Value<'_>) {
    let name = function.name();
    // SAFETY: it is a function of the module, and is not used after it is deleted.
    let declaration = unsafe {
        let ty = LLVMGlobalGetValueType(function.raw());
        let declaration = LLVMAddFunction(module.raw(), c"".as_ptr(), ty);
        LLVMReplaceAllUsesWith(function.raw(), declaration);
        LLVMDeleteFunction(function.raw());
        Value::from_raw(declaration)
    };
    declaration.set_name(&name);
    declaration.set_linkage(LLVMExternalLinkage, LLVMHiddenVisibility);
    declaration.add_flag("convergent");
    declaration.add_flag("nounwind");
}

/// The runtime's own mutable variables.
fn state<'m>(module: &'m Module<'_>) -> Vec<Value<'m>> {
    let is_own =
        |global: Value<'_>| matches!(global.linkage(), LLVMInternalLinkage | LLVMWeakODRLinkage);
    module
        .globals()
        .into_iter()
        .filter(|&global| is_own(global) && !is_constant(global))
        .collect()
}

fn is_constant(global: Value<'_>) -> bool {
    // SAFETY: it is a global variable.
    unsafe { LLVMIsGlobalConstant(global.raw()) != 0 }
}

fn is_shared(global: Value<'_>) -> bool {
    // SAFETY: a global's type is a pointer.
    unsafe { LLVMGetPointerAddressSpace(LLVMTypeOf(global.raw())) == SHARED_SPACE }
}

/// Does [`leave_to_archive`] for the state in global memory, and for what the host writes.
fn leave_variables_to_archive(module: &Module<'_>) {
    let own = state(module).into_iter().filter(|v| !is_shared(*v));
    let from_host = (module.globals().into_iter())
        .filter(|&variable| variable.linkage() == LLVMWeakAnyLinkage && !is_constant(variable));
    own.chain(from_host).for_each(leave_to_archive);
}

/// Makes a variable a declaration, so that only programs which use it carry it.
fn leave_to_archive(variable: Value<'_>) {
    // SAFETY: it is a global variable, and a null initialiser removes its definition.
    unsafe { LLVMSetInitializer(variable.raw(), std::ptr::null_mut()) };
    variable.set_linkage(LLVMExternalLinkage, LLVMHiddenVisibility);
}

/// Lists variables in `llvm.used`, so that translation units share them and get no private copy.
fn keep(module: &Module<'_>, variables: &[Value<'_>]) {
    let list = list(module, c"llvm.used", variables);
    list.set_linkage(LLVMAppendingLinkage, LLVMDefaultVisibility);
    // SAFETY: it is a global variable, and this is the section that LLVM asks for.
    unsafe { LLVMSetSection(list.raw(), c"llvm.metadata".as_ptr()) };
}

/// Adds an array of the symbols' addresses.
fn list<'m>(module: &'m Module<'_>, name: &CStr, symbols: &[Value<'_>]) -> Value<'m> {
    // SAFETY: the module is live, and has the symbols.
    unsafe {
        let pointer = LLVMPointerTypeInContext(module.context().raw(), 0);
        let mut entries: Vec<_> = symbols
            .iter()
            .map(|v| LLVMConstPointerCast(v.raw(), pointer))
            .collect();
        let entries = LLVMConstArray2(pointer, entries.as_mut_ptr(), entries.len() as u64);
        let list = LLVMAddGlobal(module.raw(), LLVMTypeOf(entries), name.as_ptr());
        LLVMSetInitializer(list, entries);
        Value::from_raw(list)
    }
}
