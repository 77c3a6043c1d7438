// Reductions of arrays, up to sizes that no team's shared memory has room for per warp.
// The simulator gives each inlined callback its own stack slot, where a GPU's compiler shares one.
// simulator: GRIDRT_STACK_BYTES=262144
#include "support/team_size.h"

enum { TRIPS = 200 };

// clang moves an array in words of 8 bytes, and only its optimiser aligns the private copies to
// that.
#ifdef __OPTIMIZE__
typedef float narrow;
#else
typedef double narrow;
#endif

#define ARRAY(name, T, bytes, directive)                                                           \
  static void name(int threads) {                                                                  \
    enum { LEN = bytes / sizeof(T) };                                                              \
    T sums[LEN], want[LEN];                                                                        \
    for (int k = 0; k < LEN; k++)                                                                  \
      sums[k] = want[k] = k % 7;                                                                   \
    directive for (int i = 0; i < TRIPS; i++) sums[i * 37 % LEN] += i % 5, sums[LEN - 1] += 1;     \
    for (int i = 0; i < TRIPS; i++)                                                                \
      want[i * 37 % LEN] += i % 5, want[LEN - 1] += 1;                                             \
    for (int k = 0; k < LEN; k++)                                                                  \
      EXPECT_EQ(sums[k], want[k], #name ", %d threads, element %d", threads, k);                   \
  }

#define IN_A_TEAM PRAGMA(omp target parallel for num_threads(threads) reduction(+ : sums))
#define ACROSS_TEAMS                                                                               \
  PRAGMA(omp target teams distribute parallel for num_teams(3) thread_limit(threads) reduction(+ : sums))
#define ACROSS_MAIN_THREADS                                                                        \
  PRAGMA(omp target teams distribute num_teams(threads) reduction(+ : sums))

ARRAY(three_elements, narrow, 3 * sizeof(narrow), ACROSS_TEAMS)
ARRAY(small, narrow, 128, ACROSS_TEAMS)
ARRAY(medium, long, 512, ACROSS_TEAMS)
ARRAY(large, double, 4000, ACROSS_TEAMS)
ARRAY(medium_in_a_team, narrow, 512, IN_A_TEAM)
ARRAY(large_across_main_threads, narrow, 4000, ACROSS_MAIN_THREADS)

static void section(void) {
  long sums[8] = {0};
#pragma omp target teams distribute parallel for num_teams(2) reduction(+ : sums[2 : 4]) map(sums)
  for (int i = 0; i < TRIPS; i++)
    sums[2 + i % 4]++;
  for (int k = 0; k < LENGTH(sums); k++)
    EXPECT_EQ(sums[k], k >= 2 && k < 6 ? TRIPS / 4 : 0, "section, element %d", k);
}

int main(void) {
  three_elements(70);
  small(5);
  small(128);
  medium(70);
  large(67);
  medium_in_a_team(100);
  large_across_main_threads(3);
  section();
  return verdict();
}
