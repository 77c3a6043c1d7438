// Loops with as many iterations as their index type can count.
//
// No GPU would finish those, so this makes the calls that clang makes, and only adds up the chunks.
#include "support/team_size.h"
#include <limits.h>

enum {
  STATIC_CHUNKED = 33,
  STATIC = 34,
  DYNAMIC = 35,
  GUIDED = 36,
  DISTRIBUTE_CHUNKED = 91,
  DISTRIBUTE = 92
};
enum { THREADS = 5, TEAMS = 3, MAX_CHUNKS = 1024 };

#pragma omp begin declare target
struct chunk {
  unsigned long first, last;
  int is_last;
} chunks[MAX_CHUNKS];
int chunk_count;

// Returns whether there is room for more.
static int note(unsigned long first, unsigned long last, int is_last) {
  int index = fetch_add(&chunk_count, 1);
  if (index < MAX_CHUNKS)
    chunks[index] = (struct chunk){first, last, is_last};
  return index < MAX_CHUNKS;
}

#if ON_GPU
int __kmpc_global_thread_num(void *);
void __kmpc_for_static_fini(void *, int), __kmpc_distribute_static_fini(void *, int);
void __kmpc_dispatch_deinit(void *, int);

#define WALK(suffix, T)                                                                            \
  void __kmpc_for_static_init_##suffix(void *, int, int, int *, T *, T *, T *, T, T);              \
  void __kmpc_distribute_static_init_##suffix(void *, int, int, int *, T *, T *, T *, T, T);       \
  void __kmpc_dispatch_init_##suffix(void *, int, int, T, T, T, T);                                \
  int __kmpc_dispatch_next_##suffix(void *, int, int *, T *, T *, T *);                            \
  static void walk_##suffix(int schedule, T last, T chunk) {                                       \
    int me = __kmpc_global_thread_num(0), is_last = 0;                                             \
    T low = 0, high = last, stride = 1;                                                            \
    if (schedule == DYNAMIC || schedule == GUIDED) {                                               \
      __kmpc_dispatch_init_##suffix(0, me, schedule, 0, last, 1, chunk);                           \
      while (__kmpc_dispatch_next_##suffix(0, me, &is_last, &low, &high, &stride) &&               \
             note(low, high, is_last))                                                             \
        ;                                                                                          \
      __kmpc_dispatch_deinit(0, me);                                                               \
      return;                                                                                      \
    }                                                                                              \
    if (schedule < DISTRIBUTE_CHUNKED)                                                             \
      __kmpc_for_static_init_##suffix(0, me, schedule, &is_last, &low, &high, &stride, 1, chunk);  \
    else                                                                                           \
      __kmpc_distribute_static_init_##suffix(0, me, schedule, &is_last, &low, &high, &stride, 1,   \
                                             chunk);                                               \
    while (high = MIN(high, last), low <= high && note(low, high, is_last) &&                      \
                                       schedule != STATIC && schedule != DISTRIBUTE)               \
      low += (unsigned long)stride, high += (unsigned long)stride;                                 \
    if (schedule < DISTRIBUTE_CHUNKED)                                                             \
      __kmpc_for_static_fini(0, me);                                                               \
    else                                                                                           \
      __kmpc_distribute_static_fini(0, me);                                                        \
  }
#else
#define WALK(suffix, T)                                                                            \
  static void walk_##suffix(int schedule, T last, T chunk) {}
#endif

WALK(4, int)
WALK(4u, unsigned)
WALK(8, long)
WALK(8u, unsigned long)

static const unsigned long MAXIMA[] = {INT_MAX, UINT_MAX, LONG_MAX, ULONG_MAX};

static void walk(int type, int schedule, unsigned long chunk) {
  unsigned long last = MAXIMA[type] - 1;
  switch (type) {
  case 0:
    return walk_4(schedule, last, chunk);
  case 1:
    return walk_4u(schedule, last, chunk);
  case 2:
    return walk_8(schedule, last, chunk);
  case 3:
    return walk_8u(schedule, last, chunk);
  }
}
#pragma omp end declare target

static int by_first(const void *a, const void *b) {
  const struct chunk *left = a, *right = b;
  return (left->first > right->first) - (left->first < right->first);
}

static void expect_tiling(int type, int schedule, unsigned long chunk) {
  chunk_count = 0;
#pragma omp target update to(chunk_count)
  if (schedule < DISTRIBUTE_CHUNKED) {
#pragma omp target parallel num_threads(THREADS)
    walk(type, schedule, chunk);
  } else {
#pragma omp target teams num_teams(TEAMS)
    {
      stay_generic();
      walk(type, schedule, chunk);
    }
  }
#pragma omp target update from(chunk_count, chunks)
  char what[80];
  snprintf(what, sizeof what, "%lu trips, schedule %d, chunk %lu", MAXIMA[type], schedule, chunk);
  EXPECT_EQ(chunk_count < MAX_CHUNKS, 1, "%s", what);
  qsort(chunks, chunk_count, sizeof *chunks, by_first);
  unsigned long next = 0;
  for (int i = 0; i < chunk_count; next = chunks[i++].last + 1) {
    EXPECT_EQ(chunks[i].first, next, "%s, number %d", what, i);
    EXPECT_EQ(chunks[i].is_last != 0, i == chunk_count - 1, "%s, number %d", what, i);
  }
  EXPECT_EQ(next, MAXIMA[type], "%s", what);
}

// A short loop is all in the first chunk, even if a step to the next round would overflow.
static void longest_chunks(int trips) {
  int runs = 0;
#pragma omp target teams distribute parallel for num_teams(TEAMS) num_threads(THREADS) map(runs)   \
    dist_schedule(static, 1 << 30) schedule(static, 1 << 30)
  for (int i = 0; i < trips; i++) {
    CHECK(omp_get_team_num() == 0 && omp_get_thread_num() == 0);
    fetch_add(&runs, 1);
  }
  EXPECT_EQ(runs, trips, "the longest chunks");
}

int main(void) {
  longest_chunks(20);
  for (int type = 0; type < LENGTH(MAXIMA); type++) {
    // Chunk sizes are signed.
    unsigned long max = MAXIMA[type], largest_chunk = MAXIMA[type & ~1];
    expect_tiling(type, STATIC, 1);
    expect_tiling(type, STATIC_CHUNKED, max / 3 + 1);
    expect_tiling(type, STATIC_CHUNKED, largest_chunk);
    expect_tiling(type, DISTRIBUTE, 1);
    expect_tiling(type, DISTRIBUTE_CHUNKED, largest_chunk);
    expect_tiling(type, DYNAMIC, max / 23);
    expect_tiling(type, DYNAMIC, largest_chunk);
    expect_tiling(type, GUIDED, max / 100);
  }
  return verdict();
}
