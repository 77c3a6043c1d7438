// Routines whose effect depends on the calling thread, in kernels that LLVM could make SPMD.
#include "support/check.h"

#pragma omp begin declare target
omp_lock_t lock;

static inline int fill_and_add(int *numbers) {
  int sum = 0;
#pragma omp parallel for
  for (int i = 0; i < 100; i++)
    numbers[i] = i;
  for (int i = 0; i < 100; i++)
    sum += numbers[i];
  return sum;
}
#pragma omp end declare target

int main() {
  int allocated, made, locked, numbers[100];
  omp_allocator_handle_t inherited[40];

#pragma omp target map(from : allocated)
  {
    int *block = (int *)omp_alloc(400, omp_default_mem_alloc);
    allocated = fill_and_add(block);
    omp_free(block, omp_default_mem_alloc);
  }
  EXPECT_EQ(allocated, 4950, "omp_alloc");

#pragma omp target map(from : made)
  {
    int *block = new int[100];
    made = fill_and_add(block);
    delete[] block;
  }
  EXPECT_EQ(made, 4950, "new");

#pragma omp target map(from : locked, numbers)
  {
    omp_init_lock(&lock);
    omp_set_lock(&lock);
    locked = fill_and_add(numbers);
    omp_unset_lock(&lock);
  }
  EXPECT_EQ(locked, 4950, "a lock");

#pragma omp target map(from : inherited)
  {
    omp_set_default_allocator(omp_high_bw_mem_alloc);
#pragma omp parallel for
    for (int i = 0; i < 40; i++)
      inherited[i] = omp_get_default_allocator();
  }
  for (omp_allocator_handle_t allocator : inherited)
    EXPECT_EQ(allocator, omp_high_bw_mem_alloc, "a setting");
  return verdict();
}
