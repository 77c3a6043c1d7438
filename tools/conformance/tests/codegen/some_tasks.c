// Two kernels with barriers and no tasks. With -DTASKS, a third in the same image has tasks.
#include <omp.h>

int cells[64];
#pragma omp declare target(cells)

#define EXCHANGE                                                                                   \
  {                                                                                                \
    int other = cells[63 - omp_get_thread_num()];                                                  \
    _Pragma("omp barrier") cells[omp_get_thread_num()] = other;                                    \
  }

void spmd_barriers(void) {
#pragma omp target parallel num_threads(64)
  EXCHANGE
}

void repeated_regions(void) {
#pragma omp target teams num_teams(1) thread_limit(128)
  for (int turn = 0; turn < cells[0]; turn++) {
#pragma omp parallel num_threads(64)
    EXCHANGE
  }
}

int main(void) {
#ifdef TASKS
#pragma omp target parallel num_threads(64)
#pragma omp task
  cells[omp_get_thread_num()]++;
#endif
}
