//! The entry points that clang calls. Each trusts its arguments to be as clang passes them.

use crate::abi::{Binary, Item, KernelArguments, Lists, Map};
use crate::target::{self, HOST, or_exit, with_target};
use anyhow::anyhow;
use std::ffi::c_void;

/// Whether a `device` clause means the simulator, and not the host.
fn is_offloaded(mut device: i64) -> bool {
    if device == -1 {
        // SAFETY: libomp, which every OpenMP program links, defines this function with this type.
        device = unsafe {
            let getter = libc::dlsym(libc::RTLD_DEFAULT, c"omp_get_default_device".as_ptr());
            std::mem::transmute::<*mut c_void, Option<extern "C" fn() -> i32>>(getter)
                .map_or(0, |get| get().into())
        };
    }
    if device != 0 && device != i64::from(HOST) {
        or_exit(Err(anyhow!("there is no device {device}")))
    }
    device == 0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __tgt_register_lib(binary: &Binary) {
    // SAFETY: clang wrote the description.
    or_exit(unsafe { target::load(binary) });
}

/// The device lives until the process ends.
#[unsafe(no_mangle)]
extern "C" fn __tgt_unregister_lib(_binary: &Binary) {}

/// Returns 0, or else makes the program run the region on the host.
#[unsafe(no_mangle)]
unsafe extern "C" fn __tgt_target_kernel(
    _location: *const c_void,
    device: i64,
    teams: i32,
    _threads: i32,
    region: u64,
    request: &KernelArguments,
) -> i32 {
    if !is_offloaded(device) {
        return -1;
    }
    // A region with no `teams` construct passes -1.
    let teams = if teams == -1 { 1 } else { request.teams[0] };
    // SAFETY: clang wrote the lists.
    with_target(|target| unsafe {
        let (written, items) = request.lists.items(request.count);
        target.mappings.enter(&mut target.device, &items)?;
        target.launch(region, request, teams, &written)?;
        target.mappings.exit(&mut target.device, &items)
    });
    0
}

/// Defines a data construct. clang runs the `nowait` form in a task, so it too can block.
macro_rules! data_construct {
    ($method:ident: $($name:ident),*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            _location: *const c_void,
            device: i64,
            count: u32,
            bases: *mut u64,
            starts: *const u64,
            sizes: *const u64,
            maps: *const Map,
            names: *const c_void,
            mappers: *const c_void,
        ) {
            if !is_offloaded(device) {
                return;
            }
            let lists = Lists { bases, starts, sizes, maps, names, mappers: mappers.cast() };
            // SAFETY: clang wrote the lists, and expects device addresses back in `bases`.
            with_target(|target| unsafe {
                let (written, items) = lists.items(count);
                target.mappings.$method(&mut target.device, &items)?;
                for (index, item) in written.iter().enumerate() {
                    if stringify!($method) == "enter" && item.map.contains(Map::RETURN) {
                        *bases.add(index) = target.mappings.device_base(item);
                    }
                }
                Ok(())
            })
        }
    )*};
}

data_construct!(enter: __tgt_target_data_begin_mapper, __tgt_target_data_begin_nowait_mapper);
data_construct!(exit: __tgt_target_data_end_mapper, __tgt_target_data_end_nowait_mapper);
data_construct!(update: __tgt_target_data_update_mapper, __tgt_target_data_update_nowait_mapper);

#[unsafe(no_mangle)]
extern "C" fn __tgt_mapper_num_components(items: &mut Vec<Item>) -> usize {
    items.len()
}

#[unsafe(no_mangle)]
extern "C" fn __tgt_push_mapper_component(
    items: &mut Vec<Item>,
    base: u64,
    start: u64,
    size: u64,
    map: Map,
) {
    items.push(Item {
        base,
        start,
        size,
        map,
    });
}
