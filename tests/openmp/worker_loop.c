// The runtime's own worker loop in optimised code, where LLVM would otherwise build one.
// flags: -mllvm -openmp-opt-disable-state-machine-rewrite
// flags: -Xoffload-linker -mllvm=-openmp-opt-disable-state-machine-rewrite
#include "support/team_size.h"

enum { TEAMS = 3, ROUNDS = 12 };

int main(void) {
  int wrong_sum[TEAMS];
#pragma omp target teams num_teams(TEAMS) thread_limit(160) map(from : wrong_sum)
  {
    stay_generic();
    int sum = 0, want = 0;
    // Teams open different numbers of regions, of changing sizes and with two bodies.
    for (int round = omp_get_team_num(); round < ROUNDS; round++) {
      int request = 1 + round * 37 % 140, size = granted(request);
      if (round % 3) {
#pragma omp parallel num_threads(request) reduction(+ : sum)
        sum += omp_get_thread_num();
        want += size * (size - 1) / 2;
      } else {
#pragma omp parallel num_threads(request)
        {
          CHECK(!is_spmd());
          CHECK_EQ(omp_get_num_threads(), size);
          fetch_add(&sum, round);
        }
        want += size * round;
      }
    }
    wrong_sum[omp_get_team_num()] = sum - want;
  }
  for (int team = 0; team < TEAMS; team++)
    EXPECT_EQ(wrong_sum[team], 0, "team %d", team);
  return verdict();
}
