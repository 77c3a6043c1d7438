// A debug switch is on if both the compiler's flag and the host library's variable have its bit.
#include "support/child.h"

// What `-fopenmp-target-debug=7` defines. clang ignores that flag when it uses no vendor library.
const unsigned __omp_rtl_debug_kind = 7;
#pragma omp declare target(__omp_rtl_debug_kind)

static void misuse(void) {
  omp_lock_t lock;
#pragma omp target teams num_teams(2) thread_limit(100) map(lock)
  if (omp_get_team_num() == 1) {
#pragma omp parallel num_threads(101)
    if (omp_get_thread_num() == 3) {
      omp_init_lock(&lock);
      omp_unset_lock(&lock);
    }
  }
}

#define SWITCHES "LIBOMPTARGET_DEVICE_RTL_DEBUG"

static const struct child CHILDREN[] = {
    {"off", misuse, FINISHES, {"!block"}, SWITCHES, "0"},
    {"assertions", misuse, STOPS, {"a thread that does not hold it", "!trace:"}, SWITCHES, "1"},
    {"tracing",
     misuse,
     FINISHES,
     {"block 1, thread [0-9]+, warp [0-9], lane 0. trace: the kernel starts",
      "trace: a parallel region starts", "!note:"},
     SWITCHES,
     "2"},
    {"advice",
     misuse,
     FINISHES,
     {"note: a parallel region has fewer threads", "!trace:"},
     SWITCHES,
     "4"},
};

int main(int count, char **arguments) {
  return run_children(arguments, CHILDREN, LENGTH(CHILDREN));
}
