// Tasks as people write them: a recursion with shared locals, a wavefront of dependences, a team of
// one warp, and barriers between small batches.
#include "deep_stack.h"
#include "workload.h"
enum { TEAMS = 132, THREADS = 128, SIDE = 24, CELLS = SIDE * SIDE, WORK = 2000 };
static unsigned *cells, expected[CELLS];
#pragma omp declare target
static unsigned churn(unsigned x) {
  for (int k = 0; k < WORK; k++) x = (x ^ x >> 7) * 2654435761u + k;
  return x;
}
// The parts are unequal, so the branches differ in depth.
static unsigned sum_range(int first, int count) {
  if (count < 3) return (count > 0 ? churn(first) : 0) + (count > 1 ? churn(first + 1) : 0);
  unsigned sums[2];
  for (int part = 0; part < 2; part++)
#pragma omp task shared(sums)
    sums[part] = part ? sum_range(first + count / 3, count - count / 3) : sum_range(first, count / 3);
#pragma omp taskwait
  return sums[0] + sums[1];
}
static void relax(unsigned *grid, int cell) {
  grid[cell] = churn(grid[cell - 1] + grid[cell - SIDE] + cell);
}
#pragma omp end declare target
static int check(void) {
  unsigned *c = cells;
#pragma omp target teams distribute parallel for map(to : expected)
  for (int i = 0; i < TEAMS * CELLS; i++) {
    if (c[i] != expected[i % CELLS]) wrong = 1;
    c[i] = 0;
  }
  return 1;
}
#define EACH_TEAM(threads)                                                                         \
  unsigned *c = cells;                                                                             \
  PRAGMA(omp target teams distribute num_teams(TEAMS) thread_limit(threads))                       \
  for (int t = 0; t < TEAMS; t++) PRAGMA(omp parallel)
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
static void uneven_tree(void) {
  EACH_TEAM(THREADS)
#pragma omp single
  c[t * CELLS] = sum_range(0, CELLS);
}
static void wavefront(void) {
  EACH_TEAM(THREADS)
#pragma omp single
  for (int cell = SIDE; cell < CELLS; cell++) {
    unsigned *grid = c + t * CELLS;
    if (cell % SIDE)
#pragma omp task depend(in : grid[cell - 1], grid[cell - SIDE]) depend(out : grid[cell])
      relax(grid, cell);
  }
}
static void one_warp(void) {
  EACH_TEAM(32)
#pragma omp single
  for (int cell = 0; cell < CELLS; cell++)
#pragma omp task
    c[t * CELLS + cell] = churn(cell);
}
static void batches(void) {
  EACH_TEAM(THREADS)
  for (int first = 0; first < CELLS; first += SIDE)
#pragma omp for
    for (int cell = first; cell < first + SIDE; cell++)
#pragma omp task
      c[t * CELLS + cell] = churn(cell);
}
int main(void) {
  cells = calloc(TEAMS * CELLS, 4);
#pragma omp target enter data map(to : cells[0 : TEAMS * CELLS])
  for (int cell = 0; cell < CELLS; cell++) expected[0] += churn(cell);
  int bad = measure("uneven_tree", uneven_tree, check);
  expected[0] = 0;
  for (int cell = SIDE; cell < CELLS; cell++)
    if (cell % SIDE) relax(expected, cell);
  bad |= measure("wavefront", wavefront, check);
  for (int cell = 0; cell < CELLS; cell++) expected[cell] = churn(cell);
  return bad | measure("one_warp", one_warp, check) | measure("batches", batches, check);
}
