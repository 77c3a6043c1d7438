// Runs the program's `region` as the body of a parallel region, in each kind of kernel.
#pragma once
#include "team_size.h"

// Each GPU grants this many threads in every mode.
enum { MAX_THREADS = 128, BLOCK = MAX_THREADS + 64 };

#pragma omp begin declare target

static void region(void);

static inline void counted_region(int threads, int *finished) {
  CHECK_EQ(omp_get_num_threads(), threads);
  region();
  fetch_add(finished, 1);
}

#pragma omp end declare target

static void expect_finished(const char *mode, int threads, int finished) {
  char what[64];
  snprintf(what, sizeof what, "%s kernel, %d threads", mode, threads);
  expect_device_checks(what);
  EXPECT_EQ(finished, threads, "%s", what);
}

static void run_in_each_mode(int threads) {
  int spmd = 0, convertible = 0, generic = 0;
#pragma omp target parallel num_threads(threads) map(spmd)
  counted_region(threads, &spmd);
  expect_finished("SPMD", threads, spmd);

  // Once converted, this is an SPMD kernel with idle threads beside the region's.
#pragma omp target teams num_teams(1) thread_limit(BLOCK) map(convertible)
  {
    CHECK_EQ(omp_get_level(), 0);
#pragma omp parallel num_threads(threads)
    counted_region(threads, &convertible);
  }
  expect_finished("convertible", threads, convertible);

#pragma omp target teams num_teams(1) thread_limit(BLOCK) map(generic)
  {
    stay_generic();
#pragma omp parallel num_threads(threads)
    counted_region(threads, &generic);
  }
  expect_finished("generic", threads, generic);
}
