// A large escaping local of a kernel that LLVM converts to SPMD mode is still one for the team.
#include "support/check.h"

enum { TEAMS = 2, THREADS = 40, LARGE = 3000 };

int main(int count, char **arguments) {
  int finished = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(128) map(finished)
  {
    long large[LARGE];
    large[LARGE - count] = 7 + omp_get_team_num();
#pragma omp parallel num_threads(THREADS)
    {
      large[omp_get_thread_num()] = omp_get_thread_num();
#pragma omp barrier
      CHECK_EQ(large[THREADS - 1], THREADS - 1);
      CHECK_EQ(large[LARGE - count], 7 + omp_get_team_num());
      fetch_add(&finished, 1);
    }
  }
  EXPECT_EQ(finished, TEAMS * THREADS, "large local");
  return verdict();
}
