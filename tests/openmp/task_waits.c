// A thread that comes late to a wait sees what another thread's task wrote, with cancellation on.
// flags: -Xoffload-linker -l:gridrt-cancellation.bc
#include "support/check.h"

enum { ROUNDS = 8 };

#pragma omp begin declare target
int results[ROUNDS], finished, stage;

static void await(int *counter, int value) {
  while (__atomic_load_n(counter, __ATOMIC_RELAXED) < value) {}
}
#pragma omp end declare target

static void at_a_barrier(void) {
#pragma omp target parallel num_threads(128)
  for (int round = 0; round < ROUNDS; round++) {
    if (omp_get_thread_num() == 0) {
#pragma omp task firstprivate(round)
      {
        results[round] = 1;
        fetch_add(&finished, 1);
      }
      await(&finished, round + 1);
    }
#pragma omp barrier
    CHECK_EQ(results[round], 1);
  }
}

// The grandchild keeps the child from being freed, which would release its writes too.
static void at_a_taskwait(void) {
#pragma omp target parallel num_threads(128)
  if (omp_get_thread_num() == 0) {
#pragma omp task
    {
#pragma omp task
      await(&stage, 1000);
      results[0] = 2;
      fetch_add(&stage, 1);
    }
    await(&stage, 1);
    // Time for the child to end.
    for (int i = 0; i < 500; i++)
      fetch_add(&stage, 1);
#pragma omp taskwait
    CHECK_EQ(results[0], 2);
    fetch_add(&stage, 1000);
  }
}

int main(void) {
  at_a_barrier();
  at_a_taskwait();
  return verdict();
}
