// `distribute parallel for` with a reduction and many chunks for each team: who runs what.
#include "support/check.h"

enum { TEAMS = 3, THREADS = 40, MAX_TRIPS = 1000, ANY_THREAD = -1 };

#pragma omp begin declare target
struct iteration {
  int runs, team, thread;
} iterations[MAX_TRIPS];

static void note(long i) {
  CHECK_EQ(omp_get_num_threads(), THREADS);
  fetch_add(&iterations[i].runs, 1);
  iterations[i].team = omp_get_team_num();
  iterations[i].thread = omp_get_thread_num();
}
#pragma omp end declare target

// Teams take turns at chunks of `team_chunk`, and within one, threads at chunks of `thread_chunk`.
static void expect_owners(const char *what, int trips, int team_chunk, int thread_chunk) {
#pragma omp target update from(iterations)
  for (int i = 0; i < MAX_TRIPS; i++) {
    struct iteration got = iterations[i];
    iterations[i].runs = 0;
    EXPECT_EQ(got.runs, i < trips, "%s, iteration %d of %d", what, i, trips);
    if (i >= trips)
      continue;
    EXPECT_EQ(got.team, i / team_chunk % TEAMS, "%s, iteration %d of %d", what, i, trips);
    if (thread_chunk != ANY_THREAD)
      EXPECT_EQ(got.thread, i % team_chunk / thread_chunk % THREADS, "%s, iteration %d of %d", what,
                i, trips);
  }
#pragma omp target update to(iterations)
}

#define COMPOSITE(name, T, team_chunk, thread_chunk, ...)                                          \
  static void name(int trips) {                                                                    \
    long sum = 5, last = -1;                                                                       \
    PRAGMA(omp target teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS)         \
           reduction(+ : sum) map(last) __VA_ARGS__)                                               \
    for (T i = 0; i < (T)trips; i++) {                                                             \
      note(i);                                                                                     \
      sum += i;                                                                                    \
      SET_LAST;                                                                                    \
    }                                                                                              \
    expect_owners(#name, trips, team_chunk, thread_chunk);                                         \
    EXPECT_EQ(sum, 5 + trips * (trips - 1) / 2, #name ", %d trips", trips);                        \
    if (trips > 0)                                                                                 \
      EXPECT_EQ(last, 7 * (trips - 1), #name ", %d trips", trips);                                 \
  }

#define SET_LAST                                                                                   \
  if (i == (__typeof__(i))trips - 1)                                                               \
  last = 7 * i
COMPOSITE(by_default, int, THREADS, 1)
COMPOSITE(by_default_unsigned_long, unsigned long, THREADS, 1)
COMPOSITE(inner_static, int, THREADS, 1, dist_schedule(static, THREADS) schedule(static))
COMPOSITE(inner_chunked, unsigned, THREADS, 3, dist_schedule(static, THREADS) schedule(static, 3))
COMPOSITE(inner_dynamic, long, THREADS, ANY_THREAD,
          dist_schedule(static, THREADS) schedule(dynamic, 2))
COMPOSITE(short_chunks, int, 7, 1, dist_schedule(static, 7))
COMPOSITE(long_chunks, int, 100, 1, dist_schedule(static, 100) schedule(static, 1))
#undef SET_LAST

#define SET_LAST last = 7 * i
COMPOSITE(last_by_default, int, THREADS, 1, lastprivate(last))
COMPOSITE(last_chunked, int, THREADS, 3,
          lastprivate(last) dist_schedule(static, THREADS) schedule(static, 3))
COMPOSITE(last_dynamic, int, THREADS, ANY_THREAD,
          lastprivate(last) dist_schedule(static, THREADS) schedule(dynamic))

// With no chunk size, each team has one block, and no block is much larger than another.
static void distribute_alone(int trips) {
  int team_of[MAX_TRIPS], last = -1, counts[TEAMS] = {0};
#pragma omp target teams distribute num_teams(TEAMS) dist_schedule(static) lastprivate(last)       \
    map(last, counts) map(from : team_of)
  for (int i = 0; i < trips; i++)
    counts[team_of[last = i] = omp_get_team_num()]++;
  if (trips > 0)
    EXPECT_EQ(last, trips - 1, "distribute, %d trips", trips);
  EXPECT_EQ(counts[0] + counts[1] + counts[2], trips, "distribute, %d trips", trips);
  for (int team = 0; team < TEAMS; team++)
    EXPECT_EQ(counts[team] <= (trips + TEAMS - 1) / TEAMS, 1, "distribute, %d trips", trips);
  for (int i = 1; i < trips; i++)
    EXPECT_EQ(team_of[i] >= team_of[i - 1], 1, "distribute, iteration %d of %d", i, trips);
}

int main(void) {
  static void (*const LOOPS[])(int) = {by_default,      by_default_unsigned_long,
                                       inner_static,    inner_chunked,
                                       inner_dynamic,   short_chunks,
                                       long_chunks,     last_by_default,
                                       last_chunked,    last_dynamic,
                                       distribute_alone};
  static const int TRIPS[] = {0, 1, THREADS + 1, 2 * TEAMS * THREADS, 533};
  for (int loop = 0; loop < LENGTH(LOOPS); loop++)
    for (int i = 0; i < LENGTH(TRIPS); i++)
      LOOPS[loop](TRIPS[i]);
  return verdict();
}
