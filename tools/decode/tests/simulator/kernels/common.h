// Every kernel takes one zeroed buffer of words.
#include <gpuintrin.h>

#define KERNEL(name) __gpu_kernel void name(unsigned *out)
#define SHARED static __gpu_local __attribute__((loader_uninitialized))
#define THREAD __gpu_thread_id(0)
#define THREADS __gpu_num_threads(0)
#define TEAM __gpu_block_id(0)
#define LANE __gpu_lane_id()

#define DEVICE __MEMORY_SCOPE_DEVICE
#define GROUP __MEMORY_SCOPE_WRKGRP
#define LOAD(p) __scoped_atomic_load_n(p, __ATOMIC_RELAXED, DEVICE)
#define STORE(p, v) __scoped_atomic_store_n(p, v, __ATOMIC_RELAXED, DEVICE)
#define ADD(p, v) __scoped_atomic_fetch_add(p, v, __ATOMIC_RELAXED, DEVICE)
#define RELEASE(scope) __scoped_atomic_thread_fence(__ATOMIC_RELEASE, scope)
#define ACQUIRE(scope) __scoped_atomic_thread_fence(__ATOMIC_ACQUIRE, scope)

static inline void team_sync(void) {
#ifdef __AMDGPU__
  RELEASE(GROUP);
  __builtin_amdgcn_s_barrier();
  ACQUIRE(GROUP);
#else
  __nvvm_barrier_sync(0);
#endif
}

static inline void warp_sync(void) {
#ifdef __AMDGPU__
  RELEASE(__MEMORY_SCOPE_WVFRNT);
  __builtin_amdgcn_wave_barrier();
  ACQUIRE(__MEMORY_SCOPE_WVFRNT);
#else
  __nvvm_bar_warp_sync(-1);
#endif
}

// clang drops the scope of an NVIDIA fence.
static inline void team_fence(void) {
#ifdef __AMDGPU__
  __scoped_atomic_thread_fence(__ATOMIC_ACQ_REL, GROUP);
#else
  __nvvm_membar_cta();
#endif
}

static inline unsigned from_next_lane(unsigned mask, unsigned value) {
#ifdef __AMDGPU__
  return __builtin_amdgcn_ds_bpermute(4 * (LANE + 1), value);
#else
  return __nvvm_shfl_sync_down_i32(mask, value, 1, 31);
#endif
}

// Hides a value from the optimiser.
static inline unsigned opaque(unsigned value) {
  volatile unsigned copy = value;
  return copy;
}
