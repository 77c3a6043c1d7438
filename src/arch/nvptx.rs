//! NVIDIA, sm_70 and up. Lanes make progress independently, so every warp operation names the
//! lanes that it waits for.
//!
//! All collectives are LLVM intrinsics: LLVM duplicates `asm!` across branches.

use super::{Attendance, Axis, Vote, WordReduction};
use core::ffi::{CStr, c_char};

intrinsics! {
    "llvm.nvvm.read.ptx.sreg.tid.x" fn tid_x() -> u32;
    "llvm.nvvm.read.ptx.sreg.tid.y" fn tid_y() -> u32;
    "llvm.nvvm.read.ptx.sreg.tid.z" fn tid_z() -> u32;
    "llvm.nvvm.read.ptx.sreg.ntid.x" fn ntid_x() -> u32;
    "llvm.nvvm.read.ptx.sreg.ntid.y" fn ntid_y() -> u32;
    "llvm.nvvm.read.ptx.sreg.ntid.z" fn ntid_z() -> u32;
    "llvm.nvvm.read.ptx.sreg.ctaid.x" fn ctaid_x() -> u32;
    "llvm.nvvm.read.ptx.sreg.ctaid.y" fn ctaid_y() -> u32;
    "llvm.nvvm.read.ptx.sreg.ctaid.z" fn ctaid_z() -> u32;
    "llvm.nvvm.read.ptx.sreg.nctaid.x" fn nctaid_x() -> u32;
    "llvm.nvvm.read.ptx.sreg.nctaid.y" fn nctaid_y() -> u32;
    "llvm.nvvm.read.ptx.sreg.nctaid.z" fn nctaid_z() -> u32;
    "llvm.nvvm.read.ptx.sreg.laneid" fn laneid() -> u32;
    "llvm.nvvm.read.ptx.sreg.clock64" fn clock64() -> u64;
    "llvm.nvvm.read.ptx.sreg.globaltimer" fn globaltimer() -> u64;
    "llvm.nvvm.read.ptx.sreg.gridid" fn gridid() -> u32;
    "llvm.nvvm.isspacep.local" fn isspacep_local(address: *const u8) -> bool;
    "llvm.nvvm.isspacep.shared" fn isspacep_shared(address: *const u8) -> bool;
    "llvm.nvvm.reflect" fn reflect(key: *const c_char) -> u32;
    "llvm.nvvm.activemask" fn activemask() -> u32;
    "llvm.nvvm.vote.ballot.sync" fn vote_ballot(mask: u32, predicate: bool) -> u32;
    "llvm.nvvm.shfl.sync.idx.i32" fn shfl_idx(mask: u32, word: u32, lane: u32, clamp: u32) -> u32;
    "llvm.nvvm.shfl.sync.up.i32" fn shfl_up(mask: u32, word: u32, delta: u32, clamp: u32) -> u32;
    "llvm.nvvm.shfl.sync.down.i32" fn shfl_down(mask: u32, word: u32, delta: u32, clamp: u32) -> u32;
    "llvm.nvvm.shfl.sync.bfly.i32" fn shfl_bfly(mask: u32, word: u32, flip: u32, clamp: u32) -> u32;
    "llvm.nvvm.match.any.sync.i32" fn match_any_sync(mask: u32, word: u32) -> u32;
    "llvm.nvvm.redux.sync.add" fn redux_add(word: u32, mask: u32) -> u32;
    "llvm.nvvm.redux.sync.and" fn redux_and(word: u32, mask: u32) -> u32;
    "llvm.nvvm.redux.sync.or" fn redux_or(word: u32, mask: u32) -> u32;
    "llvm.nvvm.redux.sync.xor" fn redux_xor(word: u32, mask: u32) -> u32;
    "llvm.nvvm.redux.sync.min" fn redux_min(word: u32, mask: u32) -> u32;
    "llvm.nvvm.redux.sync.max" fn redux_max(word: u32, mask: u32) -> u32;
    "llvm.nvvm.redux.sync.umin" fn redux_umin(word: u32, mask: u32) -> u32;
    "llvm.nvvm.redux.sync.umax" fn redux_umax(word: u32, mask: u32) -> u32;
    "llvm.nvvm.bar.warp.sync" fn bar_warp_sync(mask: u32);
    "llvm.nvvm.barrier.cta.sync.aligned.all" fn bar_sync_aligned(id: u32);
    "llvm.nvvm.barrier.cta.sync.all" fn bar_sync(id: u32);
    "llvm.nvvm.barrier.cta.sync.count" fn bar_sync_count(id: u32, threads: u32);
    "llvm.nvvm.barrier.cta.arrive.count" fn bar_arrive_count(id: u32, threads: u32);
    "llvm.nvvm.barrier.cta.red.and.all" fn bar_and(id: u32, predicate: bool) -> bool;
    "llvm.nvvm.barrier.cta.red.or.all" fn bar_or(id: u32, predicate: bool) -> bool;
    "llvm.nvvm.barrier.cta.red.popc.all" fn bar_popc(id: u32, predicate: bool) -> u32;
    "llvm.nvvm.barrier.cta.red.and.count" fn bar_and_count(id: u32, threads: u32, predicate: bool) -> bool;
    "llvm.nvvm.barrier.cta.red.or.count" fn bar_or_count(id: u32, threads: u32, predicate: bool) -> bool;
    "llvm.nvvm.barrier.cta.red.popc.count" fn bar_popc_count(id: u32, threads: u32, predicate: bool) -> u32;
    "llvm.nvvm.move.i32" fn move_word(word: u32) -> u32;
    "llvm.nvvm.nanosleep" fn nanosleep(nanoseconds: u32);
    "llvm.nvvm.exit" fn llvm_exit() -> !;
    "llvm.trap" fn llvm_trap() -> !;
    "__assertfail" fn assert_fail(message: *const c_char, file: *const c_char, line: u32, function: *const c_char, char_size: usize);
}

