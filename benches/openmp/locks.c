// Exclusion between teams: one thread of few or many teams, all threads, and a lock for each bucket.
#include "workload.h"
enum { TEAMS = 132, MANY_TEAMS = 3200, THREADS = 128, STEPS = 10, BUCKETS = 1 << 14 };
#pragma omp declare target
int count, totals[BUCKETS];
omp_lock_t locks[BUCKETS];
#pragma omp end declare target
static int expected;

static void leaders(void) {
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS)
#pragma omp parallel
#pragma omp masked
  for (int step = 0; step < STEPS; step++) {
    omp_set_lock(&locks[0]);
    count++;
    omp_unset_lock(&locks[0]);
  }
}

static void many_leaders(void) {
#pragma omp target teams num_teams(MANY_TEAMS) thread_limit(THREADS)
#pragma omp parallel
#pragma omp masked
  {
    omp_set_lock(&locks[0]);
    count++;
    omp_unset_lock(&locks[0]);
  }
}

static void everyone(void) {
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS)
  for (int i = 0; i < TEAMS * THREADS; i++) {
#pragma omp critical
    count++;
  }
}

// The lanes of a warp never share a bucket, as AMD needs.
static void buckets(void) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 16 * BUCKETS; i++) {
    int bucket = i * 67 % BUCKETS;
    omp_set_lock(&locks[bucket]);
    totals[bucket]++;
    omp_unset_lock(&locks[bucket]);
  }
}

static int check(void) {
#pragma omp target update from(count, totals)
  for (int i = 0; i < BUCKETS; i++) count += totals[i], totals[i] = 0;
  int ok = count == expected;
  count = 0;
#pragma omp target update to(count, totals)
  return ok;
}

int main(void) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < BUCKETS; i++) omp_init_lock(&locks[i]);
  int bad = 0;
  expected = TEAMS * STEPS, bad |= measure("lock_per_team", leaders, check);
  expected = MANY_TEAMS, bad |= measure("lock_many_teams", many_leaders, check);
  expected = 16 * BUCKETS, bad |= measure("bucket_locks", buckets, check);
  expected = TEAMS * THREADS, bad |= measure("critical_all_teams", everyone, check);
  return bad;
}
