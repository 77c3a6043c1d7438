// Each schedule runs each iteration once, for all four index types and at the ends of their ranges.
#include "support/each_mode.h"
#include <limits.h>

enum { MAX_TRIPS = 150, CHUNK = 4 };
enum shape { ANY, BLOCKS, ROUND_ROBIN, WHOLE_CHUNKS };

// Functions inside `begin declare target` would not get private copies of globals from clang.
int trips, last, runs[MAX_TRIPS], owner[MAX_TRIPS];
#pragma omp declare target(trips, last, runs, owner)

static void note(int iteration) {
  fetch_add(&runs[iteration], 1);
  owner[iteration] = omp_get_thread_num();
}

__attribute__((noinline)) static void check_loop(int line, int trips, enum shape shape) {
  int size = omp_get_num_threads(), largest_block = (trips + size - 1) / size;
  for (int i = omp_get_thread_num(); i < MAX_TRIPS; i += size) {
    check_equal(line, runs[i], i < trips);
    runs[i] = 0;
    if (i >= trips)
      continue;
    if (shape == ROUND_ROBIN)
      check_equal(line, owner[i], i / CHUNK % size);
    if (shape == WHOLE_CHUNKS)
      check_equal(line, owner[i], owner[i - i % CHUNK]);
    if (shape == BLOCKS && i > 0)
      check_equal(line, owner[i] >= owner[i - 1], 1);
    if (shape == BLOCKS && i >= largest_block)
      check_equal(line, owner[i] > owner[i - largest_block], 1);
  }
#pragma omp barrier
}

// A loop up to `max` in steps of 3, or down to `min` in steps of 1.
#define UP(T, min, max)                                                                            \
  for (T i = max - 3 * trips; i < max; i += 3)                                                     \
    note(last = trips - (max - i) / 3);
#define DOWN(T, min, max)                                                                          \
  for (T i = min + trips; i > min; i--)                                                            \
    note(last = trips - (i - min));

#define LOOP(shape, direction, T, min, max, ...)                                                   \
  PRAGMA(omp for lastprivate(last) schedule(__VA_ARGS__))                                          \
  direction(T, min, max);                                                                          \
  if (trips > 0)                                                                                   \
    CHECK_EQ(last, trips - 1);                                                                     \
  check_loop(__LINE__, trips, shape)

#define EACH_TYPE(shape, ...)                                                                      \
  LOOP(shape, UP, int, INT_MIN, INT_MAX, __VA_ARGS__);                                             \
  LOOP(shape, DOWN, unsigned, 0u, UINT_MAX, __VA_ARGS__);                                          \
  LOOP(shape, DOWN, long, LONG_MIN, LONG_MAX, __VA_ARGS__);                                        \
  LOOP(shape, UP, unsigned long, 0ul, ULONG_MAX, __VA_ARGS__)

__attribute__((noinline)) static void by_clause(int trips) {
  EACH_TYPE(BLOCKS, static);
  EACH_TYPE(ROUND_ROBIN, static, CHUNK);
  EACH_TYPE(WHOLE_CHUNKS, dynamic, CHUNK);
  EACH_TYPE(ANY, guided);
  EACH_TYPE(ANY, auto);
  LOOP(ANY, UP, int, INT_MIN, INT_MAX, monotonic : dynamic);
  LOOP(ANY, UP, unsigned, 0u, UINT_MAX, nonmonotonic : guided, CHUNK);
  LOOP(ANY, DOWN, int, INT_MIN, INT_MAX, simd : static, CHUNK);
}

__attribute__((noinline)) static void by_setting(int trips, omp_sched_t kind, int chunk,
                                                 enum shape shape) {
  omp_set_schedule(kind, chunk);
  EACH_TYPE(shape, runtime);
}

// Fast threads start later loops while slow ones are still in earlier ones.
static void without_waiting(void) {
  enum { LOOPS = 15, TRIPS = MAX_TRIPS / LOOPS };
  for (int loop = 0; loop < LOOPS; loop++) {
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < TRIPS; i++)
      note(loop * TRIPS + i);
  }
#pragma omp barrier
  check_loop(__LINE__, MAX_TRIPS, ANY);
}

// Odd threads are a loop behind, so the lanes of a warp meet in one call from different loops.
static void staggered(void) {
  enum { LOOPS = 3, TRIPS = MAX_TRIPS / LOOPS };
  for (int turn = 0; turn <= LOOPS; turn++) {
    int loop = turn - omp_get_thread_num() % 2;
    if (loop >= 0 && loop < LOOPS)
#pragma omp for schedule(dynamic) nowait
      for (int i = 0; i < TRIPS; i++)
        note(loop * TRIPS + i);
  }
#pragma omp barrier
  check_loop(__LINE__, MAX_TRIPS, ANY);
}

static void region(void) {
  by_clause(trips);
  by_setting(trips, omp_sched_static, 0, BLOCKS);
  by_setting(trips, omp_sched_static, CHUNK, ROUND_ROBIN);
  by_setting(trips, omp_sched_dynamic, CHUNK, WHOLE_CHUNKS);
  by_setting(trips, omp_sched_guided, 2, ANY);
  without_waiting();
  staggered();
}

int main(void) {
  static const struct {
    int threads, trips;
  } CASES[] = {{1, 9}, {5, 0}, {5, MAX_TRIPS}, {33, 1}, {67, MAX_TRIPS - 1}};
  for (int i = 0; i < LENGTH(CASES); i++) {
    trips = CASES[i].trips;
#pragma omp target update to(trips)
    run_in_each_mode(CASES[i].threads);
  }
  return verdict();
}
