// The size that a region must have, and a way to keep a kernel in generic mode.
#pragma once
#include "check.h"

#if ON_GPU
#ifdef __cplusplus
extern "C"
#endif
    signed char __kmpc_is_spmd_exec_mode(void);
#define is_spmd() __kmpc_is_spmd_exec_mode()
#else
#define is_spmd() 0
#endif

#pragma omp begin declare target

// The block in SPMD mode. Generic mode keeps one warp for the main thread.
static inline int thread_limit(void) {
  int threads = __gpu_num_threads_x() - (is_spmd() ? 0 : __gpu_num_lanes());
  return threads > 1 ? threads : 1;
}

static inline int granted(int request) { return MIN(request, thread_limit()); }

void (*volatile never_set)(void);

// LLVM does not convert a kernel whose serial code may call an unknown function.
static inline void stay_generic(void) {
  void (*unknown)(void) = never_set;
  if (unknown)
    unknown();
}

#pragma omp end declare target
