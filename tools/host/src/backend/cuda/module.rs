//! PTX, compiled by the driver and loaded.

use super::describe;
use crate::{Error, Result, backend::c_name};
use cudarc::driver::{
    DriverError, result,
    sys::{self, CUjit_option::*, CUjitInputType::CU_JIT_INPUT_PTX, CUresult::*},
};
use std::{ffi::c_void, ptr, slice};

/// The registers that a thread of the largest team can have.
pub const REGISTERS_OF_ANY_TEAM: usize = 64;
/// The registers that a thread has when a multiprocessor runs as many as it can.
pub const REGISTERS_AT_FULL_OCCUPANCY: usize = 32;

/// Calls `compile` with options that collect the driver's log and set `registers`, if given.
fn with_options<T>(
    registers: Option<usize>,
    compile: impl FnOnce(u32, *mut sys::CUjit_option, *mut *mut c_void) -> Result<T, DriverError>,
) -> Result<T> {
    let number = ptr::without_provenance_mut;
    let mut log = vec![0u8; 8192];
    let mut options = vec![CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = vec![log.as_mut_ptr().cast(), number(log.len())];
    if let Some(registers) = registers {
        options.push(CU_JIT_MAX_REGISTERS);
        values.push(number(registers));
    }
    let count = options.len() as u32;
    compile(count, options.as_mut_ptr(), values.as_mut_ptr()).map_err(|error| {
        Error::Driver(format!(
            "NVIDIA's driver cannot compile the kernels: {}\n{}",
            describe(error),
            String::from_utf8_lossy(&log).trim_end_matches('\0')
        ))
    })
}

/// Compiles each function of NUL-terminated PTX once, and links them into a cubin.
///
/// Loading PTX directly gives the fastest calls. But it compiles all of `core::fmt` again for each
/// kernel that can panic, and gives that kernel up to 255 registers for it. Here functions get
/// `registers`. Kernels do not keep to that, since each states its team size.
pub fn compile_separately(ptx: &[u8], registers: usize) -> Result<Vec<u8>> {
    let compile = |count, options, values| {
        let (mut link, mut cubin, mut size) = (ptr::null_mut(), ptr::null_mut(), 0);
        let (text, name) = (ptx.as_ptr().cast_mut().cast(), c"kernels.ptx".as_ptr());
        // SAFETY: the options outlive the link, the driver only reads the text, and the cubin is
        // copied before the link that owns it is destroyed.
        unsafe {
            sys::cuLinkCreate_v2(count, options, values, &mut link).result()?;
            let (kind, none, no_values) = (CU_JIT_INPUT_PTX, ptr::null_mut(), ptr::null_mut());
            let copy = sys::cuLinkAddData_v2(link, kind, text, ptx.len(), name, 0, none, no_values)
                .result()
                .and_then(|()| sys::cuLinkComplete(link, &mut cubin, &mut size).result())
                .map(|()| slice::from_raw_parts(cubin.cast::<u8>(), size).to_vec());
            sys::cuLinkDestroy(link);
            copy
        }
    };
    with_options(Some(registers), compile)
}

/// A module of the current context, which must outlive it.
pub struct Module(sys::CUmodule);

impl Module {
    /// Loads NUL-terminated PTX, or a cubin.
    pub fn load(code: &[u8]) -> Result<Self> {
        with_options(None, |count, options, values| {
            let (mut module, code) = (ptr::null_mut(), code.as_ptr().cast());
            // SAFETY: both kinds of code say where they end, and each option has its value.
            unsafe { sys::cuModuleLoadDataEx(&mut module, code, count, options, values) }
                .result()?;
            Ok(Self(module))
        })
    }

    pub fn function(&self, symbol: &str) -> Result<sys::CUfunction> {
        // SAFETY: the module is loaded.
        Ok(unsafe { result::module::get_function(self.0, c_name(symbol)) }?)
    }

    /// The address of a variable, unless there is none or the driver has dropped it.
    pub fn global(&self, name: &str) -> Result<Option<u64>> {
        // SAFETY: the module is loaded.
        match unsafe { result::module::get_global(self.0, c_name(name)) } {
            Err(DriverError(CUDA_ERROR_NOT_FOUND)) => Ok(None),
            found => Ok(Some(found?.0)),
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is loaded, and every launch has ended.
        let _ = unsafe { result::module::unload(self.0) };
    }
}
