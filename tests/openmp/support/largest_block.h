// Shows whether anything has stayed on the heap.
#pragma once
#include <omp.h>

// The largest block that the heap has, to within a page.
static inline long largest_block(void) {
  long size = 0;
#pragma omp target map(size)
  for (long step = 1l << 29; step >= 1 << 12; step /= 2) {
    void *block = omp_alloc(size + step, omp_default_mem_alloc);
    size += block ? step : 0;
    omp_free(block, omp_default_mem_alloc);
  }
  return size;
}
