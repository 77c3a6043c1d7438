// Constructs with only the runtime's own barriers between them, and barriers that are called by name.
#include "support/check.h"
#include <stdint.h>

enum { THREADS = 128, TRIPS = 8, TEAMS = 40 };

#pragma omp begin declare target
int cells[THREADS], chain[TRIPS], visits, delay;

#if ON_GPU
int __kmpc_cancel_barrier(void *location, int thread);
void __kmpc_syncwarp(uint64_t mask);
#else
#define __kmpc_cancel_barrier(location, thread) 0
#define __kmpc_syncwarp(mask)
#endif

static void hold_one_warp_back(void) {
  if (omp_get_thread_num() == 64)
    for (int i = 0; i < 2000; i++)
      fetch_add(&delay, 1);
}

__attribute__((noinline)) static void dynamic_loop(void) {
#pragma omp for schedule(dynamic) nowait
  for (int i = 0; i < TRIPS; i++)
    fetch_add(&visits, 1);
}
#pragma omp end declare target

// Each dynamic loop asks whether it is a doacross loop.
static void loops(void) {
#pragma omp target parallel num_threads(THREADS)
  {
    hold_one_warp_back();
    dynamic_loop();
#pragma omp for ordered(1) nowait
    for (int i = 0; i < TRIPS; i++) {
#pragma omp ordered depend(sink : i - 1)
      chain[i] = i ? chain[i - 1] + 1 : 1;
#pragma omp ordered depend(source)
    }
    dynamic_loop();
#pragma omp barrier
    CHECK_EQ(visits, 2 * TRIPS);
    CHECK_EQ(chain[TRIPS - 1], TRIPS);
  }
}

// The first threads run out of records for loops, and must wait for the others.
static void a_lap_ahead(void) {
#pragma omp target parallel num_threads(THREADS)
  {
    hold_one_warp_back();
    for (int loop = 0; loop < 12; loop++)
      dynamic_loop();
#pragma omp barrier
    CHECK_EQ(visits, (2 + 12) * TRIPS);
  }
}

static void calls(void) {
#pragma omp target parallel num_threads(THREADS)
  {
    int me = omp_get_thread_num();
    cells[me] = me;
    __kmpc_syncwarp(~0ul >> (64 - __gpu_num_lanes()));
    CHECK_EQ(cells[me ^ 1], me ^ 1);
    CHECK_EQ(__kmpc_cancel_barrier(NULL, me), 0);
    CHECK_EQ(cells[me ^ 64], me ^ 64);
  }
}

// Each thread's `last` is on the heap. Some teams open no region, and later ones reuse the blocks.
static void last_iteration(int trips) {
  int last = 0;
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS)            \
    lastprivate(last) map(last)
  for (int i = 0; i < trips; i++)
    last = i;
  EXPECT_EQ(last, trips - 1, "%d trips", trips);
}

int main(void) {
  loops();
  a_lap_ahead();
  calls();
  last_iteration(THREADS);
  last_iteration(TEAMS * THREADS);
  return verdict();
}
