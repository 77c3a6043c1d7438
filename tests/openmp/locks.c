// `critical`, locks and nest locks exclude, within a warp and across teams.
#include "support/team_size.h"

enum { TEAMS = 3, THREADS = 70, EVERYONE = TEAMS * THREADS };

#pragma omp begin declare target
// The plain accesses lose updates, or race, if two threads are inside.
struct guarded {
  int inside, entries;
} unnamed, named, hinted, by_lock[64], by_nest_lock[64];
omp_lock_t locks[64];
omp_nest_lock_t nest_locks[64];

static void enter(struct guarded *guarded) {
  CHECK_EQ(fetch_add(&guarded->inside, 1), 0);
  guarded->entries++;
  fetch_add(&guarded->inside, -1);
}

static void criticals(void) {
#pragma omp critical
  enter(&unnamed);
  if (omp_get_thread_num() % 2) {
#pragma omp critical(outer)
    {
      enter(&named);
#pragma omp critical(inner) hint(omp_sync_hint_contended)
      enter(&hinted);
    }
  }
}

static void with_lock(int index) {
  omp_set_lock(&locks[index]);
  enter(&by_lock[index]);
  omp_unset_lock(&locks[index]);

  omp_set_nest_lock(&nest_locks[index]);
  omp_set_nest_lock(&nest_locks[index]);
  CHECK_EQ(omp_test_nest_lock(&nest_locks[index]), 3);
  omp_unset_nest_lock(&nest_locks[index]);
  omp_unset_nest_lock(&nest_locks[index]);
  enter(&by_nest_lock[index]);
  omp_unset_nest_lock(&nest_locks[index]);
}

// Counts its successes beside the guarded count.
static void with_tested_lock(void) {
  int is_done = 0;
  for (int round = 0; round < 3; round++)
    if (!is_done && omp_test_lock(&locks[0])) {
      enter(&by_lock[0]);
      omp_unset_lock(&locks[0]);
      is_done = 1;
    }
  fetch_add(&by_lock[1].entries, is_done);
}

static void held_locks_refuse_others(int me) {
  if (me == 1) {
    CHECK(omp_test_lock(&locks[2]));
    CHECK_EQ(omp_test_nest_lock(&nest_locks[2]), 1);
  }
#pragma omp barrier
  if (me != 1) {
    CHECK(!omp_test_lock(&locks[2]));
    CHECK_EQ(omp_test_nest_lock(&nest_locks[2]), 0);
  }
#pragma omp barrier
  if (me == 1) {
    omp_unset_lock(&locks[2]);
    omp_unset_nest_lock(&nest_locks[2]);
  }
}
#pragma omp end declare target

#define IN_ALL_THREADS                                                                             \
  PRAGMA(omp target teams num_teams(TEAMS) thread_limit(THREADS)) PRAGMA(omp parallel)

static void start(void) {
#pragma omp target parallel for
  for (int i = 0; i < LENGTH(locks); i++) {
    by_lock[i].entries = by_nest_lock[i].entries = 0;
    if (i % 2) {
      omp_init_lock(&locks[i]);
      omp_init_nest_lock(&nest_locks[i]);
    } else {
      omp_init_lock_with_hint(&locks[i], omp_sync_hint_contended);
      omp_init_nest_lock_with_hint(&nest_locks[i], omp_sync_hint_uncontended);
    }
  }
}

static void finish(const char *what) {
#pragma omp target parallel for
  for (int i = 0; i < LENGTH(locks); i++) {
    omp_destroy_lock(&locks[i]);
    omp_destroy_nest_lock(&nest_locks[i]);
  }
#pragma omp target update from(by_lock, by_nest_lock)
  expect_device_checks(what);
}

static void critical_sections(void) {
  IN_ALL_THREADS criticals();
#pragma omp target teams num_teams(TEAMS) thread_limit(128)
  {
    stay_generic();
#pragma omp parallel num_threads(10)
    criticals();
  }
#pragma omp target update from(unnamed, named, hinted)
  EXPECT_EQ(unnamed.entries, EVERYONE + TEAMS * 10, "critical");
  EXPECT_EQ(named.entries, unnamed.entries / 2, "named critical");
  EXPECT_EQ(hinted.entries, named.entries, "hinted critical");
}

// Threads share a lock if their numbers are equal modulo `count`.
static void shared_locks(int count) {
  start();
  IN_ALL_THREADS with_lock(omp_get_thread_num() % count);
  finish("locks");
  for (int i = 0; i < count; i++) {
    int users = TEAMS * ((THREADS - i + count - 1) / count);
    EXPECT_EQ(by_lock[i].entries, users, "lock %d of %d", i, count);
    EXPECT_EQ(by_nest_lock[i].entries, users, "nest lock %d of %d", i, count);
  }
}

static void tested_locks(void) {
  start();
  IN_ALL_THREADS with_tested_lock();
#pragma omp target parallel num_threads(THREADS)
  held_locks_refuse_others(omp_get_thread_num());
  finish("tested locks");
  EXPECT_EQ(by_lock[0].entries > 0, 1, "tested lock");
  EXPECT_EQ(by_lock[0].entries, by_lock[1].entries, "tested lock");
}

int main(void) {
  critical_sections();
  shared_locks(64);
  if (!outcome.in_lockstep)
    shared_locks(1);
  tested_locks();
  return verdict();
}
