//! Turns linked LLVM IR into a program for gridrt's simulator.
//!
//! What it does not know becomes an instruction that faults, so that any module can be decoded.

mod amdgcn;
mod arithmetic;
mod call;
mod constant;
mod function;
mod intrinsic;
mod ir;
mod lines;
mod memory;
mod nvptx;
mod order;
mod types;
mod unit;

use anyhow::Result;
use gridrt_gpu::{Gpu, Vendor};
use gridrt_llvm::{Module, Target};
use gridrt_sim::Program;

/// Decodes a linked, optimised module.
pub fn decode(mut module: Module<'_>, gpu: Gpu) -> Result<Program> {
    for function in module.functions() {
        ir::allow_passes(function);
    }
    let passes = match gpu.vendor() {
        // One latch per loop lets lanes reconverge in each iteration.
        Vendor::Nvidia => "lower-switch,loop-simplify",
        // The back end's own passes, which decide where a wave reconverges.
        Vendor::Amd => {
            "lower-switch,amdgpu-unify-divergent-exit-nodes,fix-irreducible,unify-loop-exits,structurizecfg"
        }
    };
    // Like the back ends, `sink` leaves a load to the lanes that use its result.
    let passes = format!("function(unreachableblockelim,lower-constant-intrinsics,sink,{passes})");
    module.run_passes(&passes, Some(&Target::new(gpu)?))?;
    unit::Unit::decode(&module, gpu)
}
