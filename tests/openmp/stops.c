// Where the runtime cannot go on, it stops and says why. It never hangs or gives a wrong result.
#include "support/child.h"
#include "support/many.h"
#include "support/team_size.h"

enum { THREADS = 8 };

static void one_lock_in_a_warp(void) {
  omp_lock_t lock;
  int entries = 0;
#pragma omp target parallel num_threads(THREADS) map(lock, entries)
  {
#pragma omp single
    omp_init_lock(&lock);
    omp_set_lock(&lock);
    entries++;
    omp_unset_lock(&lock);
  }
  EXPECT_EQ(entries, THREADS, "one lock");
}

static void spinning_in_a_warp(void) {
  omp_lock_t lock;
  int entries = 0;
#pragma omp target parallel num_threads(THREADS) map(lock, entries)
  {
#pragma omp single
    omp_init_lock(&lock);
    while (!omp_test_lock(&lock))
      ;
    entries++;
    omp_unset_lock(&lock);
  }
  EXPECT_EQ(entries, THREADS, "one tested lock");
}

static void task_without_room(void) {
#pragma omp target
  for (size_t size = 1ul << 40; size >= 1 << 16;)
    if (!omp_alloc(size, omp_default_mem_alloc))
      size /= 2;
  int runs = 0;
#pragma omp target map(runs)
#pragma omp task shared(runs)
  runs++;
}

// The others would wait for the lane that finds no room.
static void awaited_allocation(void) {
  int is_past = 0;
#pragma omp target parallel num_threads(THREADS) map(is_past)
  {
    omp_alloctrait_t aborts = {omp_atk_fallback, omp_atv_abort_fb};
    omp_allocator_handle_t allocator = omp_init_allocator(omp_default_mem_space, 1, &aborts);
    while (!fetch_add(&is_past, 0))
      if (omp_get_thread_num() == 1)
        fetch_add(&is_past, !!omp_alloc(1ul << 40, allocator));
  }
}

static void event_of_another_team(void) {
  omp_event_handle_t handed_over = 0;
#pragma omp target teams num_teams(2) map(handed_over)
#pragma omp parallel num_threads(1)
  {
    omp_event_handle_t event = 0;
    if (omp_get_team_num() == 0) {
#pragma omp task detach(event)
      __atomic_store_n(&handed_over, event, __ATOMIC_RELAXED);
    } else {
      while (!(event = __atomic_load_n(&handed_over, __ATOMIC_RELAXED)))
        ;
      omp_fulfill_event(event);
    }
  }
}

#define DECLARE(n) int v##n = n;
#define ADD(n) +v##n

static void too_many_captures(void) {
  EACH_OF_256(DECLARE)
  int total = 0;
#pragma omp target parallel num_threads(2) map(total)
  fetch_add(&total, 0 EACH_OF_256(ADD));
}

int main(int count, char **arguments) {
  expect_device_checks("at the start");
  enum ending in_a_warp = outcome.in_lockstep ? STOPS : FINISHES;
  const struct child children[] = {
      {"lock", one_lock_in_a_warp, in_a_warp, {in_a_warp == STOPS ? "omp_set_lock" : "ok"}},
      {"spin", spinning_in_a_warp, in_a_warp, {in_a_warp == STOPS ? "omp_test_lock" : "ok"}},
      {"heap", task_without_room, STOPS, {"the device heap is out of memory"}},
      {"awaited", awaited_allocation, STOPS, {"fallback is to abort"}},
      {"event", event_of_another_team, STOPS, {"an event that this team has made"}},
      {"captures", too_many_captures, STOPS, {"more than 256 outer variables"}},
  };
  return run_children(arguments, children, LENGTH(children));
}
