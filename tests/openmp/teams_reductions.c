// Reductions across teams in each kind of kernel, with more teams than the host gives records.
// flags: -fopenmp-cuda-teams-reduction-recs-num=4
#include "support/team_size.h"
#include <string.h>

enum { TRIPS = 600, SUM = TRIPS * (TRIPS - 1) / 2, THREADS = 35 };

static void combined(int teams) {
  long sum = 1;
  int most = -1;
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(THREADS)            \
    reduction(+ : sum) reduction(max : most)
  for (int i = 0; i < TRIPS; i++)
    sum += i, most = i > most ? i : most;
  EXPECT_EQ(sum, 1 + SUM, "combined, %d teams", teams);
  EXPECT_EQ(most, TRIPS - 1, "combined, %d teams", teams);
}

static void main_threads_only(int teams) {
  int sum = 0;
#pragma omp target teams num_teams(teams) thread_limit(THREADS) reduction(+ : sum)
  sum += omp_get_team_num() + 1;
  EXPECT_EQ(sum, teams * (teams + 1) / 2, "main threads, %d teams", teams);
}

// The team's copy is shared by the region's threads.
static void atomics_in_a_region(int teams) {
  int sum = 0;
#pragma omp target teams num_teams(teams) thread_limit(THREADS) reduction(+ : sum)
#pragma omp parallel
  {
#pragma omp atomic
    sum += omp_get_thread_num();
  }
  EXPECT_EQ(sum, teams * THREADS * (THREADS - 1) / 2, "atomics, %d teams", teams);
}

static void serial_code_and_regions(int teams, int is_generic) {
  int sum = 0;
#define TEAM_BODY                                                                                  \
  sum += 1000;                                                                                     \
  PRAGMA(omp parallel num_threads(THREADS) reduction(+ : sum))                                     \
  sum += 1;                                                                                        \
  PRAGMA(omp parallel num_threads(3))                                                              \
  fetch_add(&sum, 100);
  if (is_generic) {
#pragma omp target teams num_teams(teams) thread_limit(128) reduction(+ : sum)
    {
      stay_generic();
      TEAM_BODY
    }
  } else {
#pragma omp target teams num_teams(teams) thread_limit(128) reduction(+ : sum)
    {
      TEAM_BODY
    }
  }
  EXPECT_EQ(sum, teams * (1300 + THREADS), "regions, %d teams, generic %d", teams, is_generic);
}

static void teams_loop(int teams) {
  long flat = 0, nested = 0;
#pragma omp target teams loop num_teams(teams) thread_limit(THREADS) reduction(+ : flat)
  for (int i = 0; i < TRIPS; i++)
    flat += i;
  EXPECT_EQ(flat, SUM, "teams loop, %d teams", teams);
#pragma omp target teams loop num_teams(teams) thread_limit(THREADS) reduction(+ : nested)
  for (int row = 0; row < TRIPS / 50; row++) {
#pragma omp parallel loop reduction(+ : nested)
    for (int i = 0; i < 50; i++)
      nested += row * 50 + i;
  }
  EXPECT_EQ(nested, SUM, "nested loops, %d teams", teams);
}

// With `target` on its own, clang has every thread run the serial code of the loop's body.
// It also skips all but the first iteration of each chunk, so there is only one.
static void separate_teams_loop(int teams) {
  long count = 0;
  int cells[8] = {0};
#pragma omp target map(tofrom : count, cells)
#pragma omp teams loop num_teams(teams) thread_limit(THREADS) reduction(+ : count)
  for (int row = 0; row < 1; row++) {
#pragma omp parallel for
    for (int i = 0; i < 8; i++)
      cells[row * 8 + i] = row + 1;
    count += 1;
  }
  EXPECT_EQ(count, 1, "separate teams loop, %d teams", teams);
  for (int i = 0; i < LENGTH(cells); i++)
    EXPECT_EQ(cells[i], 1, "cell %d of a separate teams loop", i);
}

// The teams file in batches.
static void too_large_for_a_spare_area(void) {
  long sums[1024] = {0};
#pragma omp target teams num_teams(9) reduction(+ : sums)
  sums[omp_get_team_num() % 2 * 1023] += omp_get_team_num();
  EXPECT_EQ(sums[0] * 100 + sums[1023], 2016, "a large record");
}

// The terms differ so much in size that any other order rounds differently.
static unsigned rounded_sum(void) {
  float sum = 0;
#pragma omp target teams distribute parallel for num_teams(13) thread_limit(70) reduction(+ : sum)
  for (int i = 0; i < 2000; i++)
    sum += (i % 2 ? -1.f : 1.f) * (1 << i * 7 % 23) / (3 + i % 11);
  unsigned bits;
  memcpy(&bits, &sum, sizeof bits);
  return bits;
}

int main(void) {
  static const int TEAMS[] = {1, 4, 5, 23};
  for (int i = 0; i < LENGTH(TEAMS); i++) {
    combined(TEAMS[i]);
    main_threads_only(TEAMS[i]);
    atomics_in_a_region(TEAMS[i]);
    serial_code_and_regions(TEAMS[i], 0);
    serial_code_and_regions(TEAMS[i], 1);
    teams_loop(TEAMS[i]);
    separate_teams_loop(TEAMS[i]);
  }
  // Two whole groups of teams, and one team over.
  combined(129);
  main_threads_only(129);
  too_large_for_a_spare_area();
  unsigned first = rounded_sum();
  for (int run = 1; run < 6; run++)
    EXPECT_EQ(rounded_sum(), first, "bits of a sum, run %d", run);
  return verdict();
}
