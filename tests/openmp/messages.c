// `printf`, `assert` and `error`: what they print, and whether the kernel stops.
#include "support/child.h"
#include <assert.h>

#define IN_ONE_THREAD                                                                              \
  PRAGMA(omp target teams num_teams(3) thread_limit(40))                                           \
  PRAGMA(omp parallel) if (omp_get_team_num() == 2 && omp_get_thread_num() == 37)

static void formats(void) {
  IN_ONE_THREAD {
    printf("no arguments\n");
    printf("%d,%5u,%lx,%c,%s,%.2f,%%\n", -omp_get_thread_num(), 7u, 1ul << 40, 'x', "text", 2.5);
  }
}

static void assertion(void) { IN_ONE_THREAD assert(omp_get_thread_num() < 37); }

static void warning(void) {
  IN_ONE_THREAD {
#pragma omp error at(execution) severity(warning) message("mind the gap")
#pragma omp error at(execution) severity(warning)
  }
}

static void fatal_error(void) {
  IN_ONE_THREAD {
#pragma omp error at(execution) severity(fatal) message("no way on")
  }
}

static void environment(void) {
  IN_ONE_THREAD {
    omp_set_num_threads(3);
    omp_display_env(0);
  }
}

static void long_affinity(void) { IN_ONE_THREAD omp_display_affinity("<%511n>"); }

// Thread 37 comes to `failure` in a loop that the others leave only once it has gone past.
#define WHILE_OTHERS_WAIT(failure)                                                                 \
  int is_past = 0;                                                                                 \
  PRAGMA(omp target teams num_teams(3) thread_limit(40) map(is_past))                              \
  PRAGMA(omp parallel) if (omp_get_team_num() == 2)                                                \
    while (!fetch_add(&is_past, 0))                                                                \
      if (omp_get_thread_num() == 37) {                                                            \
        failure;                                                                                   \
        fetch_add(&is_past, 1);                                                                    \
      }

static void awaited_assertion(void) { WHILE_OTHERS_WAIT(assert(fetch_add(&is_past, 0))) }

static void awaited_error(void) {
  WHILE_OTHERS_WAIT(PRAGMA(omp error at(execution) severity(fatal) message("no way on")))
}

// In the words of the runtime, of NVIDIA's driver, and of the simulator in that driver's place.
#define THE_THREAD "block 2, thread 37,|block: .2,0,0., thread: .37,0,0.|team 2, thread 37"

static const struct child CHILDREN[] = {
    {"printf", formats, FINISHES, {"no arguments\n-37,    7,10000000000,x,text,2.50,%\n"}},
    {"environment", environment, FINISHES, {"OMP_NUM_THREADS='40'.*ENVIRONMENT END\n"}},
    {"affinity", long_affinity, FINISHES, {"<37 {255} {254}>\n"}},
    {"assert", assertion, STOPS, {"omp_get_thread_num.. < 37", "messages.c:[1-9]", THE_THREAD}},
    {"warning",
     warning,
     FINISHES,
     {"block 2, thread 37, warp [01], lane (5|37). warning: mind the gap"}},
    {"error", fatal_error, STOPS, {"no way on", THE_THREAD}},
    {"awaited-assert", awaited_assertion, STOPS, {"is_past", THE_THREAD}},
    {"awaited-error", awaited_error, STOPS, {"no way on", THE_THREAD}},
};

int main(int count, char **arguments) {
  return run_children(arguments, CHILDREN, LENGTH(CHILDREN));
}
