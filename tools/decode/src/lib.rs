//! Turns linked LLVM IR into a program for gridrt's simulator.

use gridrt_gpu::Gpu;
use gridrt_llvm::Module;
use gridrt_sim::Program;

/// Decodes a linked, optimised module.
pub fn decode(_module: Module<'_>, gpu: Gpu) -> anyhow::Result<Program> {
    Ok(Program { gpu })
}
