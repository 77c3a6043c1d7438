//! Makes up for the parts of an atomic ordering that the back ends lose.

use anyhow::Result;
use gridrt_gpu::Vendor;
use gridrt_llvm::sys::LLVMAtomicOrdering::{
    self, LLVMAtomicOrderingAcquire as Acquire, LLVMAtomicOrderingAcquireRelease as AcqRel,
    LLVMAtomicOrderingMonotonic as Relaxed, LLVMAtomicOrderingRelease as Release,
    LLVMAtomicOrderingSequentiallyConsistent as SeqCst,
};
use gridrt_llvm::sys::core::{LLVMIsAAtomicRMWInst, LLVMIsAFenceInst};
use gridrt_llvm::{Builder, Module, Value};

/// `vmcnt(0)` alone, as gfx9 encodes it. It asks next to nothing of gfx11. gfx12 waits for every
/// counter, as its release has just about done.
const VECTOR_MEMORY_DONE: u32 = 0x3ff0;

pub fn complete(module: &Module<'_>, vendor: Vendor) -> Result<()> {
    for instruction in module.instructions() {
        let Some(order) = instruction.write_ordering() else {
            continue;
        };
        match vendor {
            Vendor::Nvidia => fence_update(module, instruction, order),
            Vendor::Amd => {
                bypass_scalar_cache(module, instruction, order)?;
                await_write_back(module, instruction, order)?;
            }
        }
    }
    Ok(())
}

fn acquires(order: LLVMAtomicOrdering) -> bool {
    matches!(order, Acquire | AcqRel | SeqCst)
}

fn releases(order: LLVMAtomicOrdering) -> bool {
    matches!(order, Release | AcqRel | SeqCst)
}

/// NVIDIA's back end drops the ordering of an update, so it becomes a relaxed one between fences.
fn fence_update(module: &Module<'_>, update: Value<'_>, order: LLVMAtomicOrdering) {
    if !update.is(LLVMIsAAtomicRMWInst) {
        return;
    }
    update.set_write_ordering(Relaxed);
    if releases(order) {
        let leading = if order == SeqCst { SeqCst } else { Release };
        Builder::before(module, update).fence(leading, update.scope());
    }
    if acquires(order) {
        Builder::after(module, update).fence(Acquire, update.scope());
    }
}

/// Keeps the loads after an acquire away from the scalar cache, which nothing invalidates.
///
/// LLVM 22 reads a uniform address through it if nothing earlier in the kernel may write there.
/// It does not count a fence, a barrier or an update of another address, but does a side effect.
fn bypass_scalar_cache(
    module: &Module<'_>,
    acquire: Value<'_>,
    order: LLVMAtomicOrdering,
) -> Result<()> {
    // The stores of a wave's own lanes do come earlier.
    if acquires(order) && acquire.scope() != module.scope(c"wavefront") {
        put_side_effect_before(module, acquire)?;
    }
    Ok(())
}

/// Adds AMD's `arch::keep_synchronisation`, unless that is there.
fn put_side_effect_before(module: &Module<'_>, instruction: Value<'_>) -> Result<()> {
    const SLEEP: &str = "llvm.amdgcn.s.sleep";
    let previous_callee = instruction.previous().and_then(Value::callee);
    if previous_callee.is_none_or(|callee| callee.name() != SLEEP) {
        Builder::before(module, instruction).intrinsic(SLEEP, &[0])?;
    }
    Ok(())
}

/// Gives a release to a GPU or to the system a fence of its own, with a wait after it.
///
/// On gfx90a and gfx942 a release is `buffer_wbl2` and then `s_waitcnt vmcnt(0)`. LLVM 22 does not
/// count the first as pending, and drops the second unless another access is. It keeps a wait that
/// the code asks for.
fn await_write_back(
    module: &Module<'_>,
    release: Value<'_>,
    order: LLVMAtomicOrdering,
) -> Result<()> {
    let scope = release.scope();
    if !releases(order) || ![module.scope(c"agent"), module.scope(c"")].contains(&scope) {
        return Ok(());
    }
    let fence = if release.is(LLVMIsAFenceInst) {
        release
    } else {
        release.set_write_ordering(match order {
            Release => Relaxed,
            AcqRel => Acquire,
            _ => order,
        });
        // Or OpenMPOpt could delete the fence.
        put_side_effect_before(module, release)?;
        Builder::before(module, release).fence(Release, scope)
    };
    Builder::after(module, fence).intrinsic("llvm.amdgcn.s.waitcnt", &[VECTOR_MEMORY_DONE])?;
    Ok(())
}
