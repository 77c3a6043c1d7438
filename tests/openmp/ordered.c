// `ordered` regions under each schedule, and doacross loops within and across warps.
#include "support/each_mode.h"

enum { TRIPS = 75, SIDE = 6 };

#pragma omp begin declare target
int next, grid[SIDE][SIDE];

// Only every `every`th iteration has the region.
#define ORDERED(T, every, ...)                                                                     \
  PRAGMA(omp for ordered schedule(__VA_ARGS__))                                                    \
  for (T i = 0; i < trips; i++)                                                                    \
    if (i % every == 0) {                                                                          \
      PRAGMA(omp ordered) {                                                                        \
        CHECK_EQ(next, i);                                                                         \
        next += every;                                                                             \
      }                                                                                            \
    }                                                                                              \
  PRAGMA(omp single) {                                                                             \
    CHECK_EQ(next, TRIPS);                                                                         \
    next = 0;                                                                                      \
  }

__attribute__((noinline)) static void in_order(int trips) {
  ORDERED(int, 1, static)
  ORDERED(unsigned, 1, static, 2)
  ORDERED(long, 1, dynamic)
  ORDERED(unsigned long, 3, dynamic, 4)
  ORDERED(int, 5, guided)
  ORDERED(int, 1, runtime)
}

// Counts the paths to each cell.
__attribute__((noinline)) static void wavefront(int rows_per_chunk) {
#pragma omp for ordered(2) schedule(static, rows_per_chunk)
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1)
      grid[i][j] = i && j ? grid[i - 1][j] + grid[i][j - 1] : 1;
#pragma omp ordered depend(source)
    }
#pragma omp single
  {
    CHECK_EQ(grid[SIDE - 1][SIDE - 1], 252);
    for (int i = 0; i < SIDE * SIDE; i++)
      grid[i / SIDE][i % SIDE] = 0;
  }
}

// Each iteration waits for the one a wave before it.
int chain[3 * 64];

__attribute__((noinline)) static void across_waves(void) {
#pragma omp for ordered(1) schedule(dynamic)
  for (int i = 0; i < LENGTH(chain); i++) {
#pragma omp ordered depend(sink : i - 64)
    chain[i] = i < 64 ? i : chain[i - 64] + 64;
#pragma omp ordered depend(source)
  }
#pragma omp for
  for (int i = 0; i < LENGTH(chain); i++) {
    CHECK_EQ(chain[i], i);
    chain[i] = -1;
  }
}

static void region(void) {
  in_order(TRIPS);
  wavefront(1);
  wavefront(4);
  across_waves();
}
#pragma omp end declare target

int main(void) {
  run_in_each_mode(1);
  run_in_each_mode(7);
  run_in_each_mode(MAX_THREADS);
  return verdict();
}
