//! Contexts and modules.

use crate::{Target, Value, take_message, walk};
use anyhow::{Result, bail, ensure};
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMDiagnosticSeverity, core::*, error::*, prelude::*};
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_void};
use std::{fmt, mem, ptr, slice};

/// Owns types and constants, and collects the errors that LLVM reports on the side.
pub struct Context {
    raw: LLVMContextRef,
    errors: Box<RefCell<Vec<String>>>,
}

extern "C" fn collect_error(info: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and the pointer that `Context::default` registered.
    unsafe {
        if LLVMGetDiagInfoSeverity(info) == LLVMDiagnosticSeverity::LLVMDSError {
            let errors = &*errors.cast::<RefCell<Vec<String>>>();
            errors
                .borrow_mut()
                .push(take_message(LLVMGetDiagInfoDescription(info)));
        }
    }
}

impl Default for Context {
    fn default() -> Self {
        let errors = Box::<RefCell<Vec<String>>>::default();
        let sink = ptr::from_ref(&*errors).cast_mut().cast();
        // SAFETY: the box keeps its address and outlives the context.
        unsafe {
            let raw = LLVMContextCreate();
            LLVMContextSetDiagnosticHandler(raw, Some(collect_error), sink);
            Self { raw, errors }
        }
    }
}

impl Context {
    /// The handle for `llvm-sys`.
    pub fn raw(&self) -> LLVMContextRef {
        self.raw
    }

    /// Reads a module from bitcode or IR text.
    pub fn parse(&self, bytes: &[u8]) -> Result<Module<'_>> {
        let (mut raw, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the buffer is a copy, which is freed after the parser has read all of it.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                bytes.as_ptr().cast(),
                bytes.len(),
                c"".as_ptr(),
            );
            let failed = llvm_sys::ir_reader::LLVMParseIRInContext2(
                self.raw,
                buffer,
                &mut raw,
                &mut message,
            );
            LLVMDisposeMemoryBuffer(buffer);
            if failed != 0 {
                // Further lines quote the input, which may be binary.
                let message = take_message(message);
                let reason = message.lines().next().unwrap_or_default();
                bail!("LLVM 22 cannot read this module: {reason}");
            }
        }
        Ok(Module { raw, context: self })
    }

    /// Fails with the errors that LLVM has reported since the last check.
    pub(crate) fn check(&self) -> Result<()> {
        let errors = self.errors.take();
        ensure!(errors.is_empty(), "{}", errors.join("\n"));
        Ok(())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: modules borrow the context, so none is left.
        unsafe { LLVMContextDispose(self.raw) }
    }
}

/// A module of IR.
pub struct Module<'c> {
    raw: LLVMModuleRef,
    context: &'c Context,
}

impl<'c> Module<'c> {
    /// The handle for `llvm-sys`.
    pub fn raw(&self) -> LLVMModuleRef {
        self.raw
    }

    /// The context that it lives in.
    pub fn context(&self) -> &'c Context {
        self.context
    }

    /// The target triple.
    pub fn triple(&self) -> String {
        // SAFETY: the module owns the string.
        unsafe { CStr::from_ptr(LLVMGetTarget(self.raw)) }
            .to_string_lossy()
            .into_owned()
    }

    /// Its functions, defined or declared.
    pub fn functions(&self) -> Vec<Value<'_>> {
        // SAFETY: the list belongs to this module and does not change during the walk.
        unsafe {
            let list = walk(LLVMGetFirstFunction(self.raw), |f| LLVMGetNextFunction(f));
            list.map(|f| Value::from_raw(f)).collect()
        }
    }

    /// Its global variables, defined or declared.
    pub fn globals(&self) -> Vec<Value<'_>> {
        // SAFETY: the list belongs to this module and does not change during the walk.
        unsafe {
            let list = walk(LLVMGetFirstGlobal(self.raw), |g| LLVMGetNextGlobal(g));
            list.map(|g| Value::from_raw(g)).collect()
        }
    }

    /// The instructions of all its functions.
    pub fn instructions(&self) -> impl Iterator<Item = Value<'_>> {
        self.functions().into_iter().flat_map(Value::instructions)
    }

    /// The number of an atomic scope. The system's name is empty.
    pub fn scope(&self, name: &CStr) -> u32 {
        // SAFETY: the context is live, and LLVM copies the name.
        unsafe { LLVMGetSyncScopeID(self.context.raw, name.as_ptr(), name.count_bytes()) }
    }

    /// Moves all of `other` into this module.
    pub fn absorb(&mut self, other: Self) -> Result<()> {
        // SAFETY: both are in one context, and the call destroys `other`.
        unsafe { llvm_sys::linker::LLVMLinkModules2(self.raw, other.raw) };
        mem::forget(other);
        self.context.check()
    }

    /// Runs a pipeline, written as for `opt -passes`.
    pub fn run_passes(&mut self, passes: &str, target: Option<&Target>) -> Result<()> {
        let passes = CString::new(passes)?;
        let machine = target.map_or(ptr::null_mut(), Target::raw);
        // SAFETY: all handles are live, and `&mut self` shows that no value is borrowed.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(self.raw, passes.as_ptr(), machine, options);
            LLVMDisposePassBuilderOptions(options);
            if !error.is_null() {
                let message = LLVMGetErrorMessage(error);
                let text = CStr::from_ptr(message).to_string_lossy().into_owned();
                LLVMDisposeErrorMessage(message);
                bail!(text);
            }
        }
        self.context.check()
    }

    /// Checks that the IR is well formed.
    pub fn verify(&self) -> Result<()> {
        let mut message = ptr::null_mut();
        // SAFETY: the verifier always allocates the message.
        let (failed, text) = unsafe {
            let failed = LLVMVerifyModule(
                self.raw,
                LLVMVerifierFailureAction::LLVMReturnStatusAction,
                &mut message,
            );
            (failed, take_message(message))
        };
        ensure!(failed == 0, "invalid IR: {text}");
        Ok(())
    }

    /// Removes all debug information.
    pub fn strip_debug_info(&mut self) {
        // SAFETY: the module is live and no value is borrowed.
        unsafe { llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.raw) };
    }

    /// The module as bitcode.
    pub fn bitcode(&self) -> Vec<u8> {
        // SAFETY: the writer returns a buffer that the caller owns.
        unsafe {
            take_buffer(llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(
                self.raw,
            ))
        }
    }
}

/// Copies and frees a buffer.
///
/// # Safety
/// The caller owns `buffer`.
pub(crate) unsafe fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    // SAFETY: the bytes are copied before the buffer is freed.
    unsafe {
        let bytes =
            slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer))
                .to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

impl Clone for Module<'_> {
    fn clone(&self) -> Self {
        // SAFETY: the module is live.
        let raw = unsafe { LLVMCloneModule(self.raw) };
        Self {
            raw,
            context: self.context,
        }
    }
}

impl fmt::Display for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the printer returns a string that the caller owns.
        f.write_str(&unsafe { take_message(LLVMPrintModuleToString(self.raw)) })
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: values borrow the module, so none is left.
        unsafe { LLVMDisposeModule(self.raw) }
    }
}