/// One bit per lane.
pub type LaneBits = u32;
/// The lanes that [`row_shift_up`] and [`row_sibling`] reach across.
pub const ROW_SIZE: u32 = 32;
/// Whether lanes of a warp can wait for each other in a spin loop.
pub const INDEPENDENT_LANES: bool = true;
/// Whether the GPU has the barrier of [`Attendance::Warps`].
pub const WARPS_CAN_MEET: bool = true;
/// Whether a read-modify-write keeps its ordering. LLVM 22 emits a plain `atom` for all of them.
pub const ORDERED_UPDATES: bool = false;
/// LLVM's name for the scope of a team.
pub const TEAM_SCOPE: &CStr = c"block";
/// LLVM's name for the scope of a GPU.
pub const DEVICE_SCOPE: &CStr = c"device";

const LAST_LANE: u32 = 31;
const TEAM_BARRIER: u32 = 0;
const WARPS_BARRIER: u32 = 1;

/// Defines a function that reads one of three special registers.
macro_rules! per_axis {
    ($(#[$doc:meta] $name:ident: $x:ident, $y:ident, $z:ident;)*) => {$(
        #[$doc]
        #[inline(always)]
        pub fn $name(axis: Axis) -> u32 {
            // SAFETY: any thread may read a special register.
            unsafe {
                match axis {
                    Axis::X => $x(),
                    Axis::Y => $y(),
                    Axis::Z => $z(),
                }
            }
        }
    )*};
}

per_axis! {
    /// This thread's place in its team.
    thread_id: tid_x, tid_y, tid_z;
    /// The team's extent.
    team_size: ntid_x, ntid_y, ntid_z;
    /// This team's place in the grid.
    team_id: ctaid_x, ctaid_y, ctaid_z;
    /// The grid's extent, in teams.
    grid_size: nctaid_x, nctaid_y, nctaid_z;
}

