// A region for each chunk, with a loop that the runtime hands out. Because of the other kernel, the
// start of that loop keeps its branch for nested regions.
#include <omp.h>

void chunks(unsigned *all) {
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(64) schedule(auto)      \
    dist_schedule(static, 37) map(all[0 : 759])
  for (int i = 0; i < 759; i++) {
    omp_lock_t own;
    omp_init_lock(&own), omp_set_lock(&own);
    all[i]++;
    omp_unset_lock(&own), omp_destroy_lock(&own);
  }
}

void nested(unsigned *all) {
#pragma omp target parallel num_threads(45) map(all[0 : 759])
#pragma omp task
#pragma omp parallel for num_threads(45) schedule(dynamic)
  for (int i = 0; i < 759; i++) all[i]++;
}

int main(void) {}
