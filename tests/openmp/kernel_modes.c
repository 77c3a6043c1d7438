// Team sizes and barriers in SPMD, generic and converted kernels.
#include "support/team_size.h"

enum { TEAMS = 3, LARGEST = 1024 };
static const int REQUESTS[] = {1, 2, 31, 32, 33, 45, 64, 65, 97, 128};

#pragma omp begin declare target
int slots[TEAMS][LARGEST], finished[TEAMS];

// Each thread reads what its neighbour wrote before a barrier.
static void pass_around(int size) {
  int team = omp_get_team_num(), me = omp_get_thread_num(), next = (me + 1) % size;
  CHECK_EQ(omp_get_num_threads(), size);
  CHECK_EQ(omp_get_thread_limit(), thread_limit());
  CHECK_EQ(omp_in_parallel(), size > 1);
  for (int round = 1; round <= 2; round++) {
    slots[team][me] = round * size + me;
#pragma omp barrier
    CHECK_EQ(slots[team][next], round * size + next);
#pragma omp barrier
  }
  fetch_add(&finished[team], 1);
}

// For the serial code: the region's threads have all finished when it goes on.
static void check_joined(int size) {
  CHECK_EQ(omp_get_num_threads(), 1);
  CHECK_EQ(omp_get_thread_num(), 0);
  CHECK_EQ(finished[omp_get_team_num()], size);
}
#pragma omp end declare target

static void reset(void) {
  for (int team = 0; team < TEAMS; team++)
    finished[team] = 0;
#pragma omp target update to(finished)
}

static void expect_ran(const char *what, int request, int size) {
  expect_device_checks(what);
#pragma omp target update from(finished)
  for (int team = 0; team < TEAMS; team++)
    EXPECT_EQ(finished[team], size, "%s, request %d, team %d", what, request, team);
  reset();
}

static void spmd(int request) {
#pragma omp target teams num_teams(TEAMS) thread_limit(request)
#pragma omp parallel
  {
    CHECK(is_spmd());
    CHECK_EQ(omp_get_num_teams(), TEAMS);
    pass_around(request);
  }
  expect_ran("SPMD", request, request);
}

#if defined(__OPTIMIZE__) && !defined(WITHOUT_LTO)
#define IS_CONVERTED 1
#else
#define IS_CONVERTED 0
#endif

// Two regions of a kernel that is generic as written.
#define TWO_REGIONS(name, limit, prologue, expect_spmd)                                            \
  static void name(int request) {                                                                  \
    int sizes[TEAMS];                                                                              \
    PRAGMA(omp target teams num_teams(TEAMS) thread_limit(limit) map(from : sizes)) {              \
      prologue;                                                                                    \
      PRAGMA(omp parallel num_threads(request)) {                                                  \
        CHECK_EQ(is_spmd(), expect_spmd);                                                          \
        pass_around(granted(request));                                                             \
      }                                                                                            \
      check_joined(granted(request));                                                              \
      sizes[omp_get_team_num()] = granted(request) + thread_limit();                               \
      PRAGMA(omp parallel) pass_around(thread_limit());                                            \
    }                                                                                              \
    expect_ran(#name, request, sizes[0]);                                                          \
  }

TWO_REGIONS(convertible, 100, , IS_CONVERTED)
TWO_REGIONS(generic, 128, stay_generic(), 0)
TWO_REGIONS(generic_with_variable_limit, request, stay_generic(), 0)
TWO_REGIONS(generic_without_workers, 20, stay_generic(), 0)
TWO_REGIONS(generic_in_largest_block, LARGEST, stay_generic(), 0)

static void spmd_in_largest_block(void) {
#pragma omp target teams num_teams(TEAMS) thread_limit(LARGEST)
#pragma omp parallel
  pass_around(LARGEST);
  expect_ran("largest SPMD", LARGEST, LARGEST);
}

static void without_a_region(void) {
  int runs = 0;
#pragma omp target teams num_teams(TEAMS) map(runs)
  {
    CHECK_EQ(omp_get_num_threads(), 1);
    fetch_add(&runs, 1);
  }
  EXPECT_EQ(runs, TEAMS, "no region");
}

static void with_if_clause(int is_parallel) {
#pragma omp target teams num_teams(TEAMS) thread_limit(40)
#pragma omp parallel if (is_parallel)
  pass_around(is_parallel ? 40 : 1);
  expect_ran("if clause", is_parallel, is_parallel ? 40 : 1);
}

int main(void) {
  for (int i = 0; i < LENGTH(REQUESTS); i++) {
    spmd(REQUESTS[i]);
    convertible(REQUESTS[i]);
    generic(REQUESTS[i]);
    generic_with_variable_limit(REQUESTS[i]);
  }
  generic_without_workers(8);
  generic_in_largest_block(901);
  spmd_in_largest_block();
  without_a_region();
  with_if_clause(0);
  with_if_clause(1);
  return verdict();
}