/// Lanes per warp.
#[inline(always)]
pub fn warp_size() -> u32 {
    32
}

/// This thread's place in its warp.
#[inline(always)]
pub fn lane_id() -> u32 {
    // SAFETY: any thread may read a special register.
    unsafe { laneid() }
}

/// The lanes that execute this instruction together.
///
/// This lane's bit is set anyway. Without the `or`, `ptxas` takes the mask to be the same in all
/// lanes that later run together, and lets two groups that meet at a collective share one's mask.
#[inline(always)]
pub fn active_lanes() -> LaneBits {
    // SAFETY: it waits for nobody.
    unsafe { activemask() | 1 << lane_id() }
}

/// The lanes of `mask` whose predicate is true.
///
/// # Safety
/// The lanes of `mask` that the warp has, this one among them, all make this call with that mask.
#[inline(always)]
pub unsafe fn ballot(mask: LaneBits, predicate: bool) -> LaneBits {
    // SAFETY: the caller vouches for the mask.
    unsafe { vote_ballot(mask, predicate) }
}

/// The word of `lane`, which is arbitrary if that lane is not in `mask`.
///
/// # Safety
/// As for [`ballot`].
#[inline(always)]
pub unsafe fn shuffle(mask: LaneBits, word: u32, lane: u32) -> u32 {
    // SAFETY: the caller vouches for the mask.
    unsafe { shfl_idx(mask, word, lane, LAST_LANE) }
}

/// [`shuffle`] from the lane `delta` above this one.
///
/// # Safety
/// As for [`ballot`].
#[inline(always)]
pub unsafe fn shuffle_down(mask: LaneBits, word: u32, delta: u32) -> u32 {
    // SAFETY: the caller vouches for the mask.
    unsafe { shfl_down(mask, word, delta, LAST_LANE) }
}

/// [`shuffle`] from one lane for all.
///
/// # Safety
/// As for [`ballot`], and all lanes that execute the call together pass the same `lane`.
#[inline(always)]
pub unsafe fn read_lane(mask: LaneBits, word: u32, lane: u32) -> u32 {
    // SAFETY: the caller vouches for the mask.
    unsafe { shuffle(mask, word, lane) }
}

/// The word of the lane `delta` below this one, which is arbitrary if that lane is outside the row.
///
/// # Safety
/// As for [`ballot`], and `delta` is a power of two below [`ROW_SIZE`].
#[inline(always)]
pub unsafe fn row_shift_up(mask: LaneBits, word: u32, delta: u32) -> u32 {
    // SAFETY: the caller vouches for the mask.
    unsafe { shfl_up(mask, word, delta, 0) }
}

/// The word of some lane in the neighbouring block, when rows are cut into blocks of `size` lanes.
///
/// # Safety
/// As for [`ballot`]. `mask` holds both blocks, and `size` is a power of two below [`ROW_SIZE`].
#[inline(always)]
pub unsafe fn row_sibling(mask: LaneBits, word: u32, size: u32) -> u32 {
    // SAFETY: the caller vouches for the mask.
    unsafe { shfl_bfly(mask, word, size, LAST_LANE) }
}

/// The lanes of `mask` that pass the same word.
///
/// # Safety
/// As for [`ballot`].
#[inline(always)]
pub unsafe fn match_any(mask: LaneBits, word: u32) -> Option<LaneBits> {
    // SAFETY: the caller vouches for the mask.
    Some(unsafe { match_any_sync(mask, word) })
}

/// Reduces the words of `mask` with `redux.sync`, from sm_80 on.
///
/// # Safety
/// As for [`ballot`].
#[inline(always)]
pub unsafe fn reduce(mask: LaneBits, word: u32, reduction: WordReduction) -> Option<u32> {
    // SAFETY: the caller vouches for the mask, and LLVM drops the branch on older GPUs.
    unsafe {
        if reflect(c"__CUDA_ARCH".as_ptr()) < 800 {
            return None;
        }
        Some(match reduction {
            WordReduction::Add => redux_add(word, mask),
            WordReduction::And => redux_and(word, mask),
            WordReduction::Or => redux_or(word, mask),
            WordReduction::Xor => redux_xor(word, mask),
            WordReduction::SignedMin => redux_min(word, mask),
            WordReduction::SignedMax => redux_max(word, mask),
            WordReduction::UnsignedMin => redux_umin(word, mask),
            WordReduction::UnsignedMax => redux_umax(word, mask),
        })
    }
}

