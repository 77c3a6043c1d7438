// Thread ids and barriers for GPU code, on NVIDIA and AMD. They need no other set-up, so any
// compiler can target them. They are in libompdevice.a, and in every Rust kernel.
//
// The host has none of them. A target region that calls them needs -fopenmp-offload-mandatory, so
// that clang makes no host version of it.
#ifndef GRIDRT_H
#define GRIDRT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef _OPENMP
#pragma omp begin declare target
#endif

// Positions and extents along dimension 0, 1 or 2.
uint32_t gridrt_thread_id(int dimension);
uint32_t gridrt_team_shape(int dimension);
uint32_t gridrt_team_id(int dimension);
uint32_t gridrt_grid_shape(int dimension);

// A rank counts along dimension 0, then 1, then 2. Warps are runs of consecutive ranks.
uint32_t gridrt_thread_rank(void);
uint32_t gridrt_team_size(void);
uint32_t gridrt_team_rank(void);
uint32_t gridrt_team_count(void);
uint32_t gridrt_lane_id(void);
uint32_t gridrt_warp_size(void);
uint32_t gridrt_warp_id(void);
uint32_t gridrt_warp_count(void);

// Waits for every thread of the team that has not exited, and makes their writes visible to each
// other.
void gridrt_barrier(void);

// The same, with a vote. No thread may have exited.
uint32_t gridrt_barrier_and(int predicate);
uint32_t gridrt_barrier_or(int predicate);
uint32_t gridrt_barrier_count(int predicate);

// The whole team calls this before the two below, and again before it changes `threads`.
void gridrt_barrier_prepare(void);

// A barrier of the threads whose rank is below `threads`. The others may do anything else.
void gridrt_barrier_first(uint32_t threads);

// Counts this warp in at that barrier without waiting. All of its threads below `threads` call it,
// and they do not come to the barrier again before they know that it has opened.
void gridrt_barrier_arrive(uint32_t threads);

// A barrier of the whole team that opens only when every thread finds `*count` to be 0. Each time
// one does not, all threads call `drain`. The count is in global or team-shared memory, and is
// changed atomically.
void gridrt_task_barrier(const uint32_t *count, void (*drain)(void *context), void *context);

#ifdef _OPENMP
#pragma omp end declare target
#endif
#ifdef __cplusplus
}
#endif

#endif
