// `sections`, `single`, `copyprivate`, `masked`, `scan`, conditional `lastprivate` and `flush`.
// flags: -lm
#include "support/each_mode.h"

enum { TRIPS = 90 };

// Functions inside `begin declare target` would not get private copies of globals from clang.
int count, last, message, is_sent;
#pragma omp declare target(count, last, message, is_sent)

// Checks what `count` has come to, and clears it.
static void check_count(int line, int want) {
#pragma omp barrier
#pragma omp single
  {
    check_equal(line, count, want);
    count = 0;
  }
}

static void sections(void) {
#pragma omp sections lastprivate(last) reduction(+ : count)
  {
    last = 1, count += 1;
#pragma omp section
    last = 2, count += 10;
#pragma omp section
    last = 3, count += 100;
  }
  CHECK_EQ(last, 3);
  check_count(__LINE__, 111);
}

static void singles(void) {
  for (int i = 0; i < 5; i++) {
#pragma omp single nowait
    fetch_add(&count, 1 << 4 * i);
  }
  check_count(__LINE__, 0x11111);
}

static void copyprivate(void) {
  for (int round = 0; round < 3; round++) {
    char small = 0;
    double large[20] = {0};
#pragma omp single copyprivate(small, large)
    {
      small = 'a' + round;
      for (int i = 0; i < LENGTH(large); i++)
        large[i] = i + round;
    }
    CHECK_EQ(small, 'a' + round);
    for (int i = 0; i < LENGTH(large); i++)
      CHECK_EQ(large[i], i + round);
  }
}

static void masked(int me, int size) {
#pragma omp masked
  fetch_add(&count, 1 + me);
#pragma omp master
  fetch_add(&count, 1 + me);
#pragma omp masked filter(size - 1)
  fetch_add(&count, 10 * (1 + me));
#pragma omp masked filter(size)
  fetch_add(&count, -1);
  check_count(__LINE__, 2 + 10 * size);
}

static void last_assignment(void) {
#pragma omp for lastprivate(conditional : last) schedule(static, 2)
  for (int i = 0; i < TRIPS; i++)
    if (i % 25 == 3)
      last = i;
  CHECK_EQ(last, 78);
#pragma omp barrier
}

static void flush(int me, int size) {
  if (me == size - 1) {
    message = size;
#pragma omp flush
#pragma omp atomic write
    is_sent = 1;
  }
  if (me == 0) {
    int is_seen;
#pragma omp atomic read
    is_seen = is_sent;
#pragma omp flush
    if (is_seen)
      CHECK_EQ(message, size);
  }
#pragma omp barrier
#pragma omp single
  is_sent = 0;
}

static void region(void) {
  int me = omp_get_thread_num(), size = omp_get_num_threads();
  sections();
  singles();
  copyprivate();
  masked(me, size);
  last_assignment();
  flush(me, size);
}

// clang crashes on the `llvm.log2` of a `scan` unless something folds it.
#if defined(__OPTIMIZE__) || !defined(WITHOUT_LTO)
#define HAS_SCAN
static void scan(void) {
  int sums[TRIPS], sum = 0;
#pragma omp target map(from : sums) map(sum)
  {
    // In an SPMD kernel clang gives each thread its own buffer for the partial sums.
    stay_generic();
#pragma omp parallel for reduction(inscan, + : sum) num_threads(37)
    for (int i = 0; i < TRIPS; i++) {
      sum += i;
#pragma omp scan inclusive(sum)
      sums[i] = sum;
    }
  }
  for (int i = 0; i < TRIPS; i++)
    EXPECT_EQ(sums[i], i * (i + 1) / 2, "scan, iteration %d", i);
}
#endif

int main(void) {
  run_in_each_mode(1);
  run_in_each_mode(2);
  run_in_each_mode(45);
  run_in_each_mode(MAX_THREADS);
#ifdef HAS_SCAN
  scan();
#endif
  return verdict();
}
