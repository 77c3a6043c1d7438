// Times tasks that are long enough for their spread over the threads to matter.
#include <omp.h>
#include <stdio.h>

enum { THREADS = 8, TASKS = 32, STEPS = 20000, ROUNDS = 10, REPEATS = 3 };

static unsigned scramble(unsigned word) {
  for (int step = 0; step < STEPS; step++)
    word = (word ^ word >> 15) * 2654435761u + 1;
  return word;
}

// The seconds that a launch takes, or a negative number if its result is wrong.
static double launch(int rounds) {
  unsigned words[TASKS] = {0};
  int on_host = 1;
  double start = omp_get_wtime();
#pragma omp target parallel num_threads(THREADS) map(tofrom : words, on_host)
  for (int round = 0; round < rounds; round++)
#pragma omp single
  {
    on_host = omp_is_initial_device();
    for (int i = 0; i < TASKS; i++)
#pragma omp task shared(words)
      words[i] = scramble(words[i]);
  }
  double seconds = omp_get_wtime() - start;
  unsigned want = 0;
  for (int round = 0; round < rounds; round++)
    want = scramble(want);
  for (int i = 0; i < TASKS; i++)
    if (on_host || words[i] != want)
      return -1;
  return seconds;
}

int main(void) {
  double base = 1e9, full = 1e9;
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    double one = launch(1), more = launch(1 + ROUNDS);
    base = one < base ? one : base;
    full = more < full ? more : full;
  }
  if (base < 0 || full < 0) {
    fputs("long_tasks: wrong result, or did not run on a device\n", stderr);
    return 1;
  }
  printf("gomp_long_tasks %.0f ok\n", (full - base) * 1e6 / ROUNDS);
  return 0;
}
