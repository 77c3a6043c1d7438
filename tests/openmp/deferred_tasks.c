// Which thread runs a task, and when. Tasks keep their data in globals, or they would not move.
#include "support/each_mode.h"
#include "support/largest_block.h"
#include "support/scale.h"

enum { QUEUE_SLOTS = 256, DEPTH = 16, TRIPS = 40, LINKS = 500 };

// Functions inside `begin declare target` would not get private copies of globals from clang.
int runs, flag, value, sum, product, results[DEPTH + 1][2];
#pragma omp declare target(runs, flag, value, sum, product, results)

static int load(int *word) { return __atomic_load_n(word, __ATOMIC_RELAXED); }

static void store(int *word, int to) { __atomic_store_n(word, to, __ATOMIC_RELAXED); }

// Lanes in lockstep with a `single` are masked off while it runs.
static int has_helpers(void) {
  return omp_get_num_threads() > (IN_LOCKSTEP ? __gpu_num_lanes() : 1);
}

// The creator gets past this only once another thread has been here.
static void need_help(int creator) {
  if (omp_get_thread_num() != creator)
    store(&flag, 1);
  while (has_helpers() && !load(&flag))
    ;
  fetch_add(&runs, 1);
}

static void loose_tasks(int creator) {
  for (int i = 0; i < TRIPS; i++)
#pragma omp task
    need_help(creator);
}

static void taskloop(int creator) {
#pragma omp taskloop
  for (int i = 0; i < TRIPS; i++)
    need_help(creator);
  CHECK_EQ(load(&runs), TRIPS);
}

static void taskgroup(int creator) {
#pragma omp taskgroup
  for (int i = 0; i < TRIPS / 2; i++)
#pragma omp task
  {
#pragma omp task
    need_help(creator);
    need_help(creator);
  }
  CHECK_EQ(load(&runs), TRIPS);
}

static int descend(int creator, int depth) {
  if (depth == 0)
    return need_help(creator), 1;
#pragma omp task
  results[depth][0] = descend(creator, 0);
#pragma omp task
  results[depth][1] = descend(creator, depth - 1);
#pragma omp taskwait
  return results[depth][0] + results[depth][1];
}

static void recursion(int creator) { CHECK_EQ(descend(creator, DEPTH), DEPTH + 1); }

static void sharing_the_stack(int creator) {
  // Without the directive, clang moves a local that a task shares to the heap.
  int local = 0;
#pragma omp allocate(local) allocator(omp_thread_mem_alloc)
  int *pointer = &local;
#pragma omp task depend(out : value)
  value = 5;
#pragma omp task shared(local) depend(in : value)
  local += omp_get_thread_num() == creator ? value : 0;
#pragma omp task firstprivate(pointer)
  *pointer += omp_get_thread_num() == creator ? 10 : 0;
#pragma omp taskloop shared(local) num_tasks(3)
  for (int i = 0; i < 3; i++)
    local += omp_get_thread_num() == creator ? 100 : 0;
#pragma omp taskwait
  CHECK_EQ(local, 315);
  fetch_add(&runs, 1);
}

// No wait follows: the end of the region, or of the kernel, has to run the second task.
static void after_an_event(void) {
  omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : value)
  value = 1;
#pragma omp task depend(in : value)
  {
    CHECK_EQ(value + load(&flag), 2);
    fetch_add(&runs, 1);
  }
#pragma omp taskyield
  store(&flag, 1);
  omp_fulfill_event(event);
}

// Helpers are held in their first task, so the queue fills and the creator runs the rest.
static void full_queue(int creator) {
  for (int i = 0; i < 2 * QUEUE_SLOTS; i++)
#pragma omp task
  {
    while (omp_get_thread_num() != creator && !load(&flag))
      ;
    fetch_add(&runs, 1);
  }
  CHECK(load(&runs) >= QUEUE_SLOTS - omp_get_num_threads());
  store(&flag, 1);
}

static void chain(int links) {
  fetch_add(&runs, 1);
  if (links > 1)
#pragma omp task
    chain(links - 1);
}

// Were each link run inside the last, the stack would overflow.
static void chain_behind_a_full_queue(int creator) {
  for (int i = 0; i < QUEUE_SLOTS + omp_get_num_threads(); i++)
#pragma omp task
    while (omp_get_thread_num() != creator && !load(&flag))
      ;
  chain(LINKS);
  store(&flag, 1);
}

// One task frees more others than the queue holds.
static void wide_release(int creator) {
#pragma omp task depend(out : value)
  {
    while (omp_get_thread_num() != creator && !load(&flag))
      ;
    value = 1;
  }
  for (int i = 0; i < QUEUE_SLOTS + TRIPS; i++)
#pragma omp task depend(in : value)
    fetch_add(&runs, value);
  store(&flag, 1);
}

