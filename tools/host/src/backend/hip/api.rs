//! The part of HIP's C interface that gridrt calls, as ROCm 6 and 7 have it.

use crate::{Error, Result};
use libloading::Library;
use std::{
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    sync::LazyLock,
};

/// The names that the library goes by, newest first.
const LIBRARIES: [&str; 3] = ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"];

pub const NOT_FOUND: Status = Status(500);
pub const LIMIT_STACK_SIZE: c_int = 0;
pub const FUNCTION_MAX_THREADS: c_int = 0;
pub const FUNCTION_SHARED_BYTES: c_int = 1;
pub const HOST_MEMORY_MAPPED: c_uint = 2;
pub const HOST_MEMORY_COHERENT: c_uint = 1 << 30;

/// A module, function, event or stream.
pub type Handle = *mut c_void;

/// What every call returns.
#[derive(Clone, Copy, PartialEq)]
#[must_use]
#[repr(transparent)]
pub struct Status(c_int);

/// `hipDeviceProp_tR0600`, with bytes for the members that gridrt does not read.
#[repr(C)]
pub struct Properties {
    pub name: [u8; 256],
    before_shared_bytes: [u8; 40],
    pub shared_bytes: usize,
    before_processors: [u8; 84],
    pub processors: c_int,
    before_architecture: [u8; 768],
    pub architecture: [u8; 256],
    rest: [u8; 56],
}

const _: () = assert!(size_of::<Properties>() == 1472);

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)+) => {
        /// The library's functions. It stays loaded until the process ends.
        #[allow(non_snake_case, clippy::type_complexity)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)+
        }

        fn resolve(library: &'static Library) -> Result<Api, String> {
            Ok(Api {$(
                // SAFETY: the table gives each function the type that HIP's header does.
                $name: *unsafe { library.get(stringify!($name)) }.map_err(|_| {
                    concat!("AMD's HIP library lacks ", stringify!($name), ": install ROCm 6.3 or later")
                })?,
            )+})
        }
    };
}

functions! {
    hipGetErrorName(Status) -> *const c_char;
    hipInit(c_uint) -> Status;
    hipGetDevicePropertiesR0600(*mut Properties, c_int) -> Status;
    hipSetDevice(c_int) -> Status;
    hipDeviceSetLimit(c_int, usize) -> Status;
    hipMalloc(*mut u64, usize) -> Status;
    hipFree(u64) -> Status;
    hipMemcpyHtoD(u64, *const u8, usize) -> Status;
    hipMemcpyDtoH(*mut u8, u64, usize) -> Status;
    hipHostMalloc(*mut *mut u8, usize, c_uint) -> Status;
    hipHostGetDevicePointer(*mut u64, *mut u8, c_uint) -> Status;
    hipHostFree(*mut u8) -> Status;
    hipModuleLoadData(*mut Handle, *const u8) -> Status;
    hipModuleUnload(Handle) -> Status;
    hipModuleGetGlobal(*mut u64, *mut usize, Handle, *const c_char) -> Status;
    hipModuleGetFunction(*mut Handle, Handle, *const c_char) -> Status;
    hipFuncGetAttribute(*mut c_int, c_int, Handle) -> Status;
    hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, Handle, c_int, usize) -> Status;
    hipModuleLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *mut c_void, *mut *mut c_void) -> Status;
    hipModuleLaunchCooperativeKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *mut c_void) -> Status;
    hipEventCreate(*mut Handle) -> Status;
    hipEventRecord(Handle, Handle) -> Status;
    hipEventElapsedTime(*mut f32, Handle, Handle) -> Status;
    hipEventDestroy(Handle) -> Status;
    hipStreamSynchronize(Handle) -> Status;
}

impl Api {
    /// The library, or why it cannot be used.
    pub fn get() -> Result<&'static Self, String> {
        static API: LazyLock<Result<Api, String>> = LazyLock::new(|| {
            // SAFETY: the library's initialisers have no precondition.
            let open = |name| unsafe { Library::new(name) }.ok();
            let library = (LIBRARIES.into_iter().find_map(open))
                .ok_or("no AMD driver found: libamdhip64.so is not on the library path")?;
            resolve(Box::leak(Box::new(library)))
        });
        API.as_ref().map_err(String::clone)
    }

    pub fn check(&self, status: Status) -> Result<()> {
        if status == Status(0) {
            return Ok(());
        }
        // SAFETY: it gives a static string for any number.
        let name = unsafe { CStr::from_ptr((self.hipGetErrorName)(status)) };
        let name = name.to_string_lossy();
        Err(Error::Driver(format!("AMD's driver reports {name}")))
    }

    /// Makes a call that gives its result through a pointer.
    ///
    /// # Safety
    ///
    /// All zeroes is a valid `T`.
    pub unsafe fn output<T>(&self, call: impl FnOnce(*mut T) -> Status) -> Result<T> {
        // SAFETY: the caller vouches for the type.
        let mut value = unsafe { std::mem::zeroed() };
        self.check(call(&raw mut value)).map(|()| value)
    }
}
