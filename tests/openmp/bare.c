// Bare kernels, the `ompx_*` routines and dynamic shared memory.
#include "support/check.h"
#include <ompx.h>

enum { X = 8, Y = 4, Z = 3, THREADS = X * Y * Z, TEAMS = 2 * 3 * 2 };

static void ids_and_barriers(void) {
  int seen[TEAMS][THREADS] = {0};
#pragma omp target teams ompx_bare num_teams(2, 3, 2) thread_limit(X, Y, Z) map(seen)              \
    ompx_dyn_cgroup_mem(THREADS * sizeof(int))
  {
    CHECK_EQ(ompx_block_dim_x() * 100 + ompx_block_dim_y() * 10 + ompx_block_dim_z(), 843);
    CHECK_EQ(ompx_grid_dim_x() * 100 + ompx_grid_dim_y() * 10 + ompx_grid_dim_z(), 232);
    int team = (ompx_block_id_z() * 3 + ompx_block_id_y()) * 2 + ompx_block_id_x();
    int me = (ompx_thread_id_z() * Y + ompx_thread_id_y()) * X + ompx_thread_id_x();
    int *shared = llvm_omp_target_dynamic_shared_alloc(), opposite = THREADS - 1 - me;
    shared[me] = team + me;
    ompx_sync_block_acq_rel();
    int theirs = shared[opposite];
    ompx_sync_block(ompx_seq_cst);
    shared[me] = theirs;
    ompx_sync_block_divergent(ompx_acq_rel);
    seen[team][me] += shared[opposite] + 1;
  }
  for (int team = 0; team < TEAMS; team++)
    for (int thread = 0; thread < THREADS; thread++)
      EXPECT_EQ(seen[team][thread], team + thread + 1, "team %d, thread %d", team, thread);
}

static void votes_and_shuffles(void) {
  int finished = 0;
#pragma omp target teams ompx_bare num_teams(1) thread_limit(128) map(finished)
  {
    int lanes = __gpu_num_lanes(), lane = ompx_thread_id_x() % lanes;
    uint64_t all = ~0ul >> (64 - lanes);
    CHECK_EQ(ompx_ballot_sync(all, lane % 2), 0xaaaaaaaaaaaaaaaaul & all);
    if (lane < 5)
      CHECK_EQ(ompx_ballot_sync(0x1f, lane != 1), 0x1d);
    for (int width = 8; width <= lanes; width *= 2) {
      // A lane whose source is outside its segment keeps its own value.
      int from = lane % width + 3 < width ? lane + 3 : lane;
      CHECK_EQ(ompx_shfl_down_sync_i(all, -lane, 3, width), -from);
      CHECK_EQ(ompx_shfl_down_sync_l(all, lane * 0x100000001l, 3, width), from * 0x100000001l);
      CHECK(ompx_shfl_down_sync_f(all, lane + 0.5f, 3, width) == from + 0.5f);
      CHECK(ompx_shfl_down_sync_d(all, lane + 0.1, 3, width) == from + 0.1);
    }
    fetch_add(&finished, 1);
  }
  EXPECT_EQ(finished, 128, "votes and shuffles");
}

int main(void) {
  ids_and_barriers();
  votes_and_shuffles();
  return verdict();
}