/// Waits for the lanes of `mask`, and orders their memory accesses.
///
/// # Safety
/// As for [`ballot`].
#[inline(always)]
pub unsafe fn sync_lanes(mask: LaneBits) {
    // SAFETY: the caller vouches for the mask.
    unsafe { bar_warp_sync(mask) }
}

/// Keeps the compiler from merging the branches before this point with those after it.
/// Only lockstep lanes need that.
#[inline(always)]
pub fn reconverge() {}

/// Keeps a store that other lanes wait for ahead of the next barrier. `ptxas` would otherwise move
/// the barrier's wait for those lanes above it.
#[inline(always)]
pub fn keep_before_barrier() {
    // SAFETY: sleeping has no precondition.
    unsafe { nanosleep(0) }
}

/// Gives branches a place to join ahead of a loop. If they join at the loop's first instruction and
/// start at a barrier, `ptxas` can let the lanes of a warp reach that barrier apart.
#[inline(always)]
pub fn join_before_loop() {
    keep_before_barrier();
}

/// The same word, through a copy that `ptxas` sees through and LLVM does not.
#[inline(always)]
pub fn copy_word(word: u32) -> u32 {
    // SAFETY: it is a copy.
    unsafe { move_word(word) }
}

/// A side effect that costs next to nothing. LLVM's OpenMP optimiser deletes a fence with none since
/// the last aligned barrier, and an aligned barrier with none before the end of the kernel.
#[inline(always)]
pub fn keep_synchronisation() {
    cycles();
}

/// The team barrier, in the form that LLVM's OpenMP optimiser understands and may remove.
///
/// # Safety
/// All threads of the team reach this very instruction.
#[inline(always)]
pub unsafe fn aligned_barrier() {
    // SAFETY: the caller vouches that all threads arrive.
    unsafe { bar_sync_aligned(TEAM_BARRIER) }
}

/// Waits for `who` and orders their memory accesses. Returns whether the GPU has that barrier,
/// as every GPU does for [`Attendance::Team`].
///
/// # Safety
/// Those threads all make this call or [`arrive`], and no others.
#[inline(always)]
pub unsafe fn barrier(who: Attendance) -> bool {
    // SAFETY: the caller vouches for who arrives.
    unsafe {
        match who {
            Attendance::Team => bar_sync(TEAM_BARRIER),
            Attendance::Warps(threads) => bar_sync_count(WARPS_BARRIER, threads),
        }
    }
    true
}

/// Counts in at the barrier of [`Attendance::Warps`] without waiting. Returns whether the GPU can.
///
/// # Safety
/// As for [`barrier`], and the whole warp makes this call.
#[inline(always)]
pub unsafe fn arrive(threads: u32) -> bool {
    // SAFETY: the caller vouches for who arrives.
    unsafe { bar_arrive_count(WARPS_BARRIER, threads) };
    true
}

/// A [`barrier`] that also takes a vote. It is never the aligned form, which LLVM's OpenMP
/// optimiser removes even when the result is used.
///
/// # Safety
/// Those threads all make this call with the same `vote`, and no others.
#[inline(always)]
pub unsafe fn voting_barrier(who: Attendance, vote: Vote, predicate: bool) -> Option<u32> {
    // SAFETY: the caller vouches for who arrives.
    Some(unsafe {
        match (who, vote) {
            (Attendance::Team, Vote::All) => bar_and(TEAM_BARRIER, predicate).into(),
            (Attendance::Team, Vote::Any) => bar_or(TEAM_BARRIER, predicate).into(),
            (Attendance::Team, Vote::Count) => bar_popc(TEAM_BARRIER, predicate),
            (Attendance::Warps(n), Vote::All) => bar_and_count(WARPS_BARRIER, n, predicate).into(),
            (Attendance::Warps(n), Vote::Any) => bar_or_count(WARPS_BARRIER, n, predicate).into(),
            (Attendance::Warps(n), Vote::Count) => bar_popc_count(WARPS_BARRIER, n, predicate),
        }
    })
}

