// `printf`, `assert` and `error`: what they print, and whether the kernel stops.
#include "support/child.h"
#include <assert.h>

#define IN_ONE_THREAD                                                                              \
  PRAGMA(omp target teams num_teams(3) thread_limit(40))                                           \
  PRAGMA(omp parallel) if (omp_get_team_num() == 2 && omp_get_thread_num() == 37)

static void formats(void) {
  IN_ONE_THREAD {
    printf("no arguments\n");
    printf("%d|%5u|%lx|%c|%s|%.2f|%%\n", -omp_get_thread_num(), 7u, 1ul << 40, 'x', "text", 2.5);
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

static const struct child CHILDREN[] = {
    {"printf", formats, FINISHES, {"no arguments\n", "-37|    7|10000000000|x|text|2.50|%\n"}},
    {"assert", assertion, STOPS, {"omp_get_thread_num() < 37", "messages.c", "team 2, thread 37"}},
    {"warning", warning, FINISHES, {"mind the gap", "team 2, thread 37"}},
    {"error", fatal_error, STOPS, {"no way on", "team 2, thread 37"}},
};

int main(int count, char **arguments) { return run_children(arguments, CHILDREN, LENGTH(CHILDREN)); }
