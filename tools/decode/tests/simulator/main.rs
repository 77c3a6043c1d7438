//! Runs C kernels, compiled by clang, on the simulator.

mod faults;
mod language;
mod progress;
mod vendor;

use gridrt_gpu::{Gpu, Vendor};
use gridrt_llvm::Context;
use gridrt_sim::{Device, Fault, Launch, Options, Program};
use std::{env, process::Command};

const GPUS: [&str; 3] = ["sm_90", "gfx90a", "gfx1100"];
/// The size of the buffer that each kernel gets.
const WORDS: usize = 4096;

/// Runs clang on a file in `kernels`, and gives what it prints.
fn clang(file: &str, flags: &[&str]) -> Vec<u8> {
    let mut command = Command::new(env::var_os("GRIDRT_CLANG").unwrap_or("clang-22".into()));
    command.current_dir(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/simulator/kernels"
    ));
    let run = command.arg(file).args(flags).output();
    let run = run.expect("these tests need clang 22, which scripts/setup installs");
    assert!(
        run.status.success(),
        "{}",
        String::from_utf8_lossy(&run.stderr)
    );
    run.stdout
}

fn compile(file: &str, gpu: &str, flags: &[&str]) -> Program {
    let gpu: Gpu = gpu.parse().unwrap();
    let target = format!("--target={}", gpu.vendor().triple());
    let processor = match gpu.vendor() {
        Vendor::Nvidia => [&format!("-march={gpu}"), "--cuda-feature=+ptx80"],
        Vendor::Amd => [&format!("-mcpu={gpu}"), "-nogpulib"],
    };
    let output = [
        "-O2",
        "-gline-tables-only",
        "-nostdlibinc",
        "-c",
        "-emit-llvm",
        "-o",
        "-",
    ];
    let bitcode = clang(
        file,
        &[&[&*target][..], &processor, &output, flags].concat(),
    );
    decode(&bitcode, gpu)
}

fn decode(module: &[u8], gpu: Gpu) -> Program {
    gridrt_decode::decode(Context::default().parse(module).unwrap(), gpu).unwrap()
}

/// A fresh device, and its buffer.
fn load(program: &Program, options: Options) -> (Device, u64) {
    let mut device = Device::new(program.clone(), options);
    let buffer = device.alloc(4 * WORDS as u64).unwrap();
    (device, buffer)
}

/// Launches a kernel, and gives the words of its buffer.
fn run(
    program: &Program,
    kernel: &str,
    shape: Launch,
    options: Options,
) -> Result<Vec<u32>, Fault> {
    let (mut device, buffer) = load(program, options);
    device.launch(kernel, shape, &[buffer])?;
    let mut words = [[0; 4]; WORDS];
    device.read(buffer, words.as_flattened_mut())?;
    Ok(words.map(u32::from_le_bytes).into())
}

fn seeded(seed: u64) -> Options {
    Options {
        seed,
        ..Options::default()
    }
}
