//! Lowers the calls by which `src/arch/markers.rs` says what Rust cannot.

use anyhow::{Context as _, Result, bail, ensure};
use gridrt_llvm::sys::LLVMAtomicOrdering::{self, *};
use gridrt_llvm::sys::LLVMAtomicRMWBinOp::{self, *};
use gridrt_llvm::sys::{LLVMInlineAsmDialect, LLVMLinkage, core::*, prelude::*};
use gridrt_llvm::{Builder, Module, Value};
use std::ffi::{CStr, CString, c_char};
use std::ptr;

/// The address space of team-shared memory, on both vendors.
pub const SHARED_SPACE: u32 = 3;
/// The symbol that a launch defines.
pub const DYNAMIC_SHARED: &CStr = c"gridrt_dynamic_shared";
const UNNAMED: *const c_char = c"".as_ptr();

pub fn lower(module: &Module<'_>) -> Result<()> {
    for marker in module.functions() {
        let name = marker.name();
        let Some(kind) = name.strip_prefix("gridrt.") else {
            continue;
        };
        for call in marker.users() {
            ensure!(call.is(LLVMIsACallInst), "`{name}` can only be called");
            let builder = Builder::before(module, call);
            Lowering { module, builder }
                .replace(kind, call)
                .with_context(|| format!("cannot lower `{}`", call.to_string().trim()))?;
        }
    }
    Ok(())
}

struct Lowering<'m> {
    module: &'m Module<'m>,
    builder: Builder<'m>,
}

