//! An AMD GPU as a device, through ROCm's HIP library, which is loaded at run time.
//!
//! Everything runs in order on the null stream of the first GPU. This has run only against a
//! stand-in for the library.

mod api;
mod card;
mod last_words;

pub use card::Card;

use super::{Backend, Limits, STACK_BYTES, c_name, from_milliseconds, pointers_to};
use crate::{Error, Result, Shape};
use api::{Api, Handle, Status};
use gridrt_image::{Image, Kernel};
use last_words::LastWords;
use std::{
    ffi::c_int,
    ptr::{self, null_mut},
    time::Duration,
};

/// A team gets its shared memory in blocks of this size.
const SHARED_BLOCK_BYTES: u32 = 512;

/// Something of the driver's, and the call that releases it.
struct Owned<T: Copy>(T, unsafe extern "C" fn(T) -> Status);

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: it is released once, and every launch has ended.
        let _ = unsafe { self.1(self.0) };
    }
}

struct Mailbox {
    // First, so that it is dropped before the memory that it reads.
    _last_words: LastWords,
    memory: Owned<*mut u8>,
    bytes: usize,
}

pub struct Hip {
    api: &'static Api,
    card: Card,
    module: Owned<Handle>,
    /// What the module was loaded from. HIP reads it again when a kernel is first used.
    code: Vec<u8>,
    mailbox: Option<Mailbox>,
    start: Owned<Handle>,
    end: Owned<Handle>,
}

impl Hip {
    pub fn load(image: &Image) -> Result<Self> {
        let card = Card::first().map_err(Error::NoHardware)?;
        let api = Api::get().map_err(Error::NoHardware)?;
        let code = image.native.clone();
        // SAFETY: the GPU exists, and each call gets room for its result.
        unsafe {
            api.check((api.hipSetDevice)(0))?;
            api.check((api.hipDeviceSetLimit)(api::LIMIT_STACK_SIZE, STACK_BYTES))?;
            let event = || api.output(|out| (api.hipEventCreate)(out));
            Ok(Self {
                api,
                card,
                module: load_module(api, &code)?,
                code,
                mailbox: None,
                start: Owned(event()?, api.hipEventDestroy),
                end: Owned(event()?, api.hipEventDestroy),
            })
        }
    }

    fn function(&self, kernel: &Kernel) -> Result<Handle> {
        let (api, name) = (self.api, c_name(&kernel.symbol));
        // SAFETY: the module is loaded.
        unsafe { api.output(|out| (api.hipModuleGetFunction)(out, self.module.0, name.as_ptr())) }
    }

    fn attribute(&self, function: Handle, which: c_int) -> Result<u32> {
        let api = self.api;
        // SAFETY: the function belongs to the loaded module.
        let value = unsafe { api.output(|out| (api.hipFuncGetAttribute)(out, which, function)) };
        value.map(c_int::unsigned_abs)
    }
}

fn load_module(api: &Api, code: &[u8]) -> Result<Owned<Handle>> {
    // SAFETY: a code object says where it ends.
    let module = unsafe { api.output(|out| (api.hipModuleLoadData)(out, code.as_ptr())) }?;
    Ok(Owned(module, api.hipModuleUnload))
}

impl Backend for Hip {
    fn alloc(&mut self, bytes: usize) -> Result<u64> {
        // SAFETY: the call gets room for an address.
        unsafe { self.api.output(|out| (self.api.hipMalloc)(out, bytes)) }
    }

    fn free(&mut self, address: u64) -> Result<()> {
        // SAFETY: each address is freed once, and every launch has ended.
        self.api.check(unsafe { (self.api.hipFree)(address) })
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: callers stay within their allocation.
        let status = unsafe { (self.api.hipMemcpyHtoD)(address, bytes.as_ptr(), bytes.len()) };
        self.api.check(status)
    }

    fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: callers stay within their allocation.
        let status = unsafe { (self.api.hipMemcpyDtoH)(bytes.as_mut_ptr(), address, bytes.len()) };
        self.api.check(status)
    }

    fn global(&mut self, name: &str) -> Result<Option<u64>> {
        let (mut address, mut size, name) = (0, 0, c_name(name));
        let find = self.api.hipModuleGetGlobal;
        // SAFETY: the module is loaded.
        match unsafe { find(&mut address, &mut size, self.module.0, name.as_ptr()) } {
            api::NOT_FOUND => Ok(None),
            status => self.api.check(status).map(|()| Some(address)),
        }
    }

    fn reset(&mut self) -> Result<()> {
        self.module = load_module(self.api, &self.code)?;
        Ok(())
    }

    fn new_mailbox(&mut self, bytes: usize) -> Result<u64> {
        let (api, flags) = (
            self.api,
            api::HOST_MEMORY_MAPPED | api::HOST_MEMORY_COHERENT,
        );
        // SAFETY: the memory has this size, is zeroed first, and outlives its last words.
        unsafe {
            let host = api.output(|out| (api.hipHostMalloc)(out, bytes, flags))?;
            let memory = Owned(host, api.hipHostFree);
            host.write_bytes(0, bytes);
            let address = api.output(|out| (api.hipHostGetDevicePointer)(out, host, 0))?;
            let last_words = LastWords::of(host.cast());
            self.mailbox = Some(Mailbox {
                _last_words: last_words.map_err(|error| Error::Driver(error.to_string()))?,
                memory,
                bytes,
            });
            Ok(address)
        }
    }

    fn with_mailbox(&mut self, visit: &mut dyn FnMut(&mut [u8])) -> Result<()> {
        let mailbox = self.mailbox.as_ref().expect("the device has made one");
        // SAFETY: the memory is allocated and initialised, and every launch has ended.
        visit(unsafe { &mut *ptr::slice_from_raw_parts_mut(mailbox.memory.0, mailbox.bytes) });
        Ok(())
    }

    fn limits(&mut self, kernel: &Kernel) -> Result<Limits> {
        let function = self.function(kernel)?;
        let declared = self.attribute(function, api::FUNCTION_SHARED_BYTES)?;
        Ok(Limits {
            team_size: self.attribute(function, api::FUNCTION_MAX_THREADS)?,
            shared_bytes: self.card.shared_bytes.saturating_sub(declared),
        })
    }

    fn resident_teams(&mut self, kernel: &Kernel, shape: Shape) -> Result<u32> {
        let (api, function) = (self.api, self.function(kernel)?);
        let declared = self.attribute(function, api::FUNCTION_SHARED_BYTES)?;
        // HIP divides by the exact size, and so would count teams that have no room.
        let taken = (declared + shape.shared_bytes).next_multiple_of(SHARED_BLOCK_BYTES);
        let (threads, shared) = (shape.team_size.count() as i32, (taken - declared) as usize);
        let occupancy = api.hipModuleOccupancyMaxActiveBlocksPerMultiprocessor;
        // SAFETY: the function belongs to the loaded module.
        let each = unsafe { api.output(|out| occupancy(out, function, threads, shared)) }?;
        Ok(each.unsigned_abs() * self.card.processors)
    }

    unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        shape: Shape,
        words: &[u64],
        repeats: u32,
    ) -> Result<Duration> {
        let (api, function, stream) = (self.api, self.function(kernel)?, null_mut());
        let mut parameters = pointers_to(words);
        let ([gx, gy, gz], [x, y, z]) = (shape.teams.0, shape.team_size.0);
        let (shared, list) = (shape.shared_bytes, parameters.as_mut_ptr());
        let (plain, together) = (
            api.hipModuleLaunchKernel,
            api.hipModuleLaunchCooperativeKernel,
        );
        let (start, end, no_extra) = (self.start.0, self.end.0, null_mut());
        // SAFETY: every parameter is 64 bits wide, and the caller vouches for the values.
        unsafe {
            api.check((api.hipEventRecord)(start, stream))?;
            for _ in 0..repeats {
                api.check(match kernel.cooperative {
                    true => together(function, gx, gy, gz, x, y, z, shared, stream, list),
                    false => plain(
                        function, gx, gy, gz, x, y, z, shared, stream, list, no_extra,
                    ),
                })?;
            }
            api.check((api.hipEventRecord)(end, stream))?;
            api.check((api.hipStreamSynchronize)(stream))?;
            let elapsed = api.output(|out| (api.hipEventElapsedTime)(out, start, end))?;
            Ok(from_milliseconds(elapsed))
        }
    }
}
