//! Measures how many lane-instructions the simulator executes in a second.

use gridrt_gpu::{Gpu, Vendor};
use gridrt_llvm::Context;
use gridrt_sim::{Device, Launch, Options};
use std::time::Instant;

const TEAMS: u32 = 64;
const THREADS: u32 = 256;
const ROUNDS: u32 = 200;

/// Each loop body makes `%next` from `%x`.
const WORKLOADS: [(&str, &str); 4] = [
    (
        "arithmetic",
        "%a = mul i32 %x, 1664525
         %b = lshr i32 %a, 13
         %c = xor i32 %a, %b
         %f = uitofp i32 %c to float
         %g = fmul float %f, 0.5
         %d = bitcast float %g to i32
         %next = add i32 %c, %d",
    ),
    (
        "global memory",
        "%index = add i32 %round, %own
         %slot = getelementptr i32, ptr %buffer, i32 %index
         %old = load i32, ptr %slot
         %next = add i32 %x, %old
         store i32 %next, ptr %slot",
    ),
    (
        "shared memory and barriers",
        "%mine = getelementptr i32, ptr addrspace(3) @tile, i32 %thread
         store i32 %x, ptr addrspace(3) %mine
         BARRIER
         %other = xor i32 %thread, 77
         %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %other
         %next = load i32, ptr addrspace(3) %theirs
         BARRIER",
    ),
    (
        "contended atomics",
        "%next = atomicrmw add ptr %buffer, i32 %x monotonic",
    ),
];

fn kernel(vendor: Vendor, body: &str) -> String {
    let (thread, team, barrier) = match vendor {
        Vendor::Nvidia => (
            "nvvm.read.ptx.sreg.tid.x",
            "nvvm.read.ptx.sreg.ctaid.x",
            "call void @llvm.nvvm.barrier.cta.sync.all(i32 0)",
        ),
        Vendor::Amd => (
            "amdgcn.workitem.id.x",
            "amdgcn.workgroup.id.x",
            "fence syncscope(\"workgroup\") release
             call void @llvm.amdgcn.s.barrier()
             fence syncscope(\"workgroup\") acquire",
        ),
    };
    let (triple, body) = (vendor.triple(), body.replace("BARRIER", barrier));
    format!(
        "target triple = \"{triple}\"
         @tile = addrspace(3) global [{THREADS} x i32] undef
         define void @kernel(ptr %buffer) {{
         entry:
           %thread = call i32 @llvm.{thread}()
           %team = call i32 @llvm.{team}()
           %first = mul i32 %team, {THREADS}
           %number = add i32 %first, %thread
           %own = mul i32 %number, {ROUNDS}
           br label %loop
         loop:
           %round = phi i32 [0, %entry], [%later, %loop]
           %x = phi i32 [%number, %entry], [%next, %loop]
           {body}
           %later = add i32 %round, 1
           %done = icmp eq i32 %later, {ROUNDS}
           br i1 %done, label %end, label %loop
         end:
           ret void
         }}"
    )
}

fn main() -> anyhow::Result<()> {
    println!(
        "{:8} {:28} {:>10} {:>10}  (million a second, best of 3)",
        "GPU", "workload", "no checks", "all checks"
    );
    for gpu in ["sm_90", "gfx90a"] {
        let gpu: Gpu = gpu.parse()?;
        for (name, body) in WORKLOADS {
            let text = kernel(gpu.vendor(), body);
            let program = gridrt_decode::decode(Context::default().parse(text.as_bytes())?, gpu)?;
            let mut device = Device::new(program, Options::default());
            let buffer = device.alloc((4 * TEAMS * THREADS * ROUNDS).into())?;
            let mut best = [0f64; 2];
            for checks in [false, true].repeat(3) {
                device.options_mut().checks = checks;
                let start = Instant::now();
                let counts = device.launch("kernel", Launch::linear(TEAMS, THREADS), &[buffer])?;
                let rate = counts.lane_instructions as f64 / start.elapsed().as_secs_f64() / 1e6;
                best[usize::from(checks)] = best[usize::from(checks)].max(rate);
            }
            println!("{gpu:8} {name:28} {:10.0} {:10.0}", best[0], best[1]);
        }
    }
    Ok(())
}
