// The lane operations of clang's <gpuintrin.h>, as symbols of gridrt. gridrt's clang.cfg puts this
// folder first, so code written for that header calls these, and the device link inlines them.
//
// A mask has a bit for each lane. Every lane of it makes the call with that mask, and no other does.
#ifndef __GPUINTRIN_H
#define __GPUINTRIN_H

#include <stdint.h>

#if defined(__NVPTX__)
#define __gpu_kernel __attribute__((nvptx_kernel, visibility("protected")))
#elif defined(__AMDGPU__)
#define __gpu_kernel __attribute__((amdgpu_kernel, visibility("protected")))
#elif !defined(_OPENMP)
#error "<gpuintrin.h> is for GPU code, and for OpenMP programs"
#endif

#define __gpu_generic __attribute__((address_space(0)))
#define __gpu_global __attribute__((address_space(1)))
#define __gpu_local __attribute__((address_space(3))) // Team-shared.
#define __gpu_constant __attribute__((address_space(4)))
#define __gpu_private __attribute__((address_space(5))) // A thread's stack.

#define __GPU_X_DIM 0
#define __GPU_Y_DIM 1
#define __GPU_Z_DIM 2

// Without the attribute, LLVM's OpenMP optimiser would expect a parallel region behind each call.
#define GRIDRT_ID __attribute__((const)) uint32_t

#ifdef __cplusplus
#define GRIDRT_BOOL bool
extern "C" {
#else
#define GRIDRT_BOOL _Bool
#endif
#ifdef _OPENMP
#pragma omp begin declare target
#endif

// A thread's position in its team and the team's extent, then the same for a team in the grid.
GRIDRT_ID __gpu_thread_id(int dimension);
GRIDRT_ID __gpu_thread_id_x(void), __gpu_thread_id_y(void), __gpu_thread_id_z(void);
GRIDRT_ID __gpu_num_threads(int dimension);
GRIDRT_ID __gpu_num_threads_x(void), __gpu_num_threads_y(void), __gpu_num_threads_z(void);
GRIDRT_ID __gpu_block_id(int dimension);
GRIDRT_ID __gpu_block_id_x(void), __gpu_block_id_y(void), __gpu_block_id_z(void);
GRIDRT_ID __gpu_num_blocks(int dimension);
GRIDRT_ID __gpu_num_blocks_x(void), __gpu_num_blocks_y(void), __gpu_num_blocks_z(void);

GRIDRT_ID __gpu_num_lanes(void);
GRIDRT_ID __gpu_lane_id(void);
// The lanes that execute this call together.
uint64_t __gpu_lane_mask(void);

// These two wait for nobody. An empty mask has the first lane -1.
uint64_t __gpu_first_lane_id(uint64_t mask);
GRIDRT_BOOL __gpu_is_first_in_lane(uint64_t mask);

// The lanes whose predicate is true.
uint64_t __gpu_ballot(uint64_t mask, GRIDRT_BOOL predicate);
// The lanes that pass the same value as this one.
uint64_t __gpu_match_any_u32(uint64_t mask, uint32_t value);
uint64_t __gpu_match_any_u64(uint64_t mask, uint64_t value);
// The mask if all its lanes do, and otherwise 0.
uint64_t __gpu_match_all_u32(uint64_t mask, uint32_t value);
uint64_t __gpu_match_all_u64(uint64_t mask, uint64_t value);

// The value of the mask's lowest lane.
uint32_t __gpu_read_first_lane_u32(uint64_t mask, uint32_t value);
uint64_t __gpu_read_first_lane_u64(uint64_t mask, uint64_t value);
float __gpu_read_first_lane_f32(uint64_t mask, float value);
double __gpu_read_first_lane_f64(uint64_t mask, double value);

// The value of lane `index % width` of this lane's run of `width` lanes, or 0 if the mask lacks
// that lane. The width is a power of two.
uint32_t __gpu_shuffle_idx_u32(uint64_t mask, uint32_t index, uint32_t value, uint32_t width);
uint64_t __gpu_shuffle_idx_u64(uint64_t mask, uint32_t index, uint64_t value, uint32_t width);
float __gpu_shuffle_idx_f32(uint64_t mask, uint32_t index, float value, uint32_t width);
double __gpu_shuffle_idx_f64(uint64_t mask, uint32_t index, double value, uint32_t width);

// The sum over the mask.
uint32_t __gpu_lane_sum_u32(uint64_t mask, uint32_t value);
uint64_t __gpu_lane_sum_u64(uint64_t mask, uint64_t value);
float __gpu_lane_sum_f32(uint64_t mask, float value);
double __gpu_lane_sum_f64(uint64_t mask, double value);

// The sum over the mask's lanes up to and including this one.
uint32_t __gpu_lane_scan_u32(uint64_t mask, uint32_t value);
uint64_t __gpu_lane_scan_u64(uint64_t mask, uint64_t value);
float __gpu_lane_scan_f32(uint64_t mask, float value);
double __gpu_lane_scan_f64(uint64_t mask, double value);

// Each waits for those threads, and makes their writes visible to each other.
void __gpu_sync_lane(uint64_t mask);
void __gpu_sync_threads(void);

// Lets other threads run for a moment, inside a spin loop.
void __gpu_thread_suspend(void);
// Ends this thread. On AMD that ends its whole wave.
__attribute__((noreturn)) void __gpu_exit(void);

// Whether an address is in team-shared memory, and whether it is on this thread's stack.
GRIDRT_BOOL __gpu_is_ptr_local(void *address);
GRIDRT_BOOL __gpu_is_ptr_private(void *address);

// The helpers of older OpenMP device runtimes. A mask has 64 bits on both vendors.
typedef uint64_t __kmpc_impl_lanemask_t;

uint64_t __kmpc_impl_activemask(void);
// The lanes below this one, and those above it.
uint64_t __kmpc_impl_lanemask_lt(void);
uint64_t __kmpc_impl_lanemask_gt(void);
// One more than the lowest lane, or 0 if there is none.
uint32_t __kmpc_impl_ffs(uint64_t mask);
uint32_t __kmpc_impl_popc(uint64_t mask);
void __kmpc_impl_syncwarp(uint64_t mask);
int32_t __kmpc_impl_shfl_sync(uint64_t mask, int32_t value, int32_t lane);
// A lane whose source is outside its run of `width` lanes keeps its own value.
int32_t __kmpc_impl_shfl_down_sync(uint64_t mask, int32_t value, uint32_t delta, int32_t width);
uint64_t __kmpc_impl_pack(uint32_t low, uint32_t high);
#ifdef __cplusplus
void __kmpc_impl_unpack(uint64_t value, uint32_t &low, uint32_t &high);
#else
void __kmpc_impl_unpack(uint64_t value, uint32_t *low, uint32_t *high);
#endif

#ifdef _OPENMP
#pragma omp end declare target
#endif
#ifdef __cplusplus
}
#endif
#undef GRIDRT_BOOL
#undef GRIDRT_ID

#endif
