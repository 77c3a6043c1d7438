// What all programs share: checks for the device and the host, and the verdict.
#pragma once
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__NVPTX__) || defined(__AMDGPU__)
#include <gpuintrin.h>
#define ON_GPU 1
#else
#define ON_GPU 0
#define __gpu_num_lanes() 1
#define __gpu_num_threads_x() 1
#define __gpu_thread_id_x() 0
#define __gpu_block_id_x() 0
#endif

#ifdef __AMDGPU__
#define IN_LOCKSTEP 1
#else
#define IN_LOCKSTEP 0
#endif

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define MIN(a, b) ((a) < (b) ? (a) : (b))

#pragma omp begin declare target

// The first check that failed on the device.
struct outcome {
  int on_gpu, in_lockstep, failures, line, team, thread;
  long long got, want;
} outcome = {ON_GPU, IN_LOCKSTEP, 0, 0, 0, 0, 0, 0};

static inline int fetch_add(int *counter, int amount) {
  return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

static inline void check_equal(int line, long long got, long long want) {
  if (!ON_GPU)
    outcome.failures = 1;
  else if (got != want && fetch_add(&outcome.failures, 1) == 0) {
    outcome.line = line, outcome.got = got, outcome.want = want;
    outcome.team = __gpu_block_id_x(), outcome.thread = __gpu_thread_id_x();
  }
}

#pragma omp end declare target

// For target regions. `verdict` reports the first failure.
#define CHECK_EQ(got, want) check_equal(__LINE__, (long long)(got), (long long)(want))
#define CHECK(condition) CHECK_EQ(!!(condition), 1)

// Ends the program unless all regions so far ran on a GPU and passed their checks.
static inline void expect_device_checks(const char *what) {
  int on_host = outcome.failures;
#pragma omp target update from(outcome)
  if (on_host || !outcome.on_gpu) {
    puts("a target region did not run on a device");
    exit(2);
  }
  if (outcome.failures) {
    printf("%s: line %d, team %d, hardware thread %d: got %lld, want %lld (%d failed checks)\n",
           what, outcome.line, outcome.team, outcome.thread, outcome.got, outcome.want,
           outcome.failures);
    exit(1);
  }
}

// For the host. The last arguments name the case, as for `printf`.
#define EXPECT_EQ(got, want, ...)                                                                  \
  do {                                                                                             \
    long long got_ = (long long)(got), want_ = (long long)(want);                                  \
    if (got_ != want_) {                                                                           \
      printf(__VA_ARGS__);                                                                         \
      printf(": line %d: %s is %lld, want %lld\n", __LINE__, #got, got_, want_);                   \
      expect_device_checks("also");                                                                \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)

// What `main` returns.
static inline int verdict(void) {
  expect_device_checks("on the device");
  puts("ok");
  return 0;
}
