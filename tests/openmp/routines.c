// The `omp_*` routines that describe the device, and those that it has one answer to.
#include "support/team_size.h"
#include <string.h>

#pragma omp begin declare target

static void devices(int count, int number) {
  CHECK_EQ(omp_is_initial_device(), 0);
  CHECK_EQ(omp_get_num_devices(), count);
  CHECK_EQ(omp_get_initial_device(), count);
  CHECK_EQ(omp_get_device_num(), number);
  CHECK(omp_get_num_procs() >= omp_get_thread_limit());
}

static void one_active_level(void) {
  CHECK_EQ(omp_get_supported_active_levels(), 1);
  omp_set_max_active_levels(8);
  CHECK_EQ(omp_get_max_active_levels(), 1);
  omp_set_nested(1);
  CHECK_EQ(omp_get_nested(), 0);
  omp_set_dynamic(0);
  CHECK_EQ(omp_get_dynamic(), 0);
}

static void no_places(void) {
  int untouched = 7;
  CHECK_EQ(omp_get_proc_bind(), omp_proc_bind_false);
  CHECK_EQ(omp_get_num_places(), 0);
  CHECK_EQ(omp_get_place_num(), -1);
  CHECK_EQ(omp_get_place_num_procs(0), 0);
  CHECK_EQ(omp_get_partition_num_places(), 0);
  omp_get_place_proc_ids(0, &untouched);
  omp_get_partition_place_nums(&untouched);
  CHECK_EQ(untouched, 7);
}

static void time_passes(void) {
  double start = omp_get_wtime(), now = start;
  CHECK(omp_get_wtick() > 0 && omp_get_wtick() < 1e-3);
  for (int i = 0; i < 1000000 && now == start; i++)
    now = omp_get_wtime();
  CHECK(now > start);
}

static void bytes(int length) {
  char a[40], b[40];
  memset(a, 1, length);
  memset(b, 1, length);
  CHECK_EQ(memcmp(a, b, length), 0);
  b[length - 1] = -1;
  CHECK(memcmp(a, b, length) < 0 && memcmp(b, a, length) > 0);
}

static void own_memory(int device) {
  int first = 7, second = 0, *block = omp_target_alloc(2 * sizeof(int), device);
  CHECK(omp_target_is_present(block, device));
  CHECK_EQ(omp_target_memcpy(block, &first, sizeof first, sizeof(int), 0, device, device), 0);
  CHECK_EQ(omp_target_memcpy(&second, block, sizeof second, 0, sizeof(int), device, device), 0);
  CHECK_EQ(second, 7);
  omp_target_free(block, device);
}

static void affinity(int me) {
  char text[8], want[] = {'<', '0' + me / 10, '0' + me % 10, '/', '3', '5', '>', 0};
  CHECK_EQ(omp_capture_affinity(text, sizeof text, "<%0.2n/%{num_threads}>!"), 8);
  CHECK_EQ(memcmp(text, want, sizeof want), 0);
}

// Outside a region, a thread's ancestor is -1.
static void affinity_fields(void) {
  char text[16];
  CHECK_EQ(omp_capture_affinity(text, sizeof text, "%0.4a|%.3a|%3a|"), 13);
  CHECK_EQ(memcmp(text, "-001| -1|-1 |", 14), 0);
  CHECK_EQ(omp_capture_affinity(NULL, 0, "%600n"), 600);
}

static void no_foreign_runtime(void) {
#if ON_GPU
  omp_interop_t object = &outcome;
#pragma omp interop init(target : object)
  CHECK(object == omp_interop_none);
#pragma omp interop use(object)
#pragma omp interop destroy(object)
#endif
}

#pragma omp end declare target

// The host's setting is not passed to the device, so a request to cancel does nothing.
static void cancellation_is_off(void) {
  int iterations = 0;
#pragma omp target parallel num_threads(37) map(iterations)
  {
    CHECK_EQ(omp_get_cancellation(), 0);
#pragma omp for
    for (int i = 0; i < 100; i++) {
#pragma omp cancel for if (i == 3)
#pragma omp cancellation point for
      fetch_add(&iterations, 1);
    }
#pragma omp cancel parallel
    fetch_add(&iterations, 1);
  }
  EXPECT_EQ(iterations, 137, "cancellation");
}

int main(void) {
  int count = omp_get_num_devices(), number = omp_get_default_device(), finished = 0;
#pragma omp target teams num_teams(2) thread_limit(35) map(finished)
#pragma omp parallel proc_bind(close)
  {
    devices(count, number);
    one_active_level();
    no_places();
    time_passes();
    bytes(1 + omp_get_thread_num());
    no_foreign_runtime();
    own_memory(number);
    affinity(omp_get_thread_num());
    CHECK_EQ(omp_get_team_num(), __gpu_block_id_x());
    CHECK(omp_get_max_teams() == 0 && omp_get_teams_thread_limit() == 0);
    CHECK_EQ(omp_get_max_task_priority(), 0);
    fetch_add(&finished, 1);
  }
  EXPECT_EQ(finished, 70, "routines");
#pragma omp target
  affinity_fields();
  cancellation_is_off();
  return verdict();
}
