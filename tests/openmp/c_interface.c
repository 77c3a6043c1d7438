// The symbols of gridrt.h, from bare kernels. The host has none of them, so it gets no fallback.
// flags: -fopenmp-offload-mandatory
#include <gridrt.h>

#include "support/check.h"

enum { X = 5, Y = 7, Z = 3, THREADS = X * Y * Z, TEAMS = 2 * 3 * 2, ITEMS = 300 };

struct work {
  uint32_t left, done[ITEMS];
  int next, drains;
};

#pragma omp begin declare target

static void check_ring(int *cells, int size) {
  int me = gridrt_thread_rank(), other = (me + 37) % size;
  cells[me] = size + me;
  gridrt_barrier_first(size);
  CHECK_EQ(cells[other], size + other);
  gridrt_barrier_first(size);
}

// Does at most one item, so that the barrier has to ask again.
static void drain(void *context) {
  struct work *work = context;
  int item = fetch_add(&work->next, 1);
  fetch_add(&work->drains, 1);
  if (item < ITEMS) {
    work->done[item]++;
    __atomic_fetch_sub(&work->left, 1, __ATOMIC_RELAXED);
  }
}

#pragma omp end declare target

static void mapping(void) {
  int seen[TEAMS][THREADS] = {0};
#pragma omp target teams ompx_bare num_teams(2, 3, 2) thread_limit(X, Y, Z) map(seen)
  {
    int me = gridrt_thread_rank(), team = gridrt_team_rank(), lanes = __gpu_num_lanes();
    CHECK_EQ(gridrt_team_shape(0) * 100 + gridrt_team_shape(1) * 10 + gridrt_team_shape(2), 573);
    CHECK_EQ(gridrt_grid_shape(0) * 100 + gridrt_grid_shape(1) * 10 + gridrt_grid_shape(2), 232);
    CHECK_EQ((gridrt_thread_id(2) * Y + gridrt_thread_id(1)) * X + gridrt_thread_id(0), me);
    CHECK_EQ((gridrt_team_id(2) * 3 + gridrt_team_id(1)) * 2 + gridrt_team_id(0), team);
    CHECK_EQ(gridrt_team_size(), THREADS);
    CHECK_EQ(gridrt_team_count(), TEAMS);
    CHECK_EQ(gridrt_warp_size(), lanes);
    CHECK_EQ(gridrt_lane_id(), me % lanes);
    CHECK_EQ(gridrt_warp_id(), me / lanes);
    CHECK_EQ(gridrt_warp_count(), (THREADS + lanes - 1) / lanes);
    seen[team][me]++;
  }
  for (int team = 0; team < TEAMS; team++)
    for (int thread = 0; thread < THREADS; thread++)
      EXPECT_EQ(seen[team][thread], 1, "team %d, thread %d", team, thread);
}

static void barriers(void) {
  int cells[THREADS] = {0}, finished = 0;
#pragma omp target teams ompx_bare num_teams(1) thread_limit(X, Y, Z) map(cells, finished)
  {
    int me = gridrt_thread_rank(), opposite = THREADS - 1 - me;
    cells[me] = me;
    gridrt_barrier();
    CHECK_EQ(cells[opposite], opposite);
    CHECK_EQ(gridrt_barrier_count(me % 3 * 2), THREADS / 3 * 2);
    CHECK_EQ(gridrt_barrier_and(me + 2), 1);
    CHECK_EQ(gridrt_barrier_and(opposite), 0);
    CHECK_EQ(gridrt_barrier_or(!opposite), 1);
    CHECK_EQ(gridrt_barrier_or(0), 0);

    for (int size = 1; size <= THREADS; size += 21) {
      gridrt_barrier_prepare();
      if (me < size)
        check_ring(cells, size);
    }

    gridrt_barrier_prepare();
    if (me < 100) {
      cells[me] = -me;
      if (gridrt_warp_id() == 0) {
        gridrt_barrier_first(100);
        CHECK_EQ(cells[99 - me], me - 99);
      } else
        gridrt_barrier_arrive(100);
    }
    fetch_add(&finished, 1);
  }
  EXPECT_EQ(finished, THREADS, "barriers");
}

static void task_barrier(void) {
  struct work work = {0};
#pragma omp target teams ompx_bare num_teams(1) thread_limit(X, Y, Z) map(work)
  {
    gridrt_task_barrier(&work.left, drain, &work);
    CHECK_EQ(work.drains, 0);
    // It is enough that one thread sees work.
    if (gridrt_thread_rank() == THREADS - 1)
      __atomic_store_n(&work.left, ITEMS, __ATOMIC_RELAXED);
    gridrt_task_barrier(&work.left, drain, &work);
    for (int item = gridrt_thread_rank(); item < ITEMS; item += THREADS)
      CHECK_EQ(work.done[item], 1);
  }
  EXPECT_EQ(work.drains % THREADS == 0 && work.drains >= ITEMS, 1, "%d drains", work.drains);
}

int main(void) {
  mapping();
  barriers();
  task_barrier();
  return verdict();
}