impl Lowering<'_> {
    fn replace(&self, marker: &str, call: Value<'_>) -> Result<()> {
        let mut arguments = call.operands();
        arguments.pop();
        let (kind, suffix) = marker.split_once('.').unwrap_or((marker, ""));
        // SAFETY: the new instructions go before the call, which is live until it is erased.
        // `src/arch` declares each marker with the types that its instruction takes.
        unsafe {
            let ty = LLVMTypeOf(call.raw());
            let result = match (kind, arguments.as_slice()) {
                ("shared", &[name, size, align]) => LLVMConstAddrSpaceCast(
                    self.shared(&text(name)?, integer(size)?, integer(align)?)?,
                    ty,
                ),
                ("dynamic_shared", []) => LLVMConstAddrSpaceCast(self.dynamic_shared(), ty),
                ("overridable", [constant]) => {
                    LLVMBuildLoad2(self.builder.raw(), ty, constant.raw(), UNNAMED)
                }
                ("opaque_regions", []) => self.opaque(),
                ("opaque", []) => {
                    let call = self.opaque();
                    Value::from_raw(call).add_attribute("llvm.assume", "omp_no_parallelism");
                    call
                }
                ("call_inlined", [function, rest @ ..]) => self.call_inlined(*function, rest, ty),
                ("generic", []) => {
                    let address = self.builder.intrinsic(suffix, &[])?;
                    LLVMBuildAddrSpaceCast(self.builder.raw(), address.raw(), ty, UNNAMED)
                }
                (_, &[ref operands @ .., order, scope]) => {
                    self.atomic(kind, operands, ty, ordering(order)?, self.scope(scope)?)?
                }
                _ => bail!("unknown marker"),
            };
            if !call.users().is_empty() {
                LLVMReplaceAllUsesWith(call.raw(), result);
            }
            LLVMInstructionEraseFromParent(call.raw());
        }
        Ok(())
    }

    /// The team-shared variable with this name and layout.
    fn shared(&self, name: &CStr, size: u64, align: u64) -> Result<LLVMValueRef> {
        let name = CString::new(crate::kernels::identifier(&format!(
            "{}_{size}_{align}",
            name.to_string_lossy()
        )))?;
        // SAFETY: the module is live, and LLVM copies the name.
        unsafe {
            let mut global = LLVMGetNamedGlobal(self.module.raw(), name.as_ptr());
            if global.is_null() {
                let ty = self.storage(size, align);
                global =
                    LLVMAddGlobalInAddressSpace(self.module.raw(), ty, name.as_ptr(), SHARED_SPACE);
                LLVMSetInitializer(global, LLVMGetUndef(ty));
                LLVMSetAlignment(global, align as u32);
                LLVMSetLinkage(global, LLVMLinkage::LLVMInternalLinkage);
            }
            Ok(global)
        }
    }

    /// The start of the shared memory whose size the launch gives: an external array of no length.
    fn dynamic_shared(&self) -> LLVMValueRef {
        let name = DYNAMIC_SHARED.as_ptr();
        // SAFETY: the module is live, and LLVM copies the name.
        unsafe {
            let mut global = LLVMGetNamedGlobal(self.module.raw(), name);
            if global.is_null() {
                global = LLVMAddGlobalInAddressSpace(
                    self.module.raw(),
                    self.storage(0, 16),
                    name,
                    SHARED_SPACE,
                );
                LLVMSetAlignment(global, 16);
            }
            global
        }
    }

    /// A scalar where the layout is one's, since LLVM tracks those best, and otherwise bytes.
    fn storage(&self, size: u64, align: u64) -> LLVMTypeRef {
        let context = self.module.context().raw();
        // SAFETY: the context is live.
        unsafe {
            if size == align && size <= 8 {
                LLVMIntTypeInContext(context, 8 * size as u32)
            } else {
                LLVMArrayType2(LLVMInt8TypeInContext(context), size)
            }
        }
    }

    /// Empty assembly, which OpenMPOpt takes for an unknown call that may open regions.
    fn opaque(&self) -> LLVMValueRef {
        let context = self.module.context().raw();
        // SAFETY: the context is live, the builder has a position, and the strings are empty.
        unsafe {
            let ty = LLVMFunctionType(LLVMVoidTypeInContext(context), ptr::null_mut(), 0, 0);
            let (has_effects, dialect) = (1, LLVMInlineAsmDialect::LLVMInlineAsmDialectATT);
            let nothing = LLVMGetInlineAsm(ty, UNNAMED, 0, UNNAMED, 0, has_effects, 0, dialect, 0);
            LLVMBuildCall2(self.builder.raw(), ty, nothing, ptr::null_mut(), 0, UNNAMED)
        }
    }

    /// A call that LLVM inlines as soon as it knows the function.
    fn call_inlined(
        &self,
        function: Value<'_>,
        arguments: &[Value<'_>],
        result: LLVMTypeRef,
    ) -> LLVMValueRef {
        let mut values: Vec<_> = arguments.iter().map(|value| value.raw()).collect();
        // SAFETY: the values are live, the type is made from them, and the builder has a position.
        unsafe {
            let mut types: Vec<_> = values.iter().map(|&value| LLVMTypeOf(value)).collect();
            let count = values.len() as u32;
            let ty = LLVMFunctionType(result, types.as_mut_ptr(), count, 0);
            let call = LLVMBuildCall2(
                self.builder.raw(),
                ty,
                function.raw(),
                values.as_mut_ptr(),
                count,
                UNNAMED,
            );
            Value::from_raw(call).add_flag("alwaysinline");
            Value::from_raw(call).add_flag("convergent");
            call
        }
    }

    fn scope(&self, name: Value<'_>) -> Result<u32> {
        // LLVM's name for the system scope is empty.
        let name = Some(text(name)?)
            .filter(|name| name.as_c_str() != c"system")
            .unwrap_or_default();
        Ok(self.module.scope(&name))
    }

    /// # Safety
    /// The operands have the types that the instruction takes, and `ty` is its result's.
    unsafe fn atomic(
        &self,
        kind: &str,
        operands: &[Value<'_>],
        ty: LLVMTypeRef,
        order: LLVMAtomicOrdering,
        scope: u32,
    ) -> Result<LLVMValueRef> {
        let builder = self.builder.raw();
        // SAFETY: the caller vouches for the types, and the builder has a position.
        unsafe {
            let ordered = |access| {
                LLVMSetOrdering(access, order);
                LLVMSetAtomicSyncScopeID(access, scope);
                access
            };
            Ok(match (kind, operands) {
                ("fence", []) => self.builder.fence(order, scope).raw(),
                ("load", [address]) => ordered(LLVMBuildLoad2(builder, ty, address.raw(), UNNAMED)),
                ("store", [address, value]) => {
                    ordered(LLVMBuildStore(builder, value.raw(), address.raw()))
                }
                ("update", &[address, value, name]) => LLVMBuildAtomicRMWSyncScope(
                    builder,
                    operation(name)?,
                    address.raw(),
                    value.raw(),
                    order,
                    scope,
                ),
                ("exchange", [address, old, new]) => {
                    let on_failure = match order {
                        LLVMAtomicOrderingRelease => LLVMAtomicOrderingMonotonic,
                        LLVMAtomicOrderingAcquireRelease => LLVMAtomicOrderingAcquire,
                        _ => order,
                    };
                    let pair = LLVMBuildAtomicCmpXchgSyncScope(
                        builder,
                        address.raw(),
                        old.raw(),
                        new.raw(),
                        order,
                        on_failure,
                        scope,
                    );
                    LLVMBuildExtractValue(builder, pair, 0, UNNAMED)
                }
                _ => bail!("unknown marker"),
            })
        }
    }
}

fn integer(argument: Value<'_>) -> Result<u64> {
    argument
        .as_integer()
        .context("an argument is not a constant")
}

fn text(argument: Value<'_>) -> Result<CString> {
    let bytes = argument
        .as_bytes()
        .context("an argument is not a constant string")?;
    Ok(CString::from_vec_with_nul(bytes)?)
}

fn ordering(name: Value<'_>) -> Result<LLVMAtomicOrdering> {
    Ok(match text(name)?.as_bytes() {
        b"unordered" => LLVMAtomicOrderingUnordered,
        b"monotonic" => LLVMAtomicOrderingMonotonic,
        b"acquire" => LLVMAtomicOrderingAcquire,
        b"release" => LLVMAtomicOrderingRelease,
        b"acq_rel" => LLVMAtomicOrderingAcquireRelease,
        b"seq_cst" => LLVMAtomicOrderingSequentiallyConsistent,
        _ => bail!("unknown ordering"),
    })
}

fn operation(name: Value<'_>) -> Result<LLVMAtomicRMWBinOp> {
    Ok(match text(name)?.as_bytes() {
        b"xchg" => LLVMAtomicRMWBinOpXchg,
        b"add" => LLVMAtomicRMWBinOpAdd,
        b"and" => LLVMAtomicRMWBinOpAnd,
        b"or" => LLVMAtomicRMWBinOpOr,
        b"xor" => LLVMAtomicRMWBinOpXor,
        b"min" => LLVMAtomicRMWBinOpMin,
        b"max" => LLVMAtomicRMWBinOpMax,
        b"umin" => LLVMAtomicRMWBinOpUMin,
        b"umax" => LLVMAtomicRMWBinOpUMax,
        b"fadd" => LLVMAtomicRMWBinOpFAdd,
        b"fmin" => LLVMAtomicRMWBinOpFMin,
        b"fmax" => LLVMAtomicRMWBinOpFMax,
        _ => bail!("unknown operation"),
    })
}
