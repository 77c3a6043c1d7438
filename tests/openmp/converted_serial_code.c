// All threads run the serial code of a converted kernel, and each must read a variable before
// thread 0 overwrites it.
#include "support/check.h"

enum { TEAMS = 2, THREADS = 128, ROWS = 12, COLS = 200 };

// The serial code branches on a region's results, which the next row resets.
static void row_ranges(void) {
  int misses[ROWS] = {0};
#pragma omp target teams distribute num_teams(TEAMS) thread_limit(THREADS)
  for (int row = 0; row < ROWS; row++) {
    int low = 1000, high = -1;
#pragma omp parallel for reduction(min : low) reduction(max : high)
    for (int i = row; i < row + COLS; i++)
      low = i < low ? i : low, high = i > high ? i : high;
    if (low != row || high != row + COLS - 1)
      misses[row] = 1;
  }
  for (int row = 0; row < ROWS; row++)
    EXPECT_EQ(misses[row], 0, "row %d", row);
}

// The serial code counts a mapped variable down, and opens a region each time.
static void countdown(void) {
  int left[1] = {ROWS}, visits[COLS] = {0};
#pragma omp target teams num_teams(1) thread_limit(THREADS)
  while (left[0] > 0) {
    left[0]--;
#pragma omp parallel for
    for (int i = 0; i < COLS; i++)
      visits[i]++;
  }
  for (int i = 0; i < COLS; i++)
    EXPECT_EQ(visits[i], ROWS, "element %d", i);
}

int main(void) {
  row_ranges();
  countdown();
  return verdict();
}
