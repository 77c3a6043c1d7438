//! Adds instructions to a module.

use crate::{Module, Value};
use anyhow::{Result, ensure};
use llvm_sys::{LLVMAtomicOrdering, core::*, prelude::*};
use std::ptr;

/// A place in a function at which instructions are added.
pub struct Builder<'m> {
    raw: LLVMBuilderRef,
    module: &'m Module<'m>,
}

impl<'m> Builder<'m> {
    /// Adds ahead of an instruction, with its source line.
    pub fn before(module: &'m Module<'m>, instruction: Value<'_>) -> Self {
        let builder = Self::unplaced(module);
        // SAFETY: the class is checked.
        unsafe { LLVMPositionBuilderBefore(builder.raw, instruction.as_a(LLVMIsAInstruction)) };
        builder
    }

    /// Adds behind an instruction that does not end its block.
    pub fn after(module: &'m Module<'m>, instruction: Value<'_>) -> Self {
        let next = instruction.next().expect("the block goes on");
        Self::before(module, next)
    }

    /// Adds to the end of a block.
    ///
    /// # Safety
    /// The block is in the module.
    pub unsafe fn at_end(module: &'m Module<'m>, block: LLVMBasicBlockRef) -> Self {
        let builder = Self::unplaced(module);
        // SAFETY: the caller vouches for the block.
        unsafe { LLVMPositionBuilderAtEnd(builder.raw, block) };
        builder
    }

    fn unplaced(module: &'m Module<'m>) -> Self {
        // SAFETY: the context is live.
        let raw = unsafe { LLVMCreateBuilderInContext(module.context().raw()) };
        Self { raw, module }
    }

    /// The handle for `llvm-sys`.
    pub fn raw(&self) -> LLVMBuilderRef {
        self.raw
    }

    /// Adds a fence. The scope is from [`Module::scope`] or [`Value::scope`].
    pub fn fence(&self, order: LLVMAtomicOrdering, scope: u32) -> Value<'m> {
        // SAFETY: the builder has a place, and the module owns the result.
        unsafe {
            Value::from_raw(LLVMBuildFenceSyncScope(
                self.raw,
                order,
                scope,
                c"".as_ptr(),
            ))
        }
    }

    /// Calls an intrinsic whose parameters, if any, are all `i32`.
    pub fn intrinsic(&self, name: &str, arguments: &[u32]) -> Result<Value<'m>> {
        // SAFETY: the identifier is checked, the builder has a place, and the module owns the result.
        unsafe {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            ensure!(id != 0, "LLVM has no intrinsic `{name}`");
            let callee = LLVMGetIntrinsicDeclaration(self.module.raw(), id, ptr::null_mut(), 0);
            let word = LLVMInt32TypeInContext(self.module.context().raw());
            let constant = |&argument: &u32| LLVMConstInt(word, argument.into(), 0);
            let mut arguments: Vec<_> = arguments.iter().map(constant).collect();
            Ok(Value::from_raw(LLVMBuildCall2(
                self.raw,
                LLVMGlobalGetValueType(callee),
                callee,
                arguments.as_mut_ptr(),
                arguments.len() as u32,
                c"".as_ptr(),
            )))
        }
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing else has the builder.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
