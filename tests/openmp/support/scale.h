// Programs are sized for the simulator. GRIDRT_TEST_SCALE=1000 suits a real GPU.
#pragma once
#include <stdlib.h>

static inline int scale(void) {
  const char *text = getenv("GRIDRT_TEST_SCALE");
  return text && atoi(text) > 1 ? atoi(text) : 1;
}