static void group_reductions(void) {
  sum = 1, product = 3;
#pragma omp taskgroup task_reduction(+ : sum) task_reduction(* : product)
  for (int i = 0; i < TRIPS; i++)
#pragma omp task in_reduction(+ : sum) in_reduction(* : product)
  {
    sum += i, product *= i % 8 ? 1 : 2;
#pragma omp task in_reduction(+ : sum)
    sum += 1000;
  }
  CHECK_EQ(sum, 1 + TRIPS * (TRIPS - 1) / 2 + 1000 * TRIPS);
  CHECK_EQ(product, 3 << TRIPS / 8);
  sum = 0;
#pragma omp taskloop reduction(+ : sum) grainsize(3)
  for (int i = 0; i < TRIPS; i++) {
    sum += i;
#pragma omp task in_reduction(+ : sum)
    sum += i;
  }
  CHECK_EQ(sum, TRIPS * (TRIPS - 1));
  fetch_add(&runs, 1);
}

// The tasks take the local's address only as a name, so they can move.
static void local_reduction(int creator) {
  int local = 1;
#pragma omp allocate(local) allocator(omp_thread_mem_alloc)
#pragma omp taskloop reduction(+ : local)
  for (int i = 0; i < TRIPS; i++)
    need_help(creator), local += i;
  CHECK_EQ(local, 1 + TRIPS * (TRIPS - 1) / 2);
}

omp_event_handle_t open_event;
#pragma omp declare target(open_event)

// A task ends before the event that one of its children waits for.
static void event_after_the_parent(void) {
#pragma omp task
  {
    omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : value)
    value = 1;
    open_event = event;
#pragma omp task depend(in : value)
    fetch_add(&runs, value);
  }
#pragma omp taskwait
  omp_fulfill_event(open_event);
}

static void empty_loop(unsigned trips) {
#pragma omp taskloop grainsize(4)
  for (unsigned i = 0; i < trips; i++)
    fetch_add(&runs, 1);
}

static void loop_reduction(void) {
#pragma omp single
  sum = 0;
#pragma omp for reduction(task, + : sum)
  for (int i = 0; i < TRIPS; i++) {
    sum += 1;
#pragma omp task in_reduction(+ : sum)
    {
      sum += i;
#pragma omp task in_reduction(+ : sum)
      sum += i;
    }
  }
  CHECK_EQ(sum, TRIPS * TRIPS);
#pragma omp barrier
}

// One thread makes the call, and `want` tasks have run when the others leave the barrier.
#define SINGLE(call, want)                                                                         \
  PRAGMA(omp single) {                                                                             \
    __attribute__((unused)) int creator = omp_get_thread_num();                                    \
    runs = flag = value = 0;                                                                       \
    call;                                                                                          \
  }                                                                                                \
  CHECK_EQ(runs, want);                                                                            \
  PRAGMA(omp barrier)

static void region(void) {
  SINGLE(loose_tasks(creator), TRIPS)
  SINGLE(taskloop(creator), TRIPS)
  SINGLE(taskgroup(creator), TRIPS)
  SINGLE(recursion(creator), DEPTH + 1)
  SINGLE(sharing_the_stack(creator), 1)
  SINGLE(after_an_event(), 1)
  SINGLE(group_reductions(), 1)
  SINGLE(local_reduction(creator), TRIPS)
  SINGLE(event_after_the_parent(), 1)
  loop_reduction();
}

static void outside_any_region(void) {
  runs = flag = 0;
#pragma omp target update to(runs, flag)
#pragma omp target
  after_an_event();
#pragma omp target update from(runs)
  EXPECT_EQ(runs, 1, "an event outside any region");
}

static void region_reduction(int threads) {
  int total = 0;
#pragma omp target map(total)
#pragma omp parallel num_threads(threads) reduction(task, + : total)
  {
    total += 1;
#pragma omp task in_reduction(+ : total)
    total += 10;
  }
  EXPECT_EQ(total, 11 * threads, "a region's task reduction");
}

static void more_than_the_queue_holds(int threads) {
#pragma omp target parallel num_threads(threads)
  {
    SINGLE(full_queue(creator), 2 * QUEUE_SLOTS);
    SINGLE(wide_release(creator), QUEUE_SLOTS + TRIPS);
    SINGLE(chain_behind_a_full_queue(creator), LINKS);
    SINGLE(empty_loop(runs), 0);
  }
  expect_device_checks("a full queue");
}

// Every other task is a link of one chain.
static void launch(int pairs) {
  int links = 0, others = 0;
#pragma omp target parallel num_threads(66) map(links, others)
#pragma omp single
#pragma omp taskgroup
  for (int i = 0; i < pairs; i++) {
#pragma omp task depend(inout : links)
    CHECK_EQ(links++, i);
#pragma omp task
    fetch_add(&others, 1);
  }
  EXPECT_EQ(links + others, 2 * pairs, "%d pairs of tasks", pairs);
}

int main(void) {
  long room = largest_block();
  EXPECT_EQ(room >= 400 << 20, 1, "the heap at the start");
  run_in_each_mode(1);
  run_in_each_mode(2);
  run_in_each_mode(67);
  outside_any_region();
  region_reduction(67);
  more_than_the_queue_holds(67);
  launch(500 * scale());
  for (int i = 0; i < scale(); i++)
    launch(TRIPS);
  EXPECT_EQ(largest_block(), room, "the heap at the end");
  return verdict();
}
