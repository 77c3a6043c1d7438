// What one task has written reaches another with nothing but the runtime's own ordering between.
// flags: -Xoffload-linker -l:gridrt-cancellation.bc
#include "support/check.h"

// Thread 0 waits for a thread of another wave.
enum { OTHER = 64, THREADS = OTHER + 1 };

int news, is_published, is_fulfilled, runs;
omp_event_handle_t published;
#pragma omp declare target(news, is_published, is_fulfilled, runs, published)

static void expect_news(int *line) { check_equal(*line, news, 1); }

// A cancelled task runs no more statements, but it does clean up.
static void after_a_cancellation(void) {
#pragma omp taskgroup
#pragma omp task if (0)
  {
    __attribute__((cleanup(expect_news))) int line = __LINE__;
#pragma omp task
    {
      news = 1;
#pragma omp cancel taskgroup
    }
    for (;;) {
#pragma omp cancellation point taskgroup
    }
  }
}

// The event frees a child, which goes back to a parent that then ends without a wait.
static void end_with_a_ready_child(void) {
#pragma omp task if (0)
  {
    omp_event_handle_t event;
#pragma omp task if (0) detach(event) depend(out : runs)
    ;
#pragma omp task depend(inout : runs)
    runs++;
    published = event;
    __atomic_store_n(&is_published, 1, __ATOMIC_RELEASE);
    while (!__atomic_load_n(&is_fulfilled, __ATOMIC_RELAXED))
      ;
  }
}

static void fulfil(void) {
  while (!__atomic_load_n(&is_published, __ATOMIC_ACQUIRE))
    ;
  omp_fulfill_event(published);
  __atomic_store_n(&is_fulfilled, 1, __ATOMIC_RELAXED);
}

int main(void) {
#pragma omp target parallel num_threads(THREADS)
  {
#pragma omp single
    after_a_cancellation();
    if (omp_get_thread_num() == 0)
      end_with_a_ready_child();
    if (omp_get_thread_num() == OTHER)
      fulfil();
#pragma omp barrier
    CHECK_EQ(runs, 1);
  }
  return verdict();
}
