// The `omp_alloc` routines: separate and aligned blocks, reuse, large blocks and running out.
#include "support/check.h"
#include <stdint.h>

enum { TEAMS = 2, THREADS = 70, MIB = 1 << 20 };

#pragma omp begin declare target
static void fill(char *block, int size, int seed) {
  for (int i = 0; i < size; i += 7)
    block[i] = seed + i;
}

static void check_filled(int line, const char *block, int size, int seed) {
  for (int i = 0; i < size; i += 7)
    check_equal(line, block[i], (char)(seed + i));
}

static void each_allocator(int me) {
  const omp_allocator_handle_t allocators[] = {
      omp_null_allocator,   omp_default_mem_alloc, omp_large_cap_mem_alloc,
      omp_const_mem_alloc,  omp_high_bw_mem_alloc, omp_low_lat_mem_alloc,
      omp_cgroup_mem_alloc, omp_pteam_mem_alloc,   omp_thread_mem_alloc};
  for (int round = 0; round < 3; round++) {
    omp_allocator_handle_t allocator = allocators[(me + round) % LENGTH(allocators)];
    int size = round ? 1 + me * 5 % 200 : 48;
    char *block = omp_alloc(size, allocator);
    CHECK(block && (uintptr_t)block % 16 == 0);
    fill(block, size, me);
#pragma omp barrier
    check_filled(__LINE__, block, size, me);
    omp_free(block, round ? allocator : omp_null_allocator);
  }
}

static void aligned_and_cleared(int me) {
  size_t alignment = 1ul << me % 14;
  char *block = omp_aligned_alloc(alignment, 3 * alignment, omp_default_mem_alloc);
  CHECK(block && (uintptr_t)block % alignment == 0);
  block[0] = block[3 * alignment - 1] = 1;
  omp_free(block, omp_default_mem_alloc);
  // The second round gets what the first has dirtied.
  for (int round = 0; round < 2; round++) {
    int *plain = omp_calloc(5, sizeof(int), omp_default_mem_alloc);
    int *aligned = omp_aligned_calloc(256, 64, sizeof(int), omp_default_mem_alloc);
    CHECK_EQ((uintptr_t)aligned % 256, 0);
    for (int i = 0; i < 5; i++) {
      CHECK_EQ(plain[i] | aligned[63 - i], 0);
      plain[i] = aligned[63 - i] = -1;
    }
    omp_free(plain, omp_default_mem_alloc);
    omp_free(aligned, omp_default_mem_alloc);
  }
}

static void resized(int me) {
  const omp_allocator_handle_t heap = omp_default_mem_alloc;
  char *block = omp_realloc(NULL, 30, heap, heap);
  fill(block, 30, me);
  block = omp_realloc(block, 300, heap, heap);
  check_filled(__LINE__, block, 30, me);
  fill(block, 300, me + 1);
  CHECK(!omp_realloc(block, SIZE_MAX / 2, heap, heap));
  block = omp_realloc(block, 20, omp_null_allocator, omp_null_allocator);
  check_filled(__LINE__, block, 20, me + 1);
  CHECK(!omp_realloc(block, 0, heap, heap));
}

static void refused(void) {
  CHECK(!omp_alloc(0, omp_default_mem_alloc));
  CHECK(!omp_alloc(SIZE_MAX, omp_default_mem_alloc));
  CHECK(!omp_calloc(SIZE_MAX / 2 + 2, 2, omp_default_mem_alloc));
  omp_free(NULL, omp_default_mem_alloc);
}

