//! AMD: gfx90a and gfx942 with 64 lanes, gfx1100 and gfx1201 with 32. Lanes run in lockstep, so
//! warp operations ignore their masks, and there is one barrier, which counts waves.
//!
//! Only the DPP controls that all four GPUs share are used, so that one module serves them all.
//! `nvptx.rs` has the same functions; its safety conditions hold here too.

use super::{Attendance, Axis, Vote, WordReduction, markers};
use core::arch::amdgpu as isa;
use core::ffi::{CStr, c_char};

intrinsics! {
    "gridrt.generic.llvm.amdgcn.implicitarg.ptr" fn implicit_arguments() -> *const ImplicitArguments;
    "llvm.amdgcn.is.private" fn is_private(address: *const u8) -> bool;
    "llvm.amdgcn.is.shared" fn is_shared(address: *const u8) -> bool;
    "llvm.readcyclecounter" fn cycle_counter() -> u64;
    "llvm.readsteadycounter" fn steady_counter() -> u64;
    "llvm.trap" fn llvm_trap() -> !;
}

/// The start of what the host passes after a kernel's own arguments.
#[repr(C)]
struct ImplicitArguments {
    teams: [u32; 3],
    team_size: [u16; 3],
}

/// One bit per lane.
pub type LaneBits = u64;
/// The lanes that [`row_shift_up`] and [`row_sibling`] reach across.
pub const ROW_SIZE: u32 = 16;
/// Whether lanes of a warp can wait for each other in a spin loop.
pub const INDEPENDENT_LANES: bool = false;
/// Whether the GPU has the barrier of [`Attendance::Warps`].
pub const WARPS_CAN_MEET: bool = false;
/// Whether a read-modify-write keeps its ordering.
pub const ORDERED_UPDATES: bool = true;
/// LLVM's name for the scope of a team.
pub const TEAM_SCOPE: &CStr = c"workgroup";
/// LLVM's name for the scope of a GPU.
pub const DEVICE_SCOPE: &CStr = c"agent";
const WARP_SCOPE: &CStr = c"wavefront";

/// DPP controls. A row is 16 lanes, and a quad is 4.
mod dpp {
    pub const SWAP_NEIGHBOURS: u32 = quad_permutation([1, 0, 3, 2]);
    pub const SWAP_PAIRS: u32 = quad_permutation([2, 3, 0, 1]);
    pub const MIRROR_HALF_ROW: u32 = 0x141;
    pub const MIRROR_ROW: u32 = 0x140;

    const fn quad_permutation([a, b, c, d]: [u32; 4]) -> u32 {
        a | b << 2 | c << 4 | d << 6
    }

    pub const fn row_shift_up(delta: u32) -> u32 {
        0x110 + delta
    }

    /// Moves words between lanes. A lane whose source is missing gets 0.
    #[inline(always)]
    pub fn permute<const CONTROL: u32>(word: u32) -> u32 {
        const ALL_ROWS: u32 = 0xf;
        const ALL_BANKS: u32 = 0xf;
        // SAFETY: every control above is valid on all supported GPUs.
        unsafe { super::isa::update_dpp::<CONTROL, ALL_ROWS, ALL_BANKS, true>(0, word) }
    }
}

/// This thread's place in its team.
#[inline(always)]
pub fn thread_id(axis: Axis) -> u32 {
    match axis {
        Axis::X => isa::workitem_id_x(),
        Axis::Y => isa::workitem_id_y(),
        Axis::Z => isa::workitem_id_z(),
    }
}

/// The team's extent.
#[inline(always)]
pub fn team_size(axis: Axis) -> u32 {
    // SAFETY: every kernel has implicit arguments.
    unsafe { (*implicit_arguments()).team_size[axis as usize] }.into()
}

/// This team's place in the grid.
#[inline(always)]
pub fn team_id(axis: Axis) -> u32 {
    match axis {
        Axis::X => isa::workgroup_id_x(),
        Axis::Y => isa::workgroup_id_y(),
        Axis::Z => isa::workgroup_id_z(),
    }
}

/// The grid's extent, in teams.
#[inline(always)]
pub fn grid_size(axis: Axis) -> u32 {
    // SAFETY: every kernel has implicit arguments.
    unsafe { (*implicit_arguments()).teams[axis as usize] }
}

/// Lanes per warp.
#[inline(always)]
pub fn warp_size() -> u32 {
    isa::wavefrontsize()
}

/// This thread's place in its warp.
#[inline(always)]
pub fn lane_id() -> u32 {
    isa::mbcnt_hi(u32::MAX, isa::mbcnt_lo(u32::MAX, 0))
}

/// The lanes that execute this instruction together.
#[inline(always)]
pub fn active_lanes() -> LaneBits {
    isa::ballot(true)
}

