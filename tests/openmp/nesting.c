// Levels and ancestors of nested regions, and settings that each thread has for itself.
#include "support/each_mode.h"

#pragma omp begin declare target

// One region of the nest, at `active_at`, has `size` threads. The others have one.
__attribute__((noinline)) static void check_nest(int level, int active_at, int thread, int size) {
  CHECK_EQ(omp_get_level(), level);
  CHECK_EQ(omp_get_active_level(), size > 1);
  CHECK_EQ(omp_in_parallel(), size > 1);
  CHECK_EQ(omp_get_thread_num(), level == active_at ? thread : 0);
  CHECK_EQ(omp_get_num_threads(), level == active_at ? size : 1);
  for (int at = -1; at <= level + 1; at++) {
    int exists = at >= 0 && at <= level;
    CHECK_EQ(omp_get_ancestor_thread_num(at), !exists ? -1 : at == active_at ? thread : 0);
    CHECK_EQ(omp_get_team_size(at), !exists ? -1 : at == active_at ? size : 1);
  }
}

static void uneven_nests(int me, int size) {
  check_nest(1, 1, me, size);
  if (me % 3 != 1) {
    int sum = 0;
#pragma omp parallel num_threads(size > 1 ? 4 : 1)
    {
      check_nest(2, 1, me, size);
#pragma omp barrier
      if (me % 2 == 0) {
#pragma omp parallel if (0)
        check_nest(3, 1, me, size);
      }
#pragma omp for reduction(+ : sum) schedule(dynamic)
      for (int i = 0; i < 4; i++)
        sum += i + me;
#pragma omp single
      sum += 100;
      check_nest(2, 1, me, size);
    }
    CHECK_EQ(sum, 106 + 4 * me);
  }
  check_nest(1, 1, me, size);
}

static void check_settings(int threads, omp_sched_t kind, int chunk) {
  omp_sched_t got_kind;
  int got_chunk;
  omp_get_schedule(&got_kind, &got_chunk);
  CHECK_EQ(omp_get_max_threads(), threads);
  CHECK_EQ(got_kind, kind);
  CHECK_EQ(got_chunk, chunk);
}

static void own_settings(int me) {
  omp_sched_t kind = me % 2 ? omp_sched_dynamic : omp_sched_guided | omp_sched_monotonic;
  omp_set_num_threads(1 + me % 5);
  omp_set_schedule(kind, me + 1);
  omp_set_default_device(me % 2);
#pragma omp barrier
#pragma omp parallel num_threads(1)
  {
    check_settings(1 + me % 5, kind, me + 1);
    omp_set_num_threads(7);
    omp_set_schedule(omp_sched_static, 9);
    check_settings(7, omp_sched_static, 9);
  }
  check_settings(1 + me % 5, kind, me + 1);
  CHECK_EQ(omp_get_default_device(), me % 2);
}

static void region(void) {
  uneven_nests(omp_get_thread_num(), omp_get_num_threads());
  own_settings(omp_get_thread_num());
}

#pragma omp end declare target

static void settings_of_the_serial_code(void) {
  int entries = 0;
#pragma omp target teams num_teams(2) thread_limit(BLOCK)
  {
    check_nest(0, 0, 0, 1);
    CHECK_EQ(omp_get_max_threads(), omp_get_thread_limit());
#pragma omp parallel num_threads(1)
    omp_set_num_threads(3);
    CHECK_EQ(omp_get_max_threads(), omp_get_thread_limit());
  }
#pragma omp target map(entries)
  {
    omp_set_num_threads(5);
    omp_set_schedule(omp_sched_dynamic, 3);
    for (int round = 0; round < 2; round++) {
#pragma omp parallel
      {
        check_settings(5, omp_sched_dynamic, 3);
        omp_set_num_threads(2);
        fetch_add(&entries, 1);
      }
    }
    omp_set_max_active_levels(0);
    CHECK_EQ(omp_get_max_active_levels(), 0);
#pragma omp parallel num_threads(9)
    fetch_add(&entries, 100);
  }
  EXPECT_EQ(entries, 110, "settings of the serial code");
}

// The locals of a region or a task are on its thread's stack, so a region inside has no other thread.
static void inside_one_thread(void) {
  int in_region = 0, in_task = 0;
#pragma omp target map(in_region, in_task)
  {
    stay_generic();
#pragma omp parallel if (0)
    {
      int local[2] = {0, 0};
#pragma omp parallel for
      for (int i = 0; i < 2; i++)
        local[i] = omp_get_level() + omp_get_num_threads();
      in_region = local[0] + local[1];
    }
#pragma omp task default(shared)
    {
      int local[2] = {0, 0};
#pragma omp parallel for
      for (int i = 0; i < 2; i++)
        local[i] = omp_get_level() + omp_get_num_threads();
      in_task = local[0] + local[1];
    }
  }
  EXPECT_EQ(in_region, 6, "a region inside one of a single thread");
  EXPECT_EQ(in_task, 4, "a region inside a task");
}

int main(void) {
  run_in_each_mode(1);
  run_in_each_mode(37);
  run_in_each_mode(70);
  settings_of_the_serial_code();
  inside_one_thread();
  return verdict();
}
