// Functions in a second file see the state of this file's kernels, and share its heap and locks.
// with: support/second_file.c
#include "support/each_mode.h"
#include "support/second_file.h"

#pragma omp begin declare target
int sum, entries;

static void region(void) {
  int me = omp_get_thread_num(), size = omp_get_num_threads();
  CHECK_EQ(thread_and_size(), 1000 * me + size);
  omp_set_num_threads(1 + me % 4);
  CHECK_EQ(max_threads(), 1 + me % 4);
  int *block = boxed(me);
#pragma omp single
  sum = entries = 0;
  add_up(&sum, 100);
  CHECK_EQ(sum, 4950);
  enter_critical(&entries);
#pragma omp critical(both_files)
  entries++;
#pragma omp barrier
  CHECK_EQ(entries, 2 * size);
  CHECK_EQ(*block, me);
  omp_free(block, omp_default_mem_alloc);
}
#pragma omp end declare target

// Each of these calls writes only through its argument, which is always the same variable.
static void calls_from_the_kernel_itself(void) {
  int seen = 0;
#pragma omp target map(seen)
  {
    int local;
    omp_lock_t lock;
    set_to_five(&local);
    set_to_six(&sum);
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
#pragma omp single
    seen = 100 * omp_test_lock(&lock) + 10 * local + sum;
  }
  EXPECT_EQ(seen, 156, "calls from the kernel itself");
}

static void lock_on_the_stack(void) {
#pragma omp target parallel num_threads(2)
#pragma omp task
  {
    omp_lock_t own;
    omp_init_lock(&own), omp_set_lock(&own), omp_unset_lock(&own);
    CHECK(omp_test_lock(&own));
  }
}

int main(void) {
  lock_on_the_stack();
  calls_from_the_kernel_itself();
  run_in_each_mode(45);
  int threads;
#pragma omp target map(from : threads)
  threads = open_region(33);
  EXPECT_EQ(threads, 33, "a region in the second file");
  EXPECT_EQ(own_kernel(), 4950, "a kernel in the second file");
  return verdict();
}
