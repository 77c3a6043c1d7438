// The warp workloads in C, for clang's <gpuintrin.h> and for gridrt's. warp_host.cu times them.
#include <gpuintrin.h>

#define ROUNDS 1000
#define WHOLE 0xffffffffu
#define SPARSE __gpu_ballot(WHOLE, __gpu_lane_id() % 3)

#define FEED_u32(result) (result)
#define FEED_f32(result) (result) / 512
#define FEED_f64(result) (result) / 512

#define CHAIN(name, type, operation, suffix, lanes)                                                \
  __gpu_kernel void name##_##suffix(type *output) {                                                \
    uint32_t thread = __gpu_thread_id_x(), mask = lanes;                                           \
    if (!(mask >> __gpu_lane_id() & 1))                                                            \
      return;                                                                                      \
    type own = thread, value = own;                                                                \
    for (uint32_t round = 0; round < ROUNDS; round++)                                              \
      value = FEED_##suffix(__gpu_lane_##operation##_##suffix(mask, value)) + own;                 \
    output[__gpu_block_id_x() * __gpu_num_threads_x() + thread] = value;                           \
  }

CHAIN(warp_sum, uint32_t, sum, u32, WHOLE)
CHAIN(warp_sum, float, sum, f32, WHOLE)
CHAIN(warp_sum, double, sum, f64, WHOLE)
CHAIN(warp_scan, uint32_t, scan, u32, WHOLE)
CHAIN(sparse_sum, uint32_t, sum, u32, SPARSE)
CHAIN(sparse_sum, float, sum, f32, SPARSE)
CHAIN(sparse_scan, uint32_t, scan, u32, SPARSE)
