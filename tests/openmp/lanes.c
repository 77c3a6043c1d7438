// The symbols of gridrt's gpuintrin.h against a serial model, over whole, partial and sparse masks.
// flags: -fopenmp-offload-mandatory
#include <gpuintrin.h>

#include "support/check.h"

enum { X = 5, Y = 7, Z = 3, THREADS = X * Y * Z, TEAMS = 2 * 3 * 1, ROUNDS = 4 };

#pragma omp begin declare target

static uint32_t mixed(uint32_t seed, uint32_t lane) {
  uint32_t bits = (seed * 0x9e3779b9u ^ lane) * 0x85ebca6bu;
  return (bits ^ bits >> 15) * 0x846ca68bu >> 8;
}

static int has(uint64_t mask, uint32_t lane) { return mask >> lane & 1; }

// Values that need all of their type, and whose sums are exact.
#define VALUE_u32(lane) (mixed(seed, lane) << 8)
#define VALUE_u64(lane) (mixed(seed, lane) * 0x1234567891ul)
#define VALUE_f32(lane) (mixed(seed, lane) % 64 / 8.f - 3)
#define VALUE_f64(lane) (mixed(seed, lane) * 1025. / 8)

#define CHECK_TYPE(type, suffix)                                                                   \
  do {                                                                                             \
    type own = VALUE_##suffix(lane), sum = 0, scan = 0;                                            \
    for (uint32_t other = 0; other < lanes; other++) {                                             \
      sum += has(mask, other) ? VALUE_##suffix(other) : 0;                                         \
      scan = other == lane ? sum : scan;                                                           \
    }                                                                                              \
    CHECK(__gpu_lane_sum_##suffix(mask, own) == sum);                                              \
    CHECK(__gpu_lane_scan_##suffix(mask, own) == scan);                                            \
    CHECK(__gpu_read_first_lane_##suffix(mask, own) == VALUE_##suffix(first));                     \
    CHECK(__gpu_shuffle_idx_##suffix(mask, index, own, width) ==                                   \
          (has(mask, source) ? VALUE_##suffix(source) : 0));                                       \
  } while (0)

static void check_mask(uint64_t mask, uint32_t seed) {
  uint32_t lanes = __gpu_num_lanes(), lane = __gpu_lane_id(), first = __builtin_ctzll(mask);
  uint32_t width = lanes >> seed % 3, index = mixed(~seed, lane) % 100;
  uint32_t source = lane / width * width + index % width;
  CHECK_TYPE(uint32_t, u32);
  CHECK_TYPE(uint64_t, u64);
  CHECK_TYPE(float, f32);
  CHECK_TYPE(double, f64);

  uint64_t same = 0, key = mixed(seed, lane) % 3;
  for (uint32_t other = 0; other < lanes; other++)
    same |= (uint64_t)(has(mask, other) && mixed(seed, other) % 3 == key) << other;
  CHECK_EQ(__gpu_match_any_u32(mask, key), same);
  CHECK_EQ(__gpu_match_any_u64(mask, key << 31), same);
  CHECK_EQ(__gpu_match_all_u32(mask, seed), mask);
  CHECK_EQ(__gpu_match_all_u64(mask, key << 32), same == mask ? mask : 0);
  CHECK_EQ(__gpu_ballot(mask, lane & 2), mask & 0xccccccccccccccccul);
  CHECK_EQ(__gpu_first_lane_id(mask), first);
  CHECK_EQ(__gpu_is_first_in_lane(mask), lane == first);

  CHECK_EQ(__kmpc_impl_ffs(mask), first + 1);
  CHECK_EQ(__kmpc_impl_popc(mask), __builtin_popcountll(mask));
  CHECK_EQ(__kmpc_impl_shfl_sync(mask, -lane, first), -(int)first);
  uint32_t above = lane % width + 3 < width ? lane + 3 : lane;
  int fetched = __kmpc_impl_shfl_down_sync(mask, lane, 3, width);
  if (has(mask, above))
    CHECK_EQ(fetched, above);
}

static int rank(void) {
  return (__gpu_thread_id_z() * Y + __gpu_thread_id_y()) * X + __gpu_thread_id_x();
}

// The lanes of this warp, which may be partial.
static uint64_t warp(void) {
  int lanes = MIN((int)__gpu_num_lanes(), THREADS - rank() + (int)__gpu_lane_id());
  return ~0ul >> (64 - lanes);
}

#pragma omp end declare target

static void ids(void) {
  int seen[TEAMS][THREADS] = {0};
#pragma omp target teams ompx_bare num_teams(2, 3, 1) thread_limit(X, Y, Z) map(seen)
  {
    CHECK_EQ(__gpu_num_threads_x() * 100 + __gpu_num_threads_y() * 10 + __gpu_num_threads_z(), 573);
    CHECK_EQ(__gpu_num_threads(0) * 100 + __gpu_num_threads(1) * 10 + __gpu_num_threads(2), 573);
    CHECK_EQ(__gpu_num_blocks_x() * 100 + __gpu_num_blocks_y() * 10 + __gpu_num_blocks_z(), 231);
    CHECK_EQ(__gpu_num_blocks(0) * 100 + __gpu_num_blocks(1) * 10 + __gpu_num_blocks(2), 231);
    CHECK_EQ((__gpu_thread_id(2) * Y + __gpu_thread_id(1)) * X + __gpu_thread_id(0), rank());
    int team = (__gpu_block_id_z() * 3 + __gpu_block_id_y()) * 2 + __gpu_block_id_x();
    CHECK_EQ((__gpu_block_id(__GPU_Z_DIM) * 3 + __gpu_block_id(1)) * 2 + __gpu_block_id(0), team);

    uint32_t lane = __gpu_lane_id(), low, high;
    CHECK_EQ(lane, rank() % __gpu_num_lanes());
    CHECK(has(__gpu_lane_mask() & __kmpc_impl_activemask(), lane));
    CHECK_EQ(__gpu_lane_mask() & ~warp(), 0);
    CHECK_EQ(__kmpc_impl_lanemask_lt(), (1ul << lane) - 1);
    CHECK_EQ(__kmpc_impl_lanemask_gt(), ~0ul >> (64 - __gpu_num_lanes()) & ~1ul << lane);
    CHECK_EQ(__gpu_first_lane_id(0), -1);
    CHECK_EQ(__kmpc_impl_ffs(0), 0);
    CHECK_EQ(__kmpc_impl_pack(lane, ~0u), 0xffffffff00000000 + lane);
    __kmpc_impl_unpack(0xffffffff00000000 + lane, &low, &high);
    CHECK(low == lane && high == ~0u);
    seen[team][rank()]++;
  }
  for (int team = 0; team < TEAMS; team++)
    for (int thread = 0; thread < THREADS; thread++)
      EXPECT_EQ(seen[team][thread], 1, "team %d, thread %d", team, thread);
}

static void collectives(void) {
  int finished = 0;
#pragma omp target teams ompx_bare num_teams(1) thread_limit(X, Y, Z) map(finished)
  {
    for (uint32_t round = 0; round < ROUNDS; round++) {
      int is_chosen = mixed(round, rank()) % (round * round + 1) == 0;
      uint64_t chosen = __gpu_ballot(warp(), is_chosen);
      check_mask(is_chosen ? chosen : warp() & ~chosen, round);
    }
    fetch_add(&finished, 1);
  }
  EXPECT_EQ(finished, THREADS, "collectives");
}

static void memory(void) {
  int finished = 0;
#pragma omp target teams ompx_bare num_teams(1) thread_limit(X, Y, Z) map(finished)                \
    ompx_dyn_cgroup_mem(THREADS * sizeof(int))
  {
    int *cells = llvm_omp_target_dynamic_shared_alloc(), me = rank();
    CHECK(__gpu_is_ptr_local(cells) && !__gpu_is_ptr_private(cells));
    CHECK(!__gpu_is_ptr_local(&me) && __gpu_is_ptr_private(&me));
    CHECK(!__gpu_is_ptr_local(&finished) && !__gpu_is_ptr_private(&finished));
    cells[me] = me;
    __gpu_sync_lane(warp());
    CHECK_EQ(cells[me - __gpu_lane_id()], me - __gpu_lane_id());
    __kmpc_impl_syncwarp(warp());
    cells[me] = -me;
    __gpu_thread_suspend();
    __gpu_sync_threads();
    CHECK_EQ(cells[THREADS - 1 - me], me + 1 - THREADS);
    if (me >= 64)
      __gpu_exit();
    fetch_add(&finished, 1);
  }
  EXPECT_EQ(finished, 64, "memory");
}

int main(void) {
  ids();
  collectives();
  memory();
  return verdict();
}
