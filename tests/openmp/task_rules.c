// The finer rules of tasks, none of which depends on the kind of kernel.
#include "support/check.h"

// Unlike the other settings, the default allocator belongs to the thread's implicit task.
static __attribute__((noinline)) void default_allocator(void) {
#pragma omp task if (0)
  {
    omp_set_default_allocator(omp_high_bw_mem_alloc);
#pragma omp parallel num_threads(1)
    CHECK_EQ(omp_get_default_allocator(), omp_high_bw_mem_alloc);
  }
  CHECK_EQ(omp_get_default_allocator(), omp_high_bw_mem_alloc);
}

static __attribute__((noinline)) void nest_lock_of_a_task(void) {
  omp_nest_lock_t lock;
  omp_init_nest_lock(&lock);
  omp_set_nest_lock(&lock);
#pragma omp task if (0) shared(lock)
  CHECK_EQ(omp_test_nest_lock(&lock), 0);
#pragma omp parallel num_threads(1)
  CHECK_EQ(omp_test_nest_lock(&lock), 0);
  CHECK_EQ(omp_test_nest_lock(&lock), 2);
}

// The task before has a dependence on `x`, and is complete only with `event`.
#define AWAITS_THE_EVENT(...)                                                                      \
  PRAGMA(omp task shared(x) __VA_ARGS__)                                                           \
  x *= 2;                                                                                          \
  PRAGMA(omp taskyield)                                                                            \
  x += 3;                                                                                          \
  omp_fulfill_event(event);                                                                        \
  PRAGMA(omp taskwait)                                                                             \
  CHECK_EQ(x, 8);

static __attribute__((noinline)) void detached_and_undeferred(void) {
  int x = 1;
  omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : x) if (0)
  {}
  AWAITS_THE_EVENT(depend(inout : x))
}

// Tasks that exclude each other have no order, so the earlier may wait for the later.
static __attribute__((noinline)) void exclusion_without_order(void) {
  int x = 1, gate;
  omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : gate)
  {}
#pragma omp task shared(x) depend(in : gate) depend(mutexinoutset : x)
  x *= 2;
#pragma omp task shared(x) depend(mutexinoutset : x)
  {
    omp_fulfill_event(event);
    x += 3;
  }
#pragma omp taskwait
  CHECK_EQ(x, 8);
}

static __attribute__((noinline)) void all_memory_after_an_update(void) {
  int x = 1;
  omp_event_handle_t event = 0;
  omp_depend_t object;
#pragma omp depobj(object) depend(inout : omp_all_memory)
#pragma omp depobj(object) update(out)
#pragma omp task detach(event) depend(out : x)
  {}
  AWAITS_THE_EVENT(depend(depobj : object))
#pragma omp depobj(object) destroy
}

// clang takes the negative length for an unsigned one, which would make 2^62 tasks.
static void empty_taskloop(long first) {
#pragma omp target
#pragma omp taskloop grainsize(1)
  for (long i = first; i < 0; i += 4)
    CHECK(0);
}

int main(void) {
#pragma omp target parallel num_threads(3)
  {
    default_allocator();
    nest_lock_of_a_task();
    detached_and_undeferred();
    exclusion_without_order();
    all_memory_after_an_update();
  }
  empty_taskloop(50);
  return verdict();
}
