// Locals whose address other threads get: in serial code, in regions and under recursion.
// LLVM would move them to shared memory, with one copy for all calls of a recursive function.
// flags: -mllvm -openmp-opt-disable-deglobalization
// flags: -Xoffload-linker -mllvm=-openmp-opt-disable-deglobalization
#include "support/each_mode.h"

enum { TEAMS = 3, LARGE = 3000 };

#pragma omp begin declare target
int *published[MAX_THREADS];

static void swap_with_neighbour(int me, int size) {
  int mine = me;
  published[me] = &mine;
#pragma omp barrier
  *published[(me + 1) % size] += 1000;
#pragma omp barrier
  CHECK_EQ(mine, me + 1000);
}

static void region(void) { swap_with_neighbour(omp_get_thread_num(), omp_get_num_threads()); }

static int sum_of_levels(int levels) {
  int sum = 0, below = levels > 1 ? sum_of_levels(levels - 1) : 0;
#pragma omp parallel num_threads(9)
  fetch_add(&sum, levels);
  return sum + below;
}
#pragma omp end declare target

static void in_serial_code(void) {
  long totals[TEAMS];
#pragma omp target teams num_teams(TEAMS) thread_limit(128) map(from : totals)
  {
    char odd[3] = {1, 2, 3};
    long large[LARGE], total = 0;
#pragma omp parallel for
    for (int i = 0; i < LARGE; i++)
      large[i] = odd[i % 3] + omp_get_team_num();
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < LARGE; i++)
      total += large[LARGE - 1 - i];
    totals[omp_get_team_num()] = total;
  }
  for (int team = 0; team < TEAMS; team++)
    EXPECT_EQ(totals[team], LARGE * (2 + team), "team %d", team);
}

static void under_recursion(int levels) {
  int sum;
#pragma omp target map(from : sum)
  sum = sum_of_levels(levels);
  EXPECT_EQ(sum, 9 * levels * (levels + 1) / 2, "recursion");
}

int main(void) {
  run_in_each_mode(3);
  run_in_each_mode(MAX_THREADS);
  in_serial_code();
  under_recursion(3);
  return verdict();
}
