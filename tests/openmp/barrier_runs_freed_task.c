// A `taskwait` runs the first task, which makes exactly one other ready. The barrier has to run it.
#include "support/check.h"

int main(void) {
  int sizes[] = {1, 2, 8, 16, 32, 65};
  for (int i = 0; i < LENGTH(sizes); i++) {
    int threads = sizes[i], finished = 0;
#pragma omp target teams num_teams(1) thread_limit(192) map(finished)
    {
      int x = 0, y = 0;
#pragma omp parallel num_threads(threads)
      {
        if (omp_get_thread_num() == 0) {
#pragma omp task depend(out : x) shared(x)
          x = 1;
#pragma omp task depend(in : x) shared(x, y)
          y = x;
#pragma omp taskwait depend(in : x)
        }
#pragma omp barrier
        CHECK_EQ(y, 1);
        fetch_add(&finished, 1);
      }
    }
    EXPECT_EQ(finished, threads, "%d threads", threads);
  }
  return verdict();
}
