//! An NVIDIA GPU as a device, through the driver's library, which is loaded at run time.
//!
//! Everything runs in order on the default stream of the first GPU's primary context. The types
//! are not `Send`, so that context stays current.

mod card;
mod module;

pub use card::Card;

use super::{Backend, REPORT_BYTES};
use crate::{Error, Result, Shape};
use cudarc::driver::{
    CudaContext, CudaEvent, DriverError, result,
    sys::{self, CUevent_flags::CU_EVENT_DEFAULT, CUfunction_attribute::*, CUresult::*},
};
use gridrt_image::{Image, Kernel};
use module::Module;
use std::{ffi::c_void, ptr, sync::Arc, time::Duration};

/// The driver cannot size a stack through the indirect calls of `core::fmt`, and assumes 1 KiB.
const STACK_BYTES: usize = 16 << 10;

pub struct Cuda {
    module: Module,
    /// What the module was loaded from.
    code: Vec<u8>,
    report: MappedMemory,
    start: CudaEvent,
    end: CudaEvent,
    // Last, so that it is dropped last.
    context: Arc<CudaContext>,
}

impl Cuda {
    pub fn load(image: &Image) -> Result<Self> {
        // Without this, a missing driver would be a panic.
        Card::first().map_err(Error::NoHardware)?;
        let context = CudaContext::new(0)?;
        context.bind_to_thread()?;
        result::ctx::set_limit(sys::CUlimit::CU_LIMIT_STACK_SIZE, STACK_BYTES)?;
        let mut code = [&image.native[..], b"\0"].concat();
        // Tests are many, and are loaded again for each case.
        if image.kernels.iter().any(|kernel| kernel.test.is_some()) {
            code = module::compile_separately(&code)?;
        }
        Ok(Self {
            module: Module::load(&code)?,
            code,
            report: MappedMemory::zeroed()?,
            start: context.new_event(Some(CU_EVENT_DEFAULT))?,
            end: context.new_event(Some(CU_EVENT_DEFAULT))?,
            context,
        })
    }

    /// The kernel's function, if the GPU has the registers and shared memory for `shape`.
    fn function(&self, kernel: &Kernel, shape: Shape) -> Result<sys::CUfunction> {
        let function = self.module.function(&kernel.symbol)?;
        // SAFETY: the function belongs to the loaded module.
        let attribute =
            |which| unsafe { result::function::get_function_attribute(function, which) };
        let threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?.unsigned_abs();
        let shared = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)?.unsigned_abs();
        let reason = if shape.team_size.0.iter().product::<u32>() > threads {
            format!("its registers allow {threads} threads a team on this GPU; use smaller teams")
        } else if shape.shared_bytes > shared {
            format!("only {shared} more bytes of shared memory are left to a team; ask for less")
        } else {
            return Ok(function);
        };
        let kernel = kernel.path.clone();
        Err(Error::DoesNotFit { kernel, reason })
    }
}

impl Backend for Cuda {
    fn alloc(&mut self, bytes: usize) -> Result<u64> {
        // SAFETY: the buffer that gets the memory fills it at once.
        Ok(unsafe { result::malloc_sync(bytes) }?)
    }

    fn free(&mut self, address: u64) -> Result<()> {
        // SAFETY: each buffer frees its address once, and every launch has ended.
        Ok(unsafe { result::free_sync(address) }?)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: callers stay within their allocation.
        Ok(unsafe { result::memcpy_htod_sync(address, bytes) }?)
    }

    fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: callers stay within their allocation.
        Ok(unsafe { result::memcpy_dtoh_sync(bytes, address) }?)
    }

    fn global(&mut self, name: &str) -> Result<Option<u64>> {
        self.module.global(name)
    }

    fn reset(&mut self) -> Result<()> {
        self.module = Module::load(&self.code)?;
        Ok(())
    }

    fn report_address(&self) -> u64 {
        self.report.device
    }

    fn report(&self) -> Vec<u8> {
        // SAFETY: the memory is allocated and initialised, and every launch has ended.
        unsafe { self.report.host.read() }.to_vec()
    }

    unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        shape: Shape,
        words: &[u64],
        repeats: u32,
    ) -> Result<Duration> {
        let function = self.function(kernel, shape)?;
        let mut parameters: Vec<*mut c_void> = (words.iter())
            .map(|word| ptr::from_ref(word).cast_mut().cast())
            .collect();
        let (grid, team) = (shape.teams.0.into(), shape.team_size.0.into());
        let stream = self.context.default_stream();
        self.start.record(&stream)?;
        for _ in 0..repeats {
            let (shared, stream) = (shape.shared_bytes, stream.cu_stream());
            // SAFETY: every parameter is 64 bits wide, and the caller vouches for the values.
            unsafe {
                result::launch_kernel(function, grid, team, shared, stream, &mut parameters)
            }?;
        }
        self.end.record(&stream)?;
        stream.synchronize()?;
        let milliseconds = self.start.elapsed_ms(&self.end)?;
        Ok(Duration::from_secs_f64(
            f64::from(milliseconds.max(0.0)) / 1e3,
        ))
    }
}

/// Host memory that the GPU writes directly, so that it can be read once the context is lost.
struct MappedMemory {
    host: *mut [u8; REPORT_BYTES],
    device: u64,
}

impl MappedMemory {
    fn zeroed() -> Result<Self> {
        // SAFETY: the memory has the size of its type, and is written before anything reads it.
        unsafe {
            let host = result::malloc_host(REPORT_BYTES, sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
            let mut memory = Self {
                host: host.cast(),
                device: 0,
            };
            memory.host.write_bytes(0, 1);
            sys::cuMemHostGetDevicePointer_v2(&mut memory.device, host, 0).result()?;
            Ok(memory)
        }
    }
}

impl Drop for MappedMemory {
    fn drop(&mut self) {
        // SAFETY: it came from `malloc_host`, and every launch has ended.
        let _ = unsafe { result::free_host(self.host.cast()) };
    }
}

fn describe(error: DriverError) -> String {
    let text = error.error_string().unwrap_or(c"unknown error");
    format!("{} ({:?})", text.to_string_lossy(), error.0)
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        let what = match error.0 {
            CUDA_ERROR_LAUNCH_FAILED | CUDA_ERROR_ILLEGAL_INSTRUCTION => "trap or fault on the GPU",
            _ => "NVIDIA's driver reports",
        };
        Self::Driver(format!("{what}: {}", describe(error)))
    }
}
