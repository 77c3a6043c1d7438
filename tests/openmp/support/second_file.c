// The other half of two_files.c.
#include "second_file.h"
#include <omp.h>

int thread_and_size(void) { return 1000 * omp_get_thread_num() + omp_get_num_threads(); }

int max_threads(void) { return omp_get_max_threads(); }

int *boxed(int value) {
  int *block = omp_alloc(sizeof value, omp_default_mem_alloc);
  *block = value;
  return block;
}

void add_up(int *sum, int trips) {
#pragma omp for schedule(dynamic) reduction(+ : sum[0 : 1])
  for (int i = 0; i < trips; i++)
    sum[0] += i;
}

void enter_critical(int *entries) {
#pragma omp critical(both_files)
  ++*entries;
}

int open_region(int threads) {
  int count = 0;
#pragma omp parallel num_threads(threads) reduction(+ : count)
  count++;
  return count;
}

void set_to_five(int *number) { *number = 5; }

void set_to_six(int *number) { *number = 6; }

int own_kernel(void) {
  int sum = 0;
#pragma omp target teams distribute parallel for num_teams(3) reduction(+ : sum)
  for (int i = 0; i < 100; i++)
    sum += i;
  return sum;
}
