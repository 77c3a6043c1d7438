//! The one simulated device: loads the program's image and launches its kernels.

use crate::abi::{Binary, Entry, Item, KernelArguments, Map};
use crate::geometry::{Configuration, Request};
use crate::mapping::{Mappings, host_bytes};
use anyhow::{Context as _, Result, ensure};
use gridrt_gpu::{Gpu, Vendor};
use gridrt_llvm::Context;
use gridrt_sim::{Device, Launch, Options};
use std::collections::HashMap;
use std::ffi::CStr;
use std::sync::{Mutex, PoisonError};
use std::{env, ptr};

/// The number that stands for the host.
pub const HOST: i32 = 1;
/// Starts the container that clang wraps an image in.
const CONTAINER_MAGIC: &[u8] = b"\x10\xff\x10\xad";
const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

static TARGET: Mutex<Option<Target>> = Mutex::new(None);

pub struct Target {
    pub device: Device,
    pub mappings: Mappings,
    /// By the host address that stands for each.
    kernels: HashMap<u64, String>,
}

/// Ends the program if there is an error, as the real library does when offloading is mandatory.
pub fn or_exit<T>(outcome: Result<T>) -> T {
    outcome.unwrap_or_else(|error| {
        // SAFETY: neither call has a precondition. Exit handlers would wait for our lock.
        unsafe {
            libc::fflush(ptr::null_mut());
            eprintln!("error: {error:#}");
            libc::_exit(1)
        }
    })
}

/// Gives `work` the device. A program with no device code gets an empty one.
pub fn with_target<T>(work: impl FnOnce(&mut Target) -> Result<T>) -> T {
    let mut target = TARGET.lock().unwrap_or_else(PoisonError::into_inner);
    or_exit(work(
        target.get_or_insert_with(|| or_exit(Target::new(b""))),
    ))
}

/// Loads the executable's device code.
///
/// # Safety
/// `binary` is as clang wrote it.
pub unsafe fn load(binary: &Binary) -> Result<()> {
    ensure!(
        binary.image_count == 1,
        "the simulator needs device code for exactly one GPU"
    );
    // SAFETY: the caller's promise.
    let (image, entries) = unsafe { ((*binary.images).bytes.get(), binary.entries.get()) };
    let mut target =
        Target::new(bitcode(image).context("the program's device code is not bitcode")?)?;
    for entry in entries {
        if entry.flags & Entry::REQUIRES != 0 {
            ensure!(
                entry.data & Entry::UNIFIED_MEMORY == 0,
                "the simulator has no unified shared memory"
            );
            continue;
        }
        // SAFETY: the caller's promise.
        let name = unsafe { CStr::from_ptr(entry.name) }.to_string_lossy();
        if entry.size == 0 {
            target.kernels.insert(entry.address, name.into_owned());
        } else if let Some((address, _)) = target
            .device
            .global(&name)
            .filter(|_| entry.flags & Entry::INDIRECT == 0)
        {
            target
                .mappings
                .associate(entry.address, entry.size, address);
        }
    }
    for constructor in target.device.program().constructors.clone() {
        target.run(&constructor, Launch::linear(1, 1), &[])?;
    }
    let earlier = TARGET
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .replace(target);
    ensure!(
        earlier.is_none(),
        "the simulator cannot load device code from shared libraries"
    );
    Ok(())
}

/// The bitcode in an image, which may be in a container.
fn bitcode(image: &[u8]) -> Option<&[u8]> {
    let word = |at: usize| Some(usize::from_le_bytes(*image.get(at..)?.first_chunk()?));
    let mut code = image;
    if image.starts_with(CONTAINER_MAGIC) {
        let entry = word(16)?;
        code = image.get(word(entry + 24)?..)?.get(..word(entry + 32)?)?;
    }
    code.starts_with(BITCODE_MAGIC).then_some(code)
}

