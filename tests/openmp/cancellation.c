// Cancelling regions, loops, sections and task groups. What follows each must be unharmed.
// flags: -Xoffload-linker -l:gridrt-cancellation.bc
#include "support/each_mode.h"

#ifndef ENABLED
#define ENABLED 1
#endif

// With everything inlined, the link takes a minute.
#define OUT_OF_LINE __attribute__((noinline))

enum { TRIPS = 80, TASKS = 10 };

// Functions inside `begin declare target` would not get private copies of globals from clang.
int count, sum, order, slots[MAX_THREADS];
#pragma omp declare target(count, sum, order, slots)

static OUT_OF_LINE void expect_count(int line, int if_cancelled, int otherwise) {
  check_equal(line, count, ENABLED ? if_cancelled : otherwise);
#pragma omp barrier
#pragma omp single
  count = sum = 0;
}
#define EXPECT_COUNT(...) expect_count(__LINE__, __VA_ARGS__)

// The first iteration cancels, and the others go on only until they see it.
#define CANCELLED_LOOP(...)                                                                        \
  PRAGMA(omp for __VA_ARGS__)                                                                      \
  for (int i = 0; i < TRIPS; i++) {                                                                \
    PRAGMA(omp cancel for if (i == 0))                                                             \
    do {                                                                                           \
      PRAGMA(omp cancellation point for)                                                           \
    } while (ENABLED);                                                                             \
    fetch_add(&count, 1);                                                                          \
  }                                                                                                \
  EXPECT_COUNT(0, TRIPS);                                                                          \
  whole_loop();

static OUT_OF_LINE void whole_loop(void) {
#pragma omp for schedule(dynamic, 2) reduction(+ : sum)
  for (int i = 0; i < TRIPS; i++) {
#pragma omp cancel for if (i == TRIPS)
#pragma omp cancellation point for
    sum += i, fetch_add(&count, 1);
  }
  CHECK_EQ(sum, TRIPS * (TRIPS - 1) / 2);
  EXPECT_COUNT(TRIPS, TRIPS);
}

static OUT_OF_LINE void loops(void) {
  CANCELLED_LOOP(schedule(static))
  CANCELLED_LOOP(schedule(dynamic))
  CANCELLED_LOOP(schedule(guided) reduction(+ : sum))

  // Here the other threads come to the reduction, and the one that cancels does not.
#pragma omp for schedule(static) reduction(+ : sum)
  for (int i = 0; i < TRIPS; i++) {
#pragma omp cancel for if (i == TRIPS - 1)
    sum++, fetch_add(&count, i == TRIPS - 1);
  }
  EXPECT_COUNT(0, 1);
  whole_loop();

  // A cancel takes nothing from an earlier loop that other threads are still in.
#pragma omp for schedule(runtime) nowait
  for (int i = 0; i < TRIPS; i++)
    fetch_add(&count, 1);
#pragma omp for schedule(static)
  for (int i = 0; i < TRIPS; i++) {
#pragma omp cancel for
  }
  EXPECT_COUNT(TRIPS, TRIPS);
}

static OUT_OF_LINE void sections(void) {
  for (int cancels = 1; cancels >= 0; cancels--) {
#pragma omp sections
    {
#pragma omp section
      {
#pragma omp cancel sections if (cancels)
        fetch_add(&count, 1);
      }
#pragma omp section
      {
#pragma omp cancellation point sections
        fetch_add(&count, cancels ? 0 : 10);
      }
    }
    EXPECT_COUNT(cancels ? 0 : 11, cancels ? 1 : 11);
  }
}

