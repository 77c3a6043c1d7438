// Each private copy of a deferred task is destroyed once, before the task counts as complete.
#include "support/each_mode.h"

enum { TRIPS = 20 };

#pragma omp begin declare target
int alive, runs;

struct Counted {
  int value;
  Counted(int value = 0) : value(value) { fetch_add(&alive, 1); }
  Counted(const Counted &other) : Counted(other.value) {}
  Counted &operator=(const Counted &) = default;
  ~Counted() { value = -1, fetch_add(&alive, -1); }
};
#pragma omp end declare target

#pragma omp declare reduction(+ : Counted : omp_out.value += omp_in.value)

static void make_tasks() {
  Counted one(1), total(5);
  for (int i = 0; i < TRIPS; i++) {
#pragma omp task firstprivate(one) if (i % 4) depend(inout : alive)
    fetch_add(&runs, one.value);
#pragma omp task firstprivate(one) untied
    {
#pragma omp taskyield
      fetch_add(&runs, one.value);
    }
  }
#pragma omp taskwait
  CHECK_EQ(alive, 2);
#pragma omp taskloop firstprivate(one) grainsize(3)
  for (int i = 0; i < TRIPS; i++)
    fetch_add(&runs, one.value);
  CHECK_EQ(alive, 2);
#pragma omp taskgroup task_reduction(+ : total)
  for (int i = 0; i < TRIPS; i++)
#pragma omp task in_reduction(+ : total) firstprivate(one)
    total.value += one.value;
  CHECK_EQ(total.value, 5 + TRIPS);
  CHECK_EQ(alive, 2);
#pragma omp task firstprivate(one)
  fetch_add(&runs, one.value);
}

static void region(void) {
#pragma omp single
  runs = 0, make_tasks();
  CHECK_EQ(runs, 3 * TRIPS + 1);
  CHECK_EQ(alive, 0);
}

int main() {
  run_in_each_mode(1);
  run_in_each_mode(67);
  return verdict();
}
