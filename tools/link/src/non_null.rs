//! Drops rustc's promises that references are not null.
//!
//! LLVM cannot fold such a comparison once the pointer is cast from shared or private memory, and
//! takes it for an escape. The variable then stays in every kernel, or the local on the stack.

use gridrt_llvm::sys::core::*;
use gridrt_llvm::{Module, Value};

pub fn forget(module: &Module<'_>) {
    for instruction in module.instructions() {
        if instruction.is(LLVMIsALoadInst) {
            // LLVM would make this an assumption when it removes the load.
            instruction.set_mark("nonnull", false);
        } else if assumes_non_null(instruction) {
            // SAFETY: the call has no result, and is not used again.
            unsafe { LLVMInstructionEraseFromParent(instruction.raw()) };
        }
    }
}

fn assumes_non_null(instruction: Value<'_>) -> bool {
    let [condition, callee] = instruction.operands()[..] else {
        return false;
    };
    instruction.is(LLVMIsACallInst)
        && callee.name() == "llvm.assume"
        && condition.is(LLVMIsAICmpInst)
        && condition.operands()[1].is(LLVMIsAConstantPointerNull)
}