static OUT_OF_LINE void groups(void) {
#pragma omp single
#pragma omp taskgroup
  {
#pragma omp taskgroup
    {
#pragma omp task depend(out : order)
      {
#pragma omp cancel taskgroup
        fetch_add(&count, 1);
      }
      for (int i = 0; i < TASKS; i++)
#pragma omp task depend(in : order)
        fetch_add(&count, 1);
      // The group must not wait for an event that only a discarded task would fulfil.
      omp_event_handle_t event = 0;
#pragma omp task depend(in : order) detach(event)
      omp_fulfill_event(event);
    }
    // The outer group goes on.
#pragma omp task
    fetch_add(&count, 100);
  }
  EXPECT_COUNT(100, 101 + TASKS);

  // A task that has started leaves at a cancellation point.
#pragma omp single
#pragma omp taskgroup
#pragma omp task
  {
#pragma omp task
    {
#pragma omp cancel taskgroup
    }
#pragma omp taskwait
    fetch_add(&count, 1);
#pragma omp cancellation point taskgroup
    fetch_add(&count, 10);
  }
  EXPECT_COUNT(1, 11);

  // No thread starts a second task, since its first has cancelled.
#pragma omp single
  {
#pragma omp taskloop grainsize(1)
    for (int i = 0; i < TRIPS; i++) {
      fetch_add(&count, 1);
#pragma omp cancel taskgroup
    }
    CHECK(count >= 1 && count <= (ENABLED ? omp_get_num_threads() : TRIPS));
    count = ENABLED ? 0 : count;
  }
  EXPECT_COUNT(0, TRIPS);
}

static void region(void) {
  CHECK_EQ(omp_get_cancellation(), ENABLED);
  loops();
  sections();
  groups();
}

static OUT_OF_LINE void pass_round_a_ring(int turn) {
  int me = omp_get_thread_num(), next = (me + 1) % omp_get_num_threads();
  slots[me] = turn + me;
#pragma omp barrier
  CHECK_EQ(slots[next], turn + next);
#pragma omp barrier
}

static OUT_OF_LINE void add_up(void) {
#pragma omp for schedule(dynamic) reduction(+ : sum)
  for (int i = 0; i < TRIPS; i++)
    sum++;
}

// One thread cancels, with tasks of its own queued, while the others are on their way to a barrier.
#define CANCELLED_REGIONS                                                                          \
  for (int turn = 0; turn < 2; turn++) {                                                           \
    PRAGMA(omp parallel num_threads(threads)) {                                                    \
      int cancels = omp_get_thread_num() == turn * (threads - 1);                                  \
      pass_round_a_ring(turn);                                                                     \
      for (int i = 0; cancels && i < TASKS; i++) {                                                 \
        PRAGMA(omp task)                                                                           \
        fetch_add(&tasks, 1);                                                                      \
      }                                                                                            \
      PRAGMA(omp cancel parallel if (cancels))                                                     \
      PRAGMA(omp barrier)                                                                          \
      add_up();                                                                                    \
      PRAGMA(omp cancellation point parallel)                                                      \
      fetch_add(&finished, 1);                                                                     \
    }                                                                                              \
    PRAGMA(omp parallel num_threads(threads)) {                                                    \
      pass_round_a_ring(turn + 1000);                                                              \
      PRAGMA(omp cancellation point parallel)                                                      \
      fetch_add(&later, 1);                                                                        \
    }                                                                                              \
  }

static void regions(int threads) {
  int finished = 0, tasks = 0, later = 0;
#pragma omp target teams num_teams(1) thread_limit(BLOCK) map(finished, tasks, later)
  CANCELLED_REGIONS
#pragma omp target teams num_teams(1) thread_limit(BLOCK) map(finished, tasks, later)
  {
    stay_generic();
    CANCELLED_REGIONS
  }
#pragma omp target parallel num_threads(threads) map(finished)
  {
#pragma omp cancel parallel if (omp_get_thread_num() == threads / 2)
#pragma omp barrier
#pragma omp cancellation point parallel
    fetch_add(&finished, 1);
  }
  EXPECT_EQ(finished, ENABLED ? 0 : 5 * threads, "%d threads", threads);
  EXPECT_EQ(ENABLED ? tasks <= 4 * TASKS : tasks == 4 * TASKS, 1, "%d threads", threads);
  EXPECT_EQ(later, 4 * threads, "%d threads", threads);
}

int main(void) {
  int sizes[] = {1, 67};
  for (int i = 0; i < LENGTH(sizes); i++)
    run_in_each_mode(sizes[i]);
  for (int i = 0; i < LENGTH(sizes); i++)
    regions(sizes[i]);
  return verdict();
}
