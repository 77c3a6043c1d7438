// Tasks that do one store each, made by one thread per team or by all: the cost of a task itself.
#include "workload.h"
enum { TEAMS = 132, THREADS = 128, TASKS = 1024 };
static unsigned *results;
static int check(void) {
  unsigned *r = results;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < TEAMS * TASKS; i++) {
    if (r[i] != i % TASKS + 1) wrong = 1;
    r[i] = 0;
  }
  return 1;
}
static void by_one(void) {
  unsigned *r = results;
#pragma omp target teams distribute num_teams(TEAMS) thread_limit(THREADS)
  for (int t = 0; t < TEAMS; t++)
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < TASKS; i++)
#pragma omp task firstprivate(i, t, r)
      r[t * TASKS + i] = i + 1;
}
static void by_all(void) {
  unsigned *r = results;
#pragma omp target teams distribute num_teams(TEAMS) thread_limit(THREADS)
  for (int t = 0; t < TEAMS; t++)
#pragma omp parallel for
    for (int i = 0; i < TASKS; i++)
#pragma omp task firstprivate(i, t, r)
      r[t * TASKS + i] = i + 1;
}
int main(void) {
  results = calloc(TEAMS * TASKS, 4);
#pragma omp target enter data map(to : results[0 : TEAMS * TASKS])
  return measure("empty_tasks", by_one, check) | measure("empty_tasks_by_all", by_all, check);
}
