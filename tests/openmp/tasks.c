// Tasks, in all the forms that clang has calls for. None depends on when a task runs.
#include "support/each_mode.h"

enum { TRIPS = 23 };

// Functions inside `begin declare target` would not get private copies of globals from clang.
int team_sum;
#pragma omp declare target(team_sum)

static void data_and_waits(int me) {
  int shared = 0, copied = me, array[10] = {[9] = me};
#pragma omp task shared(shared) firstprivate(copied, array) priority(1) affinity(shared)
  {
    CHECK(omp_in_explicit_task());
    shared = ++copied + array[9];
  }
#pragma omp taskyield
#pragma omp taskwait
  CHECK(!omp_in_explicit_task());
  CHECK_EQ(shared, 2 * me + 1);
  CHECK_EQ(copied, me);

#pragma omp taskgroup
#pragma omp task shared(shared) untied
  {
    shared = 1;
#pragma omp taskyield
    shared *= 2;
#pragma omp task shared(shared) mergeable
    shared += 5;
  }
  CHECK_EQ(shared, 7);
}

static void final_and_undeferred(void) {
  int runs = 0;
  CHECK(!omp_in_final());
#pragma omp task if (0) shared(runs)
  {
    CHECK(!omp_in_final() && omp_in_explicit_task());
    runs++;
  }
  CHECK_EQ(runs, 1);
#pragma omp task final(1) shared(runs)
  {
    CHECK(omp_in_final());
#pragma omp task shared(runs)
    runs += omp_in_final();
    CHECK_EQ(runs, 2);
  }
#pragma omp taskwait
  CHECK(!omp_in_final());
}

static void own_settings(void) {
  omp_set_num_threads(3);
#pragma omp task
  {
    CHECK_EQ(omp_get_max_threads(), 3);
    omp_set_num_threads(5);
  }
#pragma omp taskwait
  CHECK_EQ(omp_get_max_threads(), 3);
}

static void dependences(void) {
  int x = 1;
  omp_depend_t object;
#pragma omp depobj(object) depend(inout : x)
#pragma omp task shared(x) depend(out : x)
  x += 1;
#pragma omp task shared(x) depend(depobj : object)
  x *= 3;
#pragma omp task shared(x) depend(mutexinoutset : x)
  x += 4;
#pragma omp task shared(x) depend(inout : omp_all_memory)
  x *= 5;
#pragma omp task shared(x) depend(inout : x) if (0)
  x += 6;
#pragma omp taskwait depend(in : x)
  CHECK_EQ(x, 56);
#pragma omp depobj(object) destroy
}

static void detached(void) {
  int runs = 0;
  omp_event_handle_t event = 0;
#pragma omp task detach(event) shared(runs)
  runs++;
  omp_fulfill_event(event);
#pragma omp taskwait
  CHECK_EQ(runs, 1);
}

// Each task has its own `is_first`, so the loop can count them.
#define TASKLOOP(fewest, most, ...)                                                                \
  {                                                                                                \
    int is_first = 1, tasks = 0, sum = 0, last = 0;                                                \
    PRAGMA(omp taskloop shared(tasks, sum) firstprivate(is_first) lastprivate(last) __VA_ARGS__)   \
    for (long i = 2 * TRIPS; i > 0; i -= 2) {                                                      \
      fetch_add(&tasks, is_first);                                                                 \
      fetch_add(&sum, last = i);                                                                   \
      is_first = 0;                                                                                \
    }                                                                                              \
    PRAGMA(omp taskwait)                                                                           \
    CHECK_EQ(sum, TRIPS * (TRIPS + 1));                                                            \
    CHECK_EQ(last, 2);                                                                             \
    CHECK_EQ(tasks < fewest ? fewest : MIN(tasks, most), tasks);                                   \
  }

static void taskloops(int trips) {
  TASKLOOP(1, TRIPS)
  TASKLOOP(3, 4, grainsize(5))
  TASKLOOP(5, 5, grainsize(strict : 5))
  TASKLOOP(4, 4, num_tasks(4) nogroup)
  TASKLOOP(TRIPS, TRIPS, num_tasks(100) if (0))
#pragma omp taskloop
  for (int i = 0; i < trips - TRIPS; i++)
    CHECK(0);
}

static void reductions(int size) {
  int sum = 1, product = 2;
#pragma omp taskgroup task_reduction(+ : sum) task_reduction(* : product)
  for (int i = 1; i <= 3; i++) {
#pragma omp task in_reduction(+ : sum) in_reduction(* : product)
    sum += i, product *= i;
  }
  CHECK_EQ(sum * 100 + product, 712);
#pragma omp taskloop reduction(+ : sum) num_tasks(3)
  for (int i = 0; i < TRIPS; i++)
    sum += i;
  CHECK_EQ(sum, 7 + TRIPS * (TRIPS - 1) / 2);

#pragma omp single
  team_sum = 0;
#pragma omp for reduction(task, + : team_sum)
  for (int i = 0; i < 2 * size; i++) {
#pragma omp task in_reduction(+ : team_sum)
    team_sum += i;
  }
  CHECK_EQ(team_sum, size * (2 * size - 1));
}

static void region(void) {
  data_and_waits(omp_get_thread_num());
  final_and_undeferred();
  own_settings();
  dependences();
  detached();
  taskloops(TRIPS);
  reductions(omp_get_num_threads());
}

// LLVM misses a region that is inside a task, and takes the kernel for one that never nests.
static void region_in_a_taskloop(void) {
  int entries = 0;
#pragma omp target parallel num_threads(4) map(entries)
#pragma omp taskloop
  for (int i = 0; i < 3; i++) {
#pragma omp parallel
    {
      CHECK_EQ(omp_get_level(), 2);
      CHECK(!omp_in_explicit_task());
      fetch_add(&entries, 1);
    }
  }
  EXPECT_EQ(entries, 12, "a region in a taskloop");
}

int main(void) {
  run_in_each_mode(1);
  run_in_each_mode(35);
  region_in_a_taskloop();
  return verdict();
}
