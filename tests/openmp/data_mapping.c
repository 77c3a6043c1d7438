// Data mapping, which the simulator's stand-in must do as the real host library does.
#include "support/check.h"

enum { N = 8 };

struct list {
  int length, *items;
};
#pragma omp declare mapper(deep : struct list l) map(l, l.items[0 : l.length])

int resident = 3, linked = 4;
#pragma omp declare target(resident)
#pragma omp declare target link(linked)

static void reference_counts(void) {
  int x = 1;
#pragma omp target enter data map(to : x)
#pragma omp target map(tofrom : x)
  x += 10;
  EXPECT_EQ(x, 1, "still mapped, so not copied back");
#pragma omp target map(always, from : x)
  x += 10;
  EXPECT_EQ(x, 21, "always");
  x = 5;
#pragma omp target update to(x)
#pragma omp target enter data map(to : x)
#pragma omp target
  x = 99; // A firstprivate copy.
#pragma omp target exit data map(always, from : x)
  EXPECT_EQ(x, 5, "update");
  EXPECT_EQ(omp_target_is_present(&x, 0), 1, "one reference is left");
#pragma omp target exit data map(delete : x)
  EXPECT_EQ(omp_target_is_present(&x, 0), 0, "deleted");
}

static void pointers(void) {
  int items[N] = {0}, seed[2] = {7, 8}, *middle = items;
  struct list list = {N, items};
#pragma omp target map(list, list.items[0 : N])
  list.items[1] = list.length;
#pragma omp target map(mapper(deep), tofrom : list)
  list.items[2] = list.length + 1;
  EXPECT_EQ(list.items == items, 1, "the host keeps its own pointer");
#pragma omp target map(middle[3 : 2]) firstprivate(seed) nowait
  middle[4] = seed[1]++;
#pragma omp taskwait
#pragma omp target data map(middle[0 : N]) use_device_ptr(middle)
#pragma omp target is_device_ptr(middle) map(to : linked)
  middle[5] = resident * linked;
  int want[N] = {0, N, N + 1, 0, 8, 12};
  for (int i = 0; i < N; i++)
    EXPECT_EQ(items[i], want[i], "item %d", i);
  EXPECT_EQ(seed[1], 8, "firstprivate");
}

static void routines(void) {
  int host = omp_get_initial_device(), grid[3][4], back[4] = {0};
  for (int i = 0; i < 12; i++)
    grid[i / 4][i % 4] = i;
  int *block = omp_target_alloc(sizeof back, 0);
  size_t volume[] = {2, 2}, origin[] = {0, 0}, corner[] = {1, 2}, sides[] = {3, 4};
  omp_target_memcpy_rect(block, grid, sizeof(int), 2, volume, origin, corner, volume, sides, 0, host);
  omp_target_associate_ptr(back, block, sizeof back, 0, 0);
#pragma omp target map(back)
  back[0] += 100;
  omp_target_disassociate_ptr(back, 0);
  omp_target_memcpy(back, block, sizeof back, 0, 0, host, 0);
  omp_target_free(block, 0);
  int want[] = {106, 7, 10, 11};
  for (int i = 0; i < 4; i++)
    EXPECT_EQ(back[i], want[i], "element %d", i);
}

int main(void) {
  reference_counts();
  pointers();
  routines();
  return verdict();
}
