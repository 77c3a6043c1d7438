// Each kernel makes tasks in one way alone, and the link has to see that it does.
#include "support/check.h"

enum { THREADS = 3 };

#define ALONE(...)                                                                                 \
  {                                                                                                \
    int in_spmd = 0, in_teams = 0, in_serial_code = 0;                                             \
    PRAGMA(omp target parallel num_threads(THREADS) map(in_spmd)){                                 \
        TASKS(in_spmd, __VA_ARGS__)} PRAGMA(omp target teams num_teams(1) thread_limit(128)        \
                                                map(in_teams))                                     \
        PRAGMA(omp parallel num_threads(THREADS)){TASKS(in_teams, __VA_ARGS__)} PRAGMA(            \
            omp target map(in_serial_code)){                                                       \
            TASKS(in_serial_code, __VA_ARGS__)} EXPECT_EQ(in_spmd, THREADS * 2, #__VA_ARGS__);     \
    EXPECT_EQ(in_teams, THREADS * 2, #__VA_ARGS__);                                                \
    EXPECT_EQ(in_serial_code, 2, #__VA_ARGS__);                                                    \
  }
#define TASKS(runs, ...)                                                                           \
  PRAGMA(omp __VA_ARGS__)                                                                          \
  for (int i = 0; i < 2; i++)                                                                      \
    fetch_add(&runs, 1);

int cell;
#pragma omp declare target(cell)

int main(void) {
  ALONE(task default(shared))
  ALONE(task default(shared) if (0))
  ALONE(task default(shared) depend(inout : cell))
  ALONE(taskloop default(shared))
  ALONE(taskloop default(shared) grainsize(strict : 1))
  ALONE(taskgroup)
  return verdict();
}
