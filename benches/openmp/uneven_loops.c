// Loops whose iterations differ in cost, and loops that are too short to share out well.
#include "workload.h"
enum { TEAMS = 264, THREADS = 128, LONG = 1 << 13, SHORT = 50, REPEATS = 200 };
static unsigned long expected;
#pragma omp declare target
static unsigned churn(unsigned x) {
  for (int k = x % 97 ? x % 5 : 2000; k > 0; k--) x = (x ^ x >> 7) * 2654435761u + k;
  return x;
}
#pragma omp end declare target
#define UNEVEN(name, index, clause)                                      \
  static void name(void) {                                               \
    unsigned long want = expected;                                       \
    _Pragma("omp target teams num_teams(TEAMS) thread_limit(THREADS)") { \
      unsigned long sum = 0;                                             \
      _Pragma(clause) for (index i = 0; i < LONG; i++) sum += churn(i);  \
      if (sum != want) wrong = 1;                                        \
    }                                                                    \
  }
UNEVEN(dynamic, long, "omp parallel for reduction(+ : sum) schedule(dynamic, 3)")
UNEVEN(guided, unsigned, "omp parallel for reduction(+ : sum) schedule(guided, 2)")
UNEVEN(chunked, int, "omp parallel for reduction(+ : sum) schedule(static, 5)")

static void short_dynamic(void) {
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS)
  {
    int cells[SHORT] = {0};
#pragma omp parallel
    for (int step = 0; step < REPEATS; step++) {
#pragma omp for schedule(dynamic)
      for (int i = 0; i < SHORT; i++) cells[i] += i;
    }
    if (cells[SHORT - 1] != (SHORT - 1) * REPEATS) wrong = 1;
  }
}

int main(void) {
  for (int i = 0; i < LONG; i++) expected += churn(i);
  int bad = measure("uneven_dynamic", dynamic, NULL);
  bad |= measure("uneven_guided", guided, NULL);
  bad |= measure("uneven_static", chunked, NULL);
  return bad | measure("short_dynamic", short_dynamic, NULL);
}
