//! The two GPU back ends.

use crate::{Module, module::take_buffer, take_message};
use anyhow::{Result, bail};
use gridrt_gpu::{Gpu, Vendor};
use llvm_sys::{target::*, target_machine::*};
use std::{ffi::CString, ptr, sync::Once};

/// A back end, set up for one GPU.
pub struct Target {
    raw: LLVMTargetMachineRef,
    vendor: Vendor,
}

fn register_back_ends() {
    static ONCE: Once = Once::new();
    // SAFETY: registration has no precondition but that it does not race.
    ONCE.call_once(|| unsafe {
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeNVPTXTarget();
        LLVMInitializeNVPTXTargetMC();
        LLVMInitializeNVPTXAsmPrinter();
        LLVMInitializeAMDGPUTargetInfo();
        LLVMInitializeAMDGPUTarget();
        LLVMInitializeAMDGPUTargetMC();
        LLVMInitializeAMDGPUAsmPrinter();
    });
}

impl Target {
    /// The optimising back end for `gpu`.
    pub fn new(gpu: Gpu) -> Result<Self> {
        Self::create(gpu.vendor(), gpu.name())
    }

    /// A back end for optimisations that hold on all of a vendor's GPUs.
    pub fn portable(vendor: Vendor) -> Result<Self> {
        Self::create(vendor, "")
    }

    fn create(vendor: Vendor, cpu: &str) -> Result<Self> {
        register_back_ends();
        // LLVM picks the oldest PTX that knows the GPU, which for these lacks `nanosleep`.
        let features = if cpu.starts_with("sm_7") {
            c"+ptx70"
        } else {
            c""
        };
        let (triple, cpu) = (CString::new(vendor.triple())?, CString::new(cpu)?);
        let (mut target, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the strings outlive the calls, and the message is set on failure.
        let raw = unsafe {
            if LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message) != 0 {
                bail!(take_message(message));
            }
            LLVMCreateTargetMachine(
                target,
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelDefault,
            )
        };
        Ok(Self { raw, vendor })
    }

    /// The handle for `llvm-sys`.
    pub fn raw(&self) -> LLVMTargetMachineRef {
        self.raw
    }

    /// Compiles `module` to PTX text or to a relocatable AMD object.
    pub fn emit(&self, module: Module<'_>) -> Result<Vec<u8>> {
        let kind = match self.vendor {
            Vendor::Nvidia => LLVMCodeGenFileType::LLVMAssemblyFile,
            Vendor::Amd => LLVMCodeGenFileType::LLVMObjectFile,
        };
        let (mut buffer, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the call sets the message on failure and the buffer otherwise.
        let code = unsafe {
            if LLVMTargetMachineEmitToMemoryBuffer(
                self.raw,
                module.raw(),
                kind,
                &mut message,
                &mut buffer,
            ) != 0
            {
                bail!(take_message(message));
            }
            take_buffer(buffer)
        };
        module.context().check()?;
        Ok(code)
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        // SAFETY: nothing keeps the machine after a call.
        unsafe { LLVMDisposeTargetMachine(self.raw) }
    }
}