static void own_allocators(int me) {
  CHECK_EQ(omp_get_default_allocator(), omp_default_mem_alloc);
  omp_allocator_handle_t chosen = me % 2 ? omp_high_bw_mem_alloc : omp_low_lat_mem_alloc;
  omp_set_default_allocator(chosen);
  CHECK_EQ(omp_get_default_allocator(), chosen);

  omp_alloctrait_t traits[] = {{omp_atk_alignment, 512}, {omp_atk_fallback, omp_atv_null_fb}};
  omp_allocator_handle_t aligning = omp_init_allocator(omp_default_mem_space, 2, traits);
  CHECK(aligning != omp_null_allocator);
  void *block = omp_alloc(8, aligning);
  CHECK(block && (uintptr_t)block % 512 == 0);
  omp_free(block, aligning);

  // What a pool has no room for comes from the fallback's allocator.
  omp_alloctrait_t pool[] = {
      {omp_atk_pool_size, 1}, {omp_atk_fallback, omp_atv_allocator_fb}, {omp_atk_fb_data, aligning}};
  omp_allocator_handle_t pooling = omp_init_allocator(omp_default_mem_space, 3, pool);
  block = omp_alloc(8, pooling);
  CHECK(block && (uintptr_t)block % 512 == 0);
  omp_free(block, pooling);
  omp_destroy_allocator(pooling);
  omp_destroy_allocator(aligning);
}

// The default allocator has no say in these.
static void refused_whatever_the_default(void) {
  omp_alloctrait_t aborts = {omp_atk_fallback, omp_atv_abort_fb};
  omp_set_default_allocator(omp_init_allocator(omp_default_mem_space, 1, &aborts));
  void *block = omp_alloc(8, omp_default_mem_alloc);
  CHECK(!omp_realloc(block, SIZE_MAX / 2, omp_null_allocator, omp_default_mem_alloc));
  CHECK(!omp_realloc(block, SIZE_MAX / 2, omp_null_allocator, omp_null_allocator));
  CHECK(!omp_target_alloc(SIZE_MAX / 2, omp_get_device_num()));
  omp_free(block, omp_default_mem_alloc);
}

static void from_the_c_library(int me) {
  char *block = malloc(40);
  fill(block, 40, me);
#pragma omp barrier
  check_filled(__LINE__, block, 40, me);
  free(block);
}

// Takes blocks until there is none left, frees them, and returns how many there were.
static int exhaust(size_t size) {
  void **newest = NULL, **block;
  int count = 0;
  for (; (block = omp_alloc(size, omp_default_mem_alloc)); newest = block, count++) {
    *block = newest;
    ((char *)block)[size - 1] = 1;
  }
  for (; newest; newest = block) {
    block = *newest;
    omp_free(newest, omp_default_mem_alloc);
  }
  return count;
}
#pragma omp end declare target

// The largest power of two that one block can have. A single leaked block makes it smaller.
static size_t room(void) {
  size_t size = 1ul << 40;
#pragma omp target map(size)
  {
    while (size && !exhaust(size))
      size /= 2;
    CHECK(exhaust(size / 8) >= 7);
  }
  return size;
}

// A block outlives its kernel, and any thread may free it.
static void freed_by_another_kernel(void) {
  char *blocks[THREADS];
#pragma omp target parallel for map(from : blocks)
  for (int i = 0; i < THREADS; i++)
    fill(blocks[i] = omp_alloc(i % 10 ? 100 : 100000, omp_default_mem_alloc), 100, i);
#pragma omp target teams distribute parallel for num_teams(TEAMS) map(to : blocks)
  for (int i = THREADS - 1; i >= 0; i--) {
    check_filled(__LINE__, blocks[i], 100, i);
    omp_free(blocks[i], omp_default_mem_alloc);
  }
}

int main(void) {
  int finished = 0;
  size_t room_at_first = room();
  EXPECT_EQ(room_at_first >= 64 * MIB, 1, "%zu bytes", room_at_first);
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) map(finished)
#pragma omp parallel
  {
    int me = omp_get_team_num() * THREADS + omp_get_thread_num();
    each_allocator(me);
    aligned_and_cleared(me);
    resized(me);
    refused();
    own_allocators(me);
    refused_whatever_the_default();
    from_the_c_library(me);
    fetch_add(&finished, 1);
  }
  EXPECT_EQ(finished, TEAMS * THREADS, "small blocks");
  freed_by_another_kernel();
  EXPECT_EQ(room(), room_at_first, "once all is freed");
  return verdict();
}
