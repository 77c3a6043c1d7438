// Reductions across teams of other types, operators, sizes and team sizes than `dot`.
#include "workload.h"
enum { N = 1 << 24 };
static float *values;
static int size, threads;
struct place {
  float value;
  int index;
};
#pragma omp declare reduction(argmax : struct place : omp_out = omp_in.value > omp_out.value ? omp_in : omp_out) \
    initializer(omp_priv = {-1, 0})
static struct {
  float peak;
  double sum, squares;
  long count;
  char all;
  struct place best;
} got;

// The values repeat 0 to 6, apart from this one.
enum { PEAK_AT = 70, PEAK = 9 };
static float value_at(int i) { return i == PEAK_AT ? PEAK : i % 7; }

static void peak(void) {
  float *v = values, peak = 0;
  int n = size;
#pragma omp target teams distribute parallel for reduction(max : peak) thread_limit(threads)
  for (int i = 0; i < n; i++) peak = v[i] > peak ? v[i] : peak;
  got.peak = peak;
}
static int check_peak(void) { return got.peak == PEAK; }

static void moments(void) {
  float *v = values;
  double sum = 0, squares = 0;
  long count = 0, n = size;
#pragma omp target teams distribute parallel for reduction(+ : sum, squares, count)
  for (long i = 0; i < n; i++) sum += v[i], squares += v[i] * v[i], count += v[i] > 3;
  got.sum = sum, got.squares = squares, got.count = count;
}
static int check_moments(void) {
  static double sum, squares;
  static long count, known;
  for (; known < size; known++)
    sum += values[known], squares += values[known] * values[known], count += values[known] > 3;
  return got.sum == sum && got.squares == squares && got.count == count;
}

static void all_below(void) {
  float *v = values;
  int n = size;
  char all = 1;
#pragma omp target teams distribute parallel for reduction(&& : all)
  for (int i = 0; i < n; i++) all = all && v[i] < PEAK;
  got.all = all;
}
static int check_all_below(void) { return !got.all; }

static void argmax(void) {
  float *v = values;
  int n = size;
  struct place best = {-1, 0};
#pragma omp target teams distribute parallel for reduction(argmax : best)
  for (int i = 0; i < n; i++)
    if (v[i] > best.value) best = (struct place){v[i], i};
  got.best = best;
}
static int check_argmax(void) { return got.best.index == PEAK_AT; }

int main(void) {
  values = malloc(4l * N);
  for (int i = 0; i < N; i++) values[i] = value_at(i);
#pragma omp target enter data map(to : values[0 : N])
  int bad = 0;
  threads = 128;
  size = 100, bad |= measure("max_100", peak, check_peak);
  size = N, bad |= measure("max_16m", peak, check_peak);
  size = 300000, bad |= measure("moments_300k", moments, check_moments);
  size = N, bad |= measure("moments_16m", moments, check_moments);
  size = 5000000, bad |= measure("and_5m", all_below, check_all_below);
  bad |= measure("argmax_5m", argmax, check_argmax);
  threads = 77, bad |= measure("max_5m_77_threads", peak, check_peak);
  return bad;
}
