// Parallel regions inside a team's serial code, with more in them than `fork_join` and `row_sums`.
#include "workload.h"
enum { ROWS = 1 << 13, COLS = 1000, TEAMS = 264, THREADS = 128, STEPS = 500 };
static double *matrix;

static void row_ranges(void) {
  double *m = matrix;
#pragma omp target teams distribute
  for (int r = 0; r < ROWS; r++) {
    double low = 1e9, high = -1e9;
#pragma omp parallel for reduction(min : low) reduction(max : high)
    for (int c = 0; c < COLS; c++) {
      double x = m[r * COLS + c];
      low = x < low ? x : low, high = x > high ? x : high;
    }
    if (low != r || high != r + COLS - 1) wrong = 1;
  }
}

// The serial step keeps the kernel generic.
static void generic_sums(void) {
  double *m = matrix;
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS)
  for (int step = 0; step < STEPS; step++) {
    __asm__ volatile("" ::: "memory");
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int c = 0; c < THREADS; c++) sum += m[step * COLS + c];
    if (sum != step * THREADS + THREADS * (THREADS - 1) / 2) wrong = 1;
  }
}

static void loops_and_single(void) {
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS)
  {
    int cells[300], turn = 0;
#pragma omp parallel
    for (int step = 0; step < STEPS; step++) {
#pragma omp for
      for (int i = 0; i < 300; i++) cells[i] = turn + i;
#pragma omp single
      turn = cells[299] - 298;
    }
    if (turn != STEPS) wrong = 1;
  }
}

static void half_team(void) {
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS)
  {
    int turn = 0;
#pragma omp parallel num_threads(THREADS / 2)
    for (int step = 0; step < STEPS; step++) {
#pragma omp single
      turn++;
    }
    if (turn != STEPS) wrong = 1;
  }
}

int main(void) {
  matrix = malloc(8l * ROWS * COLS);
  for (int i = 0; i < ROWS * COLS; i++) matrix[i] = i / COLS + i % COLS;
#pragma omp target enter data map(to : matrix[0 : ROWS * COLS])
  int bad = measure("row_ranges", row_ranges, NULL);
  bad |= measure("generic_sums", generic_sums, NULL);
  bad |= measure("loops_and_single", loops_and_single, NULL);
  return bad | measure("half_team", half_team, NULL);
}