/// The lanes of `mask` whose predicate is true.
///
/// # Safety
/// The lanes of `mask` that the warp has, this one among them, all make this call with that mask.
#[inline(always)]
pub unsafe fn ballot(mask: LaneBits, predicate: bool) -> LaneBits {
    isa::ballot(predicate) & mask
}

/// The word of `lane`, which is arbitrary if that lane is not in `mask`.
///
/// # Safety
/// As for [`ballot`].
#[inline(always)]
pub unsafe fn shuffle(_mask: LaneBits, word: u32, lane: u32) -> u32 {
    // SAFETY: the instruction takes a byte offset, and wraps it to the wave.
    unsafe { isa::ds_bpermute(lane << 2, word) }
}

/// [`shuffle`] from the lane `delta` above this one.
///
/// # Safety
/// As for [`ballot`].
#[inline(always)]
pub unsafe fn shuffle_down(mask: LaneBits, word: u32, delta: u32) -> u32 {
    // SAFETY: the caller vouches for the mask.
    unsafe { shuffle(mask, word, lane_id().wrapping_add(delta)) }
}

/// [`shuffle`] from one lane for all.
///
/// # Safety
/// As for [`ballot`], and all lanes that execute the call together pass the same `lane`.
#[inline(always)]
pub unsafe fn read_lane(_mask: LaneBits, word: u32, lane: u32) -> u32 {
    // SAFETY: the caller vouches that the lane is uniform.
    unsafe { isa::readlane_u32(word, lane) }
}

/// The word of the lane `delta` below this one, which is arbitrary if that lane is outside the row.
///
/// # Safety
/// As for [`ballot`], and `delta` is a power of two below [`ROW_SIZE`].
#[inline(always)]
pub unsafe fn row_shift_up(_mask: LaneBits, word: u32, delta: u32) -> u32 {
    match delta {
        1 => dpp::permute::<{ dpp::row_shift_up(1) }>(word),
        2 => dpp::permute::<{ dpp::row_shift_up(2) }>(word),
        4 => dpp::permute::<{ dpp::row_shift_up(4) }>(word),
        _ => dpp::permute::<{ dpp::row_shift_up(8) }>(word),
    }
}

/// The word of some lane in the neighbouring block, when rows are cut into blocks of `size` lanes.
///
/// # Safety
/// As for [`ballot`]. `mask` holds both blocks, and `size` is a power of two below [`ROW_SIZE`].
#[inline(always)]
pub unsafe fn row_sibling(_mask: LaneBits, word: u32, size: u32) -> u32 {
    match size {
        1 => dpp::permute::<{ dpp::SWAP_NEIGHBOURS }>(word),
        2 => dpp::permute::<{ dpp::SWAP_PAIRS }>(word),
        4 => dpp::permute::<{ dpp::MIRROR_HALF_ROW }>(word),
        _ => dpp::permute::<{ dpp::MIRROR_ROW }>(word),
    }
}

/// AMD has no match instruction.
///
/// # Safety
/// As for [`ballot`].
#[inline(always)]
pub unsafe fn match_any(_mask: LaneBits, _word: u32) -> Option<LaneBits> {
    None
}

/// AMD has no reduction instruction.
///
/// # Safety
/// As for [`ballot`].
#[inline(always)]
pub unsafe fn reduce(_mask: LaneBits, _word: u32, _reduction: WordReduction) -> Option<u32> {
    None
}

/// AMD's barriers order nothing by themselves.
#[inline(always)]
fn between_fences(scope: &'static CStr, barrier: impl FnOnce()) {
    // SAFETY: the names are constants.
    unsafe { markers::fence(c"release".as_ptr(), scope.as_ptr()) };
    barrier();
    // SAFETY: the names are constants.
    unsafe { markers::fence(c"acquire".as_ptr(), scope.as_ptr()) };
}

/// Orders the memory accesses of the lanes of `mask`.
///
/// # Safety
/// As for [`ballot`].
#[inline(always)]
pub unsafe fn sync_lanes(_mask: LaneBits) {
    between_fences(WARP_SCOPE, isa::wave_barrier);
}

/// Keeps the compiler from merging the branches before this point with those after it.
#[inline(always)]
pub fn reconverge() {
    isa::wave_barrier();
}

/// Keeps a store that other lanes wait for ahead of the next barrier. Lockstep lanes never do wait.
#[inline(always)]
pub fn keep_before_barrier() {}

/// Gives branches a place to join ahead of a loop, which only NVIDIA's assembler needs.
#[inline(always)]
pub fn join_before_loop() {}

/// The same word. Only NVIDIA's back end has anything to be kept from.
#[inline(always)]
pub fn copy_word(word: u32) -> u32 {
    word
}

