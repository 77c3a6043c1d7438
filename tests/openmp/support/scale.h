// Programs are sized for the simulator. GRIDRT_TEST_SCALE multiplies their work, for a real GPU.
#pragma once
#include <stdlib.h>

static inline int scale(void) {
  const char *text = getenv("GRIDRT_TEST_SCALE");
  return text && atoi(text) > 1 ? atoi(text) : 1;
}

// `small` by default, `full` at a scale of 1000, and in proportion at any other.
static inline int scaled(int small, int full) {
  return small + (long long)(full - small) * (scale() - 1) / 999;
}
