//! Makes a release wait for its write-back of the L2 cache, which AMD's back end may not do.
//!
//! On gfx90a and gfx942 a release is `buffer_wbl2` and then `s_waitcnt vmcnt(0)`. LLVM 22 does not
//! count the first as pending, and drops the second unless another access is. It keeps a wait that
//! the code asks for.

use gridrt_llvm::sys::{LLVMAtomicOrdering, LLVMAtomicOrdering::*, core::*, prelude::*};
use gridrt_llvm::{Module, Value};
use std::ptr;

/// `vmcnt(0)` alone, as gfx9 encodes it. It asks next to nothing of gfx11. gfx12 waits for every
/// counter, as its release has just about done.
const VECTOR_MEMORY_DONE: u64 = 0x3ff0;

/// Gives each release to a GPU or to the system a fence of its own, with a wait after it.
pub fn add_waits(module: &Module<'_>) {
    let context = module.context().raw();
    let instructions = module.functions().into_iter().flat_map(Value::instructions);
    // SAFETY: the builder is used only here, and a block never ends with an atomic instruction.
    unsafe {
        let scopes = [c"agent", c""]
            .map(|name| LLVMGetSyncScopeID(context, name.as_ptr(), name.count_bytes()));
        let builder = LLVMCreateBuilderInContext(context);
        for instruction in instructions {
            let Some(rest) = ordering(instruction).and_then(without_release) else {
                continue;
            };
            let scope = LLVMGetAtomicSyncScopeID(instruction.raw());
            if !scopes.contains(&scope) {
                continue;
            }
            if instruction.is(LLVMIsAFenceInst) {
                LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(instruction.raw()));
            } else {
                if instruction.is(LLVMIsAAtomicCmpXchgInst) {
                    LLVMSetCmpXchgSuccessOrdering(instruction.raw(), rest);
                } else {
                    LLVMSetOrdering(instruction.raw(), rest);
                }
                LLVMPositionBuilderBefore(builder, instruction.raw());
                // As `arch::keep_synchronisation`, or OpenMPOpt could delete the fence.
                call(module, builder, "llvm.amdgcn.s.sleep", 0);
                LLVMBuildFenceSyncScope(builder, LLVMAtomicOrderingRelease, scope, c"".as_ptr());
            }
            call(module, builder, "llvm.amdgcn.s.waitcnt", VECTOR_MEMORY_DONE);
        }
        LLVMDisposeBuilder(builder);
    }
}

/// The ordering of a fence, or of an instruction that writes.
fn ordering(instruction: Value<'_>) -> Option<LLVMAtomicOrdering> {
    let has_one = [LLVMIsAFenceInst, LLVMIsAStoreInst, LLVMIsAAtomicRMWInst];
    // SAFETY: each query is made only of the instructions that it is for.
    unsafe {
        if instruction.is(LLVMIsAAtomicCmpXchgInst) {
            return Some(LLVMGetCmpXchgSuccessOrdering(instruction.raw()));
        }
        (has_one.into_iter().any(|kind| instruction.is(kind)))
            .then(|| LLVMGetOrdering(instruction.raw()))
    }
}

/// What an access still needs behind a release fence, if its ordering includes a release.
fn without_release(order: LLVMAtomicOrdering) -> Option<LLVMAtomicOrdering> {
    match order {
        LLVMAtomicOrderingRelease => Some(LLVMAtomicOrderingMonotonic),
        LLVMAtomicOrderingAcquireRelease => Some(LLVMAtomicOrderingAcquire),
        LLVMAtomicOrderingSequentiallyConsistent => Some(order),
        _ => None,
    }
}

/// # Safety
/// The builder has a position in the module, and the intrinsic takes one `i32`.
unsafe fn call(module: &Module<'_>, builder: LLVMBuilderRef, intrinsic: &str, argument: u64) {
    // SAFETY: the caller vouches for both.
    unsafe {
        let id = LLVMLookupIntrinsicID(intrinsic.as_ptr().cast(), intrinsic.len());
        let callee = LLVMGetIntrinsicDeclaration(module.raw(), id, ptr::null_mut(), 0);
        let ty = LLVMGlobalGetValueType(callee);
        let mut argument =
            LLVMConstInt(LLVMInt32TypeInContext(module.context().raw()), argument, 0);
        LLVMBuildCall2(builder, ty, callee, &mut argument, 1, c"".as_ptr());
    }
}
