//! PTX, compiled by the driver and loaded.

use super::describe;
use crate::{Error, Result};
use cudarc::driver::{
    DriverError, result,
    sys::{self, CUjit_option::*, CUresult::CUDA_ERROR_NOT_FOUND},
};
use std::{
    ffi::{CString, c_void},
    ptr,
};

/// A module of the current context, which must outlive it.
pub struct Module(sys::CUmodule);

impl Module {
    pub fn load(ptx: &[u8]) -> Result<Self> {
        let text = [ptx, b"\0"].concat();
        let mut log = vec![0u8; 8192];
        let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values: [*mut c_void; 2] = [
            log.as_mut_ptr().cast(),
            ptr::without_provenance_mut(log.len()),
        ];
        let mut module = ptr::null_mut();
        // SAFETY: the text ends in NUL, and each option has its value.
        let status = unsafe {
            let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
            sys::cuModuleLoadDataEx(&mut module, text.as_ptr().cast(), 2, options, values)
        };
        status.result().map_err(|error| {
            Error::Driver(format!(
                "NVIDIA's driver cannot compile the kernels: {}\n{}",
                describe(error),
                String::from_utf8_lossy(&log).trim_end_matches('\0')
            ))
        })?;
        Ok(Self(module))
    }

    pub fn function(&self, symbol: &str) -> Result<sys::CUfunction> {
        // SAFETY: the module is loaded.
        Ok(unsafe { result::module::get_function(self.0, c_name(symbol)) }?)
    }

    /// The address and size of a variable, unless there is none or the driver has dropped it.
    pub fn global(&self, name: &str) -> Result<Option<(u64, usize)>> {
        // SAFETY: the module is loaded.
        match unsafe { result::module::get_global(self.0, c_name(name)) } {
            Err(DriverError(CUDA_ERROR_NOT_FOUND)) => Ok(None),
            found => Ok(Some(found?)),
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is loaded, and every launch has ended.
        let _ = unsafe { result::module::unload(self.0) };
    }
}

fn c_name(name: &str) -> CString {
    CString::new(name).expect("PTX names hold no NUL")
}

/// The variables that `ptx` defines in global memory. The driver cannot list them.
pub fn variables(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.lines().filter_map(|line| {
        let mut words = line.split([' ', '\t', '[', ';']).filter(|w| !w.is_empty());
        let space = words.find(|word| !matches!(*word, ".visible" | ".weak" | ".common"));
        let is_name = |word: &&str| !word.starts_with(|c: char| c == '.' || c.is_ascii_digit());
        (space == Some(".global")).then(|| words.find(is_name))?
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn variables_are_the_definitions_in_global_memory() {
        let ptx = "\
.global .align 4 .u32 _ZN4test5COUNT17h1E;
.visible .global .align 8 .b8 REPORT[16];
.weak .global .align 8 .u64 table_$_0[2] = {generic(REPORT), 3};
.global .align 4 .u32 seven = 7;
.shared .align 4 .b8 scratch[128];
.extern .global .u32 elsewhere;
.visible .entry run(
\t.param .u64 .ptr .global .align 1 run_param_0
\tld.global.b32 %r1, [seven];";
        let names: Vec<_> = super::variables(ptx).collect();
        assert_eq!(
            names,
            ["_ZN4test5COUNT17h1E", "REPORT", "table_$_0", "seven"]
        );
    }
}
