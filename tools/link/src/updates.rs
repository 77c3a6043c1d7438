//! Keeps the ordering of `core`'s atomic updates, which NVIDIA's back end drops.

use gridrt_llvm::sys::{LLVMAtomicOrdering::*, core::*};
use gridrt_llvm::{Module, Value};

/// Turns each ordered update into a relaxed one between fences.
pub fn add_fences(module: &Module<'_>) {
    let instructions = module.functions().into_iter().flat_map(Value::instructions);
    // SAFETY: the builder is used only here, and a block never ends with an update.
    unsafe {
        let builder = LLVMCreateBuilderInContext(module.context().raw());
        for update in instructions.filter(|found| found.is(LLVMIsAAtomicRMWInst)) {
            let update = update.raw();
            let (release, acquire) = (LLVMAtomicOrderingRelease, LLVMAtomicOrderingAcquire);
            let (before, after) = match LLVMGetOrdering(update) {
                LLVMAtomicOrderingRelease => (Some(release), None),
                LLVMAtomicOrderingAcquire => (None, Some(acquire)),
                LLVMAtomicOrderingAcquireRelease => (Some(release), Some(acquire)),
                total @ LLVMAtomicOrderingSequentiallyConsistent => (Some(total), Some(acquire)),
                _ => continue,
            };
            let scope = LLVMGetAtomicSyncScopeID(update);
            LLVMSetOrdering(update, LLVMAtomicOrderingMonotonic);
            for (order, next) in [(before, update), (after, LLVMGetNextInstruction(update))] {
                if let Some(order) = order {
                    LLVMPositionBuilderBefore(builder, next);
                    LLVMBuildFenceSyncScope(builder, order, scope, c"".as_ptr());
                }
            }
        }
        LLVMDisposeBuilder(builder);
    }
}
