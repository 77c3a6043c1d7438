// Reductions of each operator, user-defined ones, and lists of small and odd sizes.
// flags: -latomic
#include "support/team_size.h"

enum { TRIPS = 100 };

// clang takes any item of 8 bytes or more to be aligned to 8.
struct span {
  long low, high;
  char count;
};

#pragma omp begin declare target
static void join(struct span *into, const struct span *other) {
  into->low = MIN(into->low, other->low);
  into->high = -MIN(-into->high, -other->high);
  into->count += other->count;
}
#pragma omp end declare target

#pragma omp declare reduction(join : struct span : join(&omp_out, &omp_in))                        \
    initializer(omp_priv = {999, -999, 0})

#define OPERATORS                                                                                  \
  reduction(+ : sum, point) reduction(* : product) reduction(& : and) reduction(| : or)            \
      reduction(^ : xor) reduction(&& : all) reduction(|| : any) reduction(min : least)            \
          reduction(max : most) reduction(join : span)

#define LOOP                                                                                       \
  for (int i = 0; i < TRIPS; i++) {                                                                \
    sum += (long)i << 32, point += i + 2.0i, product *= i % 10 ? 1 : 2;                            \
    and &= ~(1u << i % 20), or |= 1ul << i % 50, xor ^= i + 1;                                     \
    all = all && i != TRIPS - 1, any = any || i == TRIPS - 1;                                      \
    least = MIN(least, 60.f - i), most = i - 200 > most ? i - 200 : most;                          \
    join(&span, &(struct span){i + 3, i + 3, 1});                                                  \
  }

#define EACH_OPERATOR(name, ...)                                                                   \
  static void name(int threads) {                                                                  \
    long sum = 1;                                                                                  \
    double _Complex point = 1;                                                                     \
    double product = 3;                                                                            \
    unsigned and = ~0u;                                                                            \
    unsigned long or = 1ul << 60;                                                                  \
    unsigned char xor = 1;                                                                         \
    _Bool all = 1, any = 0;                                                                        \
    float least = 0;                                                                               \
    short most = -300;                                                                             \
    struct span span = {50, 50, 1};                                                                \
    __VA_ARGS__                                                                                    \
    const char *what = #name;                                                                      \
    EXPECT(sum, (4950l << 32) + 1);                                                                \
    EXPECT(point == 4951 + 200.0i, 1);                                                             \
    EXPECT(product, 3 << 10);                                                                      \
    EXPECT(and, ~0u << 20);                                                                        \
    EXPECT(or, (1l << 60) + (1l << 50) - 1);                                                       \
    EXPECT(xor, 101);                                                                              \
    EXPECT(all, 0);                                                                                \
    EXPECT(any, 1);                                                                                \
    EXPECT(least, -39);                                                                            \
    EXPECT(most, -101);                                                                            \
    EXPECT(span.low, 3);                                                                           \
    EXPECT(span.high, 102);                                                                        \
    EXPECT(span.count, 101);                                                                       \
  }

#define EXPECT(got, want) EXPECT_EQ(got, want, "%s, %d threads", what, threads)

#define MAP_ALL map(sum, point, product, and, or, xor, all, any, least, most, span)
// Expands the clauses' macros first.
#define OMP(...) PRAGMA(omp __VA_ARGS__)

EACH_OPERATOR(spmd, OMP(target parallel for num_threads(threads) OPERATORS) LOOP)
EACH_OPERATOR(across_teams, OMP(target teams distribute parallel for num_teams(3) thread_limit(threads) OPERATORS) LOOP)
EACH_OPERATOR(
    generic, OMP(target MAP_ALL) {
      stay_generic();
  OMP(parallel for num_threads(threads) OPERATORS) LOOP
    })

// Three bytes make a record that is no whole word.
static void chars(int threads) {
  char a = 1, b = 2, c = 3;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(threads)                \
    reduction(+ : a, b, c)
  for (int i = 0; i < TRIPS; i++)
    a += 1, b += i % 2, c += i % 4 == 0;
  EXPECT_EQ(a * 10000 + b * 100 + c, 1015228, "chars, %d threads", threads);
}

// Each result is there for all threads after the loop's barrier, while other threads idle.
static void one_after_another(int threads) {
  int totals[4] = {0};
#pragma omp target teams num_teams(1) thread_limit(192) map(totals)
  {
    int sum = 0;
#pragma omp parallel num_threads(threads)
    for (int round = 0; round < LENGTH(totals); round++) {
#pragma omp for reduction(+ : sum)
      for (int i = 0; i < TRIPS; i++)
        sum += i;
      fetch_add(&totals[round], sum);
#pragma omp barrier
    }
  }
  for (int round = 0; round < LENGTH(totals); round++)
    EXPECT_EQ(totals[round], threads * 4950 * (round + 1), "round %d, %d threads", round, threads);
}

int main(void) {
  static const int THREADS[] = {1, 3, 32, 33, 64, 95, 128};
  for (int i = 0; i < LENGTH(THREADS); i++) {
    spmd(THREADS[i]);
    across_teams(THREADS[i]);
    generic(THREADS[i]);
    chars(THREADS[i]);
    one_after_another(THREADS[i]);
  }
  return verdict();
}