impl Target {
    fn new(module: &[u8]) -> Result<Self> {
        let context = Context::default();
        let module = context.parse(module)?;
        let gpu = (module.functions().iter()).find_map(|code| code.attribute("target-cpu"));
        let (gpu, options): (Gpu, _) = (
            // Without any code, all GPUs are alike.
            gpu.as_deref().unwrap_or("sm_90").parse()?,
            Options {
                allow_repeated_stores: true,
                ..Options::from_env()?
            },
        );
        let resident_warps = u64::from(options.resident_teams * 1024 / gpu.warp_size());
        let mut device = Device::new(gridrt_decode::decode(module, gpu)?, options);
        if let Some((address, _)) = device.global("__omp_rtl_device_environment") {
            let clock_hertz = if gpu.vendor() == Vendor::Amd {
                100_000_000
            } else {
                1_000_000_000
            };
            let debug = env::var("LIBOMPTARGET_DEVICE_RTL_DEBUG").ok();
            let debug: u32 = debug.and_then(|bits| bits.parse().ok()).unwrap_or(0);
            // The device count is the second half of the first word.
            let words: [u64; 6] = [
                1 << 32 | u64::from(debug),
                0,
                clock_hertz,
                0,
                0,
                resident_warps,
            ];
            device.write(address, words.map(u64::to_le_bytes).as_flattened())?;
        }
        Ok(Self {
            device,
            mappings: Mappings::default(),
            kernels: HashMap::new(),
        })
    }

    /// Runs a target region whose `items` have been mapped.
    ///
    /// # Safety
    /// The items are as clang passed them.
    pub unsafe fn launch(
        &mut self,
        region: u64,
        request: &KernelArguments,
        teams: u32,
        items: &[Item],
    ) -> Result<()> {
        let name = self
            .kernels
            .get(&region)
            .context("a target region has no kernel")?
            .clone();
        let mut shape = Launch {
            grid: request.teams.map(|n| n.max(1)),
            team: request.threads.map(|n| n.max(1)),
            dynamic_shared: request.dynamic_shared,
        };
        let (mut args, mut temporaries) = (vec![u64::MAX], Vec::new());
        let mut temporary = |device: &mut Device, bytes: &[u8]| -> Result<u64> {
            let address = device.alloc(bytes.len() as u64)?;
            temporaries.push(address);
            Ok(device.write(address, bytes).map(|()| address)?)
        };
        // A kernel with no environment is bare, and gets the shape as written.
        if let Some((address, _)) = self.device.global(&format!("{name}_kernel_environment")) {
            let mut bytes = [0; 28];
            self.device.read(address, &mut bytes)?;
            let kernel = Configuration::parse(&bytes);
            let request = Request {
                teams,
                threads: request.threads[0],
                trips: request.trips,
            };
            let (teams, threads) = kernel.shape(self.device.program().gpu, request);
            (shape.grid, shape.team) = ([teams, 1, 1], [threads, 1, 1]);
            if kernel.reduction_bytes != 0 {
                // The real buffer is recycled without being cleared.
                let buffer = temporary(
                    &mut self.device,
                    &vec![0xcd; kernel.reduction_bytes as usize],
                )?;
                args[0] = temporary(
                    &mut self.device,
                    [0, buffer].map(u64::to_le_bytes).as_flattened(),
                )?;
            }
        }
        for item in items
            .iter()
            .filter(|item| item.map.contains(Map::PARAMETER))
        {
            // SAFETY: the caller's promise.
            args.push(unsafe {
                if item.map.contains(Map::LITERAL) {
                    item.base
                } else if item.map.contains(Map::PRIVATE) {
                    let copy = temporary(&mut self.device, host_bytes(item.start, item.size))?;
                    copy.wrapping_add(item.base.wrapping_sub(item.start))
                } else {
                    self.mappings.device_base(item)
                }
            });
        }
        self.run(&name, shape, &args)?;
        Ok(temporaries
            .into_iter()
            .try_for_each(|address| self.device.free(address))?)
    }

    fn run(&mut self, name: &str, shape: Launch, args: &[u64]) -> Result<()> {
        let outcome = self.device.launch(name, shape, args);
        let output = self.device.take_output();
        // SAFETY: the precision keeps `printf` within the bytes. It shares the program's buffer.
        unsafe { libc::printf(c"%.*s".as_ptr(), output.len() as i32, output.as_ptr()) };
        let counts = outcome?;
        if self.device.options_mut().show_counts {
            let [teams, threads] =
                [shape.grid, shape.team].map(|sides| sides.iter().product::<u32>());
            eprintln!("{name}, {teams} teams of {threads}: {counts}");
        }
        Ok(())
    }
}
