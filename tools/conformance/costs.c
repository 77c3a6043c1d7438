// The key kernels, small enough for the simulator. Each runs once, and its result is checked.
#include <omp.h>
#include <stdio.h>

enum { TEAMS = 8, THREADS = 256, N = 4 * TEAMS * THREADS, ROWS = N / THREADS, STEPS = 16 };
static double values[N], results[N];
static int wrong;

#define TEAMS_OF_THREADS teams num_teams(TEAMS) thread_limit(THREADS)
#define LOOP_OVER_ALL teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS)

static void triad(void) {
#pragma omp target LOOP_OVER_ALL
  for (int i = 0; i < N; i++) results[i] = 3 * values[i] + 1;
  wrong |= results[N - 1] != 10;
}

static void barrier(void) {
#pragma omp target TEAMS_OF_THREADS
  {
    int turn[2];
#pragma omp parallel
    for (int step = 0, me = omp_get_thread_num(); step < STEPS; step++) {
      if (me == step) turn[step & 1] = step;
#pragma omp barrier
      if (me == 0) results[omp_get_team_num()] = turn[step & 1];
    }
  }
  wrong |= results[0] != STEPS - 1;
}

static void dot(void) {
  double sum = 0;
#pragma omp target LOOP_OVER_ALL reduction(+ : sum)
  for (int i = 0; i < N; i++) sum += values[i] * values[i];
  wrong |= sum != 3.5 * N;
}

static void row_sums(void) {
#pragma omp target teams distribute num_teams(TEAMS) thread_limit(THREADS)
  for (int row = 0; row < ROWS; row++) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < THREADS; i++) sum += values[row * THREADS + i];
    results[row] = sum;
  }
  wrong |= results[ROWS - 1] != 1.5 * THREADS;
}

// The serial step keeps the kernel generic.
static void fork_join(void) {
#pragma omp target TEAMS_OF_THREADS
  for (int step = 0; step < STEPS; step++) {
    __asm__ volatile("" ::: "memory");
#pragma omp parallel for
    for (int i = 0; i < THREADS; i++) results[omp_get_team_num() * THREADS + i] = step;
  }
  wrong |= results[0] != STEPS - 1;
}

// These three have one warp, since several race for the state of LLVM's runtime, which then faults.
static void dynamic(void) {
#pragma omp target teams num_teams(1) thread_limit(32)
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < N; i++) results[i] = i;
  wrong |= results[N - 1] != N - 1;
}

// Here the compiler knows neither the bounds and the chunk, nor how many loops came before.
static void dynamic_steps(int steps, int count, int chunk) {
#pragma omp target teams num_teams(1) thread_limit(32)
#pragma omp parallel
  for (int step = 0; step < steps; step++) {
#pragma omp for schedule(dynamic, chunk)
    for (int i = 0; i < count; i++) results[i] = i + step;
  }
  wrong |= results[count - 1] != count + steps - 2;
}

static void guided(void) {
#pragma omp target teams num_teams(1) thread_limit(32)
#pragma omp parallel for schedule(guided)
  for (int i = 0; i < N; i++) results[i] = -i;
  wrong |= results[N - 1] != 1 - N;
}

// Kernels that are never run. Being in the image, they show what they cost the others.
#ifdef CROWDED
void nesting(int threads) {
#pragma omp target TEAMS_OF_THREADS
#pragma omp parallel num_threads(threads)
  {
    omp_set_num_threads(threads);
#pragma omp parallel
#pragma omp critical
    results[0] += omp_get_level() + omp_get_max_threads();
  }
}

void heap(void) {
#pragma omp target LOOP_OVER_ALL
  for (int i = 0; i < N; i++) omp_free(omp_alloc(i, omp_default_mem_alloc), omp_default_mem_alloc);
}

void tasks(double *cells) {
#pragma omp target parallel
#pragma omp single
#pragma omp taskloop
  for (int i = 0; i < N; i++) cells[i] = i;
}
#endif

int main(void) {
  for (int i = 0; i < N; i++) values[i] = i % 4;
  triad(), barrier(), dot(), row_sums(), fork_join(), dynamic(), dynamic_steps(2, N / 2, 1), guided();
  puts(wrong ? "WRONG" : "ok");
  return wrong;
}
