// Atomics on values wider than the hardware's, beside the ordinary ones.
// flags: -Wno-atomic-alignment -latomic
#include "support/check.h"

enum { TEAMS = 2, THREADS = 40, EVERYONE = TEAMS * THREADS };

int main(void) {
  double _Complex sum = 0, written = 0;
  float _Complex narrow = 0;
  double real = 0;
  char bytes[2] = {0};
  int most = 0, tickets[EVERYONE] = {0};
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS)                                    \
    map(sum, written, narrow, real, bytes, most, tickets)
#pragma omp parallel
  {
    int me = omp_get_team_num() * THREADS + omp_get_thread_num();
    double _Complex seen;
#pragma omp atomic capture
    {
      seen = sum;
      sum += 1 + 2.0i;
    }
    CHECK(__imag__ seen == 2 * __real__ seen);
    fetch_add(&tickets[(int)__real__ seen], 1);
#pragma omp atomic write
    written = me - me * 1.0i;
#pragma omp atomic read
    seen = written;
    CHECK(__imag__ seen == -__real__ seen);
#pragma omp atomic
    narrow += 1.0fi;
#pragma omp atomic seq_cst
    real += 0.5;
#pragma omp atomic
    bytes[me % 2]++;
#pragma omp atomic compare
    most = most < me ? me : most;
  }
  EXPECT_EQ(__imag__ sum, 2 * EVERYONE, "16 bytes");
  for (int i = 0; i < EVERYONE; i++)
    EXPECT_EQ(tickets[i], 1, "captured value %d", i);
  EXPECT_EQ(__imag__ narrow, EVERYONE, "8 bytes");
  EXPECT_EQ(real, EVERYONE / 2, "double");
  EXPECT_EQ(bytes[0] * 100 + bytes[1], EVERYONE / 2 * 101, "bytes");
  EXPECT_EQ(most, EVERYONE - 1, "compare");
  return verdict();
}
