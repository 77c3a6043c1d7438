// A region may use 256 outer variables.
// simulator: GRIDRT_STACK_BYTES=32768
#include "support/many.h"
#include "support/team_size.h"

enum { THREADS = 3, SUM_OF_SQUARES = 255 * 256 * 511 / 6 };

// Not a local, so that it is no capture.
int total;
#pragma omp declare target(total)

#define DECLARE(n) int v##n = n;
#define WEIGHTED(n) +n *v##n
#define USE_ALL() fetch_add(&total, 0 EACH_OF_256(WEIGHTED))

static void expect_total(const char *what, int regions) {
#pragma omp target update from(total)
  EXPECT_EQ(total, regions * THREADS * SUM_OF_SQUARES, "%s", what);
}

int main(void) {
  EACH_OF_256(DECLARE)
#pragma omp target parallel num_threads(THREADS)
  USE_ALL();
  expect_total("SPMD", 1);

#pragma omp target
  {
    stay_generic();
#pragma omp parallel num_threads(THREADS)
    USE_ALL();
  }
  expect_total("generic", 2);

#pragma omp target parallel num_threads(THREADS)
#pragma omp parallel num_threads(1)
  USE_ALL();
  expect_total("nested", 3);
  return verdict();
}