/// Starts to bring the memory at `address` into the cache that all teams share.
#[inline(always)]
#[allow(clippy::not_unsafe_ptr_arg_deref, reason = "nothing is read")]
pub fn prefetch(address: *const u8) {
    // SAFETY: it is a hint, which cannot fault. LLVM's intrinsic is only for sm_90 and up.
    #[cfg(gpu)]
    unsafe {
        core::arch::asm!("prefetch.L2 [{}];", in(reg64) address, options(nostack, preserves_flags));
    }
    _ = address;
}

/// Lets other threads run for a moment, inside a spin loop.
#[inline(always)]
pub fn pause() {
    pause_for(1);
}

/// Lets other threads run for `moments` times some tens of nanoseconds.
#[inline(always)]
pub fn pause_for(moments: u32) {
    // SAFETY: sleeping has no precondition.
    unsafe { nanosleep(moments.saturating_mul(20)) }
}

/// A number whose low bits differ between launches that run at the same time.
#[inline(always)]
pub fn launch_id() -> u32 {
    // SAFETY: any thread may read a special register.
    unsafe { gridid() }
}

/// Whether an address is in this thread's stack, which no other thread can reach.
#[inline(always)]
#[allow(clippy::not_unsafe_ptr_arg_deref, reason = "nothing is read")]
pub fn is_on_stack(address: *const u8) -> bool {
    // SAFETY: the address is only classified.
    unsafe { isspacep_local(address) }
}

/// Whether an address is in team-shared memory.
#[inline(always)]
#[allow(clippy::not_unsafe_ptr_arg_deref, reason = "nothing is read")]
pub fn is_team_shared(address: *const u8) -> bool {
    // SAFETY: the address is only classified.
    unsafe { isspacep_shared(address) }
}

/// A counter of this multiprocessor's cycles.
#[inline(always)]
pub fn cycles() -> u64 {
    // SAFETY: any thread may read a special register.
    unsafe { clock64() }
}

/// A counter for the whole GPU that runs at a fixed rate.
#[inline(always)]
pub fn steady_clock() -> u64 {
    // SAFETY: any thread may read a special register.
    unsafe { globaltimer() }
}

/// Ends this warp. Team barriers stop waiting for it.
///
/// # Safety
/// The whole warp makes this call, and nothing relies on its destructors.
#[inline(always)]
pub unsafe fn exit() -> ! {
    // SAFETY: the caller gives up its frames.
    unsafe { llvm_exit() }
}

/// Ends the kernel with an error.
#[inline(always)]
pub fn trap() -> ! {
    // SAFETY: trapping has no precondition.
    unsafe { llvm_trap() }
}

/// Ends the kernel, and has the driver print a failed assertion with its team and thread. Returns
/// false if the driver has no way to.
///
/// # Safety
/// The three are C strings.
#[inline(always)]
pub unsafe fn report_failure(
    text: *const c_char,
    file: *const c_char,
    line: u32,
    function: *const c_char,
) -> bool {
    // SAFETY: the caller vouches for the strings.
    unsafe { assert_fail(text, file, line, function, 1) };
    true
}

/// Keeps the items only where the driver has no `malloc`, `free` and `vprintf`.
#[cfg(feature = "openmp")]
macro_rules! without_driver_library {
    ($($items:tt)*) => {};
}
#[cfg(feature = "openmp")]
pub(crate) use without_driver_library;
