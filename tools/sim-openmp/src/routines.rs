//! The device routines of `omp.h` that libomp leaves to the offloading library.

use crate::mapping::host_bytes;
use crate::target::{HOST, with_target};
use std::slice;

const FAILURE: i32 = -1;

#[unsafe(no_mangle)]
extern "C" fn omp_get_num_devices() -> i32 {
    1
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_initial_device() -> i32 {
    HOST
}

/// The host's copy of a target region refers to this. The host has no such memory.
#[unsafe(no_mangle)]
extern "C" fn llvm_omp_target_dynamic_shared_alloc() -> u64 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn llvm_omp_get_dynamic_shared() -> u64 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn omp_target_alloc(size: u64, device: i32) -> u64 {
    match device {
        _ if size == 0 => 0,
        // SAFETY: `malloc` has no precondition.
        HOST => unsafe { libc::malloc(size as usize) as u64 },
        0 => with_target(|target| Ok(target.device.alloc(size).unwrap_or(0))),
        _ => 0,
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_target_free(block: u64, device: i32) {
    match device {
        _ if block == 0 => {}
        // SAFETY: the program got the block from `omp_target_alloc`.
        HOST => unsafe { libc::free(block as *mut _) },
        _ => with_target(|target| Ok(target.device.free(block)?)),
    }
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_mapped_ptr(pointer: u64, device: i32) -> u64 {
    match device {
        HOST => pointer,
        0 => with_target(|target| Ok(target.mappings.translate(pointer, pointer, 1).unwrap_or(0))),
        _ => 0,
    }
}

#[unsafe(no_mangle)]
extern "C" fn omp_target_is_present(pointer: u64, device: i32) -> i32 {
    (omp_get_mapped_ptr(pointer, device) != 0).into()
}

#[unsafe(no_mangle)]
extern "C" fn omp_target_is_accessible(_pointer: u64, _size: u64, device: i32) -> i32 {
    (device == HOST).into()
}

#[unsafe(no_mangle)]
extern "C" fn omp_target_associate_ptr(
    host: u64,
    block: u64,
    size: u64,
    offset: u64,
    device: i32,
) -> i32 {
    if device != 0 || host == 0 || ![0, block + offset].contains(&omp_get_mapped_ptr(host, device))
    {
        return FAILURE;
    }
    with_target(|target| {
        target.mappings.associate(host, size, block + offset);
        Ok(0)
    })
}

#[unsafe(no_mangle)]
extern "C" fn omp_target_disassociate_ptr(host: u64, device: i32) -> i32 {
    if device == 0 && with_target(|target| Ok(target.mappings.disassociate(host))) {
        0
    } else {
        FAILURE
    }
}

/// # Safety
/// On the host, the program owns the bytes at `to`.
unsafe fn write(to: u64, bytes: &[u8], device: i32) {
    match device {
        // SAFETY: the caller's promise.
        HOST => unsafe { host_bytes(to, bytes.len() as u64) }.copy_from_slice(bytes),
        _ => with_target(|target| Ok(target.device.write(to, bytes)?)),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_target_memset(to: u64, value: i32, size: usize, device: i32) -> u64 {
    if to != 0 {
        // SAFETY: the program names its own memory.
        unsafe { write(to, &vec![value as u8; size], device) };
    }
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_target_memcpy(
    to: u64,
    from: u64,
    size: u64,
    to_offset: u64,
    from_offset: u64,
    to_device: i32,
    from_device: i32,
) -> i32 {
    if size == 0 {
        return 0;
    }
    if to == 0
        || from == 0
        || [to_device, from_device]
            .iter()
            .any(|d| !(0..=HOST).contains(d))
    {
        return FAILURE;
    }
    let mut bytes = vec![0; size as usize];
    // SAFETY: the program names its own memory.
    unsafe {
        match from_device {
            HOST => bytes.copy_from_slice(host_bytes(from + from_offset, size)),
            _ => with_target(|target| Ok(target.device.read(from + from_offset, &mut bytes)?)),
        }
        write(to + to_offset, &bytes, to_device);
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_target_memcpy_rect(
    to: u64,
    from: u64,
    element: u64,
    dimensions: i32,
    volume: *const u64,
    to_offsets: *const u64,
    from_offsets: *const u64,
    to_sides: *const u64,
    from_sides: *const u64,
    to_device: i32,
    from_device: i32,
) -> i32 {
    // With no pointers, the program asks how many dimensions there may be.
    if to == 0 && from == 0 {
        return i32::MAX;
    }
    let Ok(dimensions @ 1..) = usize::try_from(dimensions) else {
        return FAILURE;
    };
    // SAFETY: each list has one number for each dimension.
    let list = |start| unsafe { slice::from_raw_parts::<u64>(start, dimensions) };
    let (volume, row) = (list(volume), list(volume)[dimensions - 1]);
    let offset = |mut index: u64, offsets, sides| {
        let (mut offset, mut stride) = (0, element);
        for axis in (0..dimensions).rev() {
            offset += stride * (list(offsets)[axis] + index % volume[axis]);
            (index, stride) = (index / volume[axis], stride * list(sides)[axis]);
        }
        offset
    };
    let mut results = (0..volume.iter().product())
        .step_by(row.max(1) as usize)
        .map(|index| {
            let (there, here) = (
                offset(index, to_offsets, to_sides),
                offset(index, from_offsets, from_sides),
            );
            // SAFETY: the program names its own memory.
            unsafe {
                omp_target_memcpy(to, from, row * element, there, here, to_device, from_device)
            }
        });
    results.find(|&result| result != 0).unwrap_or(0)
}
