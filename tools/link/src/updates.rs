//! Lets AMD's back end use its instructions for the updates of gridrt's `Atomic`.
//!
//! Only an integer's sum and a swap work over PCIe. For the others LLVM makes a loop of exchanges,
//! unless it is told that the number is in the GPU's own coarse-grained memory. Buffers, statics and
//! the heap are, and clang assumes the same by default.

use gridrt_llvm::Module;
use gridrt_llvm::sys::LLVMAtomicRMWBinOp::{LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpXchg};
use gridrt_llvm::sys::core::{LLVMGetAtomicRMWBinOp, LLVMIsAAtomicRMWInst};

const PROMISES: [&str; 3] = [
    "amdgpu.no.remote.memory",
    "amdgpu.no.fine.grained.memory",
    // gfx90a's sum of `f32` flushes subnormal numbers, as NVIDIA's does.
    "amdgpu.ignore.denormal.mode",
];

pub fn allow_instructions(module: &Module<'_>) {
    // `core`'s atomics have this scope, and may be anywhere.
    let system = module.scope(c"");
    for update in module.instructions().filter(|i| i.is(LLVMIsAAtomicRMWInst)) {
        // SAFETY: the class is checked.
        let operation = unsafe { LLVMGetAtomicRMWBinOp(update.raw()) };
        let works_anywhere = matches!(operation, LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpXchg);
        if !works_anywhere && update.scope() != system {
            for promise in PROMISES {
                update.set_mark(promise, true);
            }
        }
    }
}