/// A side effect that costs next to nothing. LLVM's OpenMP optimiser deletes a fence with none since
/// the last aligned barrier, and an aligned barrier with none before the end of the kernel.
#[inline(always)]
pub fn keep_synchronisation() {
    isa::s_sleep::<0>();
}

/// The team barrier, in the form that LLVM's OpenMP optimiser understands and may remove.
///
/// # Safety
/// All threads of the team reach this very instruction.
#[inline(always)]
pub unsafe fn aligned_barrier() {
    /// The link step presents this call as the barrier, which can then go together with its fences.
    /// The side effect that it puts before each acquire serves as [`keep_synchronisation`].
    #[unsafe(export_name = "gridrt_aligned_barrier")]
    #[cfg_attr(gpu, linkage = "weak")]
    extern "C" fn with_fences() {
        between_fences(TEAM_SCOPE, isa::s_barrier);
    }
    with_fences();
}

/// Waits for `who` and orders their memory accesses. Returns whether the GPU has that barrier,
/// as every GPU does for [`Attendance::Team`].
///
/// # Safety
/// Those threads all make this call or [`arrive`], and no others.
#[inline(always)]
pub unsafe fn barrier(who: Attendance) -> bool {
    let is_team = matches!(who, Attendance::Team);
    if is_team {
        between_fences(TEAM_SCOPE, isa::s_barrier);
    }
    is_team
}

/// AMD cannot count in at a barrier of some waves.
///
/// # Safety
/// As for [`barrier`], and the whole warp makes this call.
#[inline(always)]
pub unsafe fn arrive(_threads: u32) -> bool {
    false
}

/// AMD's barrier takes no vote.
///
/// # Safety
/// Those threads all make this call with the same `vote`, and no others.
#[inline(always)]
pub unsafe fn voting_barrier(_who: Attendance, _vote: Vote, _predicate: bool) -> Option<u32> {
    None
}

/// AMD has no prefetch for a lane's address.
#[inline(always)]
pub fn prefetch(_address: *const u8) {}

/// Lets other waves run for a moment, inside a spin loop.
#[inline(always)]
pub fn pause() {
    isa::s_sleep::<1>();
}

/// Lets other waves run for `moments` times some tens of nanoseconds.
#[inline(always)]
pub fn pause_for(moments: u32) {
    (0..moments).for_each(|_| pause());
}

/// A number whose low bits differ between launches that run at the same time.
#[inline(always)]
pub fn launch_id() -> u32 {
    // SAFETY: every kernel has implicit arguments, in memory of that launch's own.
    let address = unsafe { implicit_arguments() }.addr() as u64;
    (address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u32
}

/// Whether an address is in this thread's stack, which no other thread can reach.
#[inline(always)]
#[allow(clippy::not_unsafe_ptr_arg_deref, reason = "nothing is read")]
pub fn is_on_stack(address: *const u8) -> bool {
    // SAFETY: the address is only classified.
    unsafe { is_private(address) }
}

/// Whether an address is in team-shared memory.
#[inline(always)]
#[allow(clippy::not_unsafe_ptr_arg_deref, reason = "nothing is read")]
pub fn is_team_shared(address: *const u8) -> bool {
    // SAFETY: the address is only classified.
    unsafe { is_shared(address) }
}

/// A counter of this compute unit's cycles. gfx11 has only its low 20 bits.
#[inline(always)]
pub fn cycles() -> u64 {
    // SAFETY: any thread may read the counter.
    unsafe { cycle_counter() }
}

/// A counter for the whole GPU that runs at a fixed rate.
#[inline(always)]
pub fn steady_clock() -> u64 {
    // SAFETY: any thread may read the counter.
    unsafe { steady_counter() }
}

/// Ends this warp. Team barriers stop waiting for it.
///
/// # Safety
/// The whole warp makes this call, and nothing relies on its destructors.
#[inline(always)]
pub unsafe fn exit() -> ! {
    isa::endpgm()
}

/// Ends the kernel with an error.
#[inline(always)]
pub fn trap() -> ! {
    // SAFETY: trapping has no precondition.
    unsafe { llvm_trap() }
}

/// AMD's driver has no way to print a failure.
///
/// # Safety
/// The three are C strings.
#[inline(always)]
pub unsafe fn report_failure(
    _text: *const c_char,
    _file: *const c_char,
    _line: u32,
    _function: *const c_char,
) -> bool {
    false
}

/// Keeps the items only where the driver has no `malloc`, `free` and `vprintf`.
#[cfg(feature = "openmp")]
macro_rules! without_driver_library {
    ($($items:tt)*) => { $($items)* };
}
#[cfg(feature = "openmp")]
pub(crate) use without_driver_library;
