//! An NVIDIA GPU as a device, through the driver's library, which is loaded at run time.
//!
//! Everything runs in order on the default stream of the first GPU's primary context. The types
//! are not `Send`, so that context stays current.

mod card;
mod module;

pub use card::Card;

use super::{Backend, Limits, STACK_BYTES, from_milliseconds, pointers_to};
use crate::{Error, Result, Shape};
use cudarc::driver::{
    CudaContext, CudaEvent, DriverError, result,
    sys::{
        self, CUdevice_attribute::*, CUevent_flags::CU_EVENT_DEFAULT, CUfunction_attribute::*,
        CUresult::*,
    },
};
use gridrt_image::{Image, Kernel};
use module::Module;
use std::{ptr, sync::Arc, time::Duration};

pub struct Cuda {
    module: Module,
    /// What the module was loaded from.
    code: Vec<u8>,
    mailbox: Option<MappedMemory>,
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
            code = module::compile_separately(&code, module::REGISTERS_OF_ANY_TEAM)?;
        } else if image.calls_are_cold {
            code = module::compile_separately(&code, module::REGISTERS_AT_FULL_OCCUPANCY)?;
        }
        Ok(Self {
            module: Module::load(&code)?,
            code,
            mailbox: None,
            start: context.new_event(Some(CU_EVENT_DEFAULT))?,
            end: context.new_event(Some(CU_EVENT_DEFAULT))?,
            context,
        })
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

    fn new_mailbox(&mut self, bytes: usize) -> Result<u64> {
        Ok(self.mailbox.insert(MappedMemory::zeroed(bytes)?).device)
    }

    fn with_mailbox(&mut self, visit: &mut dyn FnMut(&mut [u8])) -> Result<()> {
        let mailbox = self.mailbox.as_ref().expect("the device has made one");
        // SAFETY: the memory is allocated and initialised, and every launch has ended.
        visit(unsafe { &mut *mailbox.host });
        Ok(())
    }

    fn limits(&mut self, kernel: &Kernel) -> Result<Limits> {
        let function = self.module.function(&kernel.symbol)?;
        // SAFETY: the function belongs to the loaded module.
        let attribute =
            |which| unsafe { result::function::get_function_attribute(function, which) };
        let most = CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
        let left = self.context.attribute(most)? - attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        // A kernel has 48 KiB until it asks for more.
        let allowance = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: as above.
        unsafe { result::function::set_function_attribute(function, allowance, left) }?;
        Ok(Limits {
            team_size: attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?.unsigned_abs(),
            shared_bytes: left.unsigned_abs(),
        })
    }

    fn resident_teams(&mut self, kernel: &Kernel, shape: Shape) -> Result<u32> {
        let function = self.module.function(&kernel.symbol)?;
        let (threads, shared) = (shape.team_size.count() as i32, shape.shared_bytes as usize);
        // SAFETY: the function belongs to the loaded module.
        let each = unsafe {
            result::occupancy::max_active_block_per_multiprocessor(function, threads, shared)
        }?;
        let processors = (self.context).attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        Ok((each * processors).unsigned_abs())
    }

    unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        shape: Shape,
        words: &[u64],
        repeats: u32,
    ) -> Result<Duration> {
        let function = self.module.function(&kernel.symbol)?;
        let mut parameters = pointers_to(words);
        let launch = match kernel.cooperative {
            true => result::launch_cooperative_kernel,
            false => result::launch_kernel,
        };
        let (grid, team) = (shape.teams.0.into(), shape.team_size.0.into());
        let stream = self.context.default_stream();
        self.start.record(&stream)?;
        for _ in 0..repeats {
            let (shared, stream) = (shape.shared_bytes, stream.cu_stream());
            // SAFETY: every parameter is 64 bits wide, and the caller vouches for the values.
            unsafe { launch(function, grid, team, shared, stream, &mut parameters) }?;
        }
        self.end.record(&stream)?;
        stream.synchronize()?;
        Ok(from_milliseconds(self.start.elapsed_ms(&self.end)?))
    }
}

/// Host memory that the GPU writes directly, so that it can be read once the context is lost.
struct MappedMemory {
    host: *mut [u8],
    device: u64,
}

impl MappedMemory {
    fn zeroed(bytes: usize) -> Result<Self> {
        // SAFETY: the memory has this size, and is written before anything reads it.
        unsafe {
            let host = result::malloc_host(bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
            let mut memory = Self {
                host: ptr::slice_from_raw_parts_mut(host.cast(), bytes),
                device: 0,
            };
            host.cast::<u8>().write_bytes(0, bytes);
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
