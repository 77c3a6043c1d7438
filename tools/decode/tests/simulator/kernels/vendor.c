// Calls code that others wrote for real GPUs. Each thread stores four results.
#include "common.h"

#define RESULTS(a, b, c, d)                                                                        \
  out += 4 * THREAD;                                                                               \
  out[0] = a, out[1] = b, out[2] = c, out[3] = d;
#define INPUT (THREAD * THREAD % 101)

KERNEL(header_folds) {
  uint64_t mask = __gpu_lane_mask();
  RESULTS(__gpu_lane_sum_u32(mask, INPUT), __gpu_lane_scan_u32(mask, INPUT),
          __gpu_read_first_lane_u32(mask, INPUT),
          __builtin_popcountll(__gpu_match_any_u32(mask, INPUT % 3)))
}

KERNEL(header_folds_of_some_lanes) {
  uint64_t mask = __gpu_ballot(__gpu_lane_mask(), THREAD % 3 == 1);
  if (THREAD % 3 != 1) return;
  RESULTS(0, __gpu_lane_scan_u32(mask, INPUT), __gpu_read_first_lane_u32(mask, INPUT),
          __builtin_popcountll(__gpu_match_any_u32(mask, INPUT % 3)))
}

KERNEL(header_ids) {
  unsigned thread = THREAD + THREADS * (__gpu_thread_id(1) + __gpu_num_threads(1) * __gpu_thread_id(2));
  if (TEAM == 1 && __gpu_block_id(1) == 2 && __gpu_block_id(2) == 3)
    out[thread] = LANE + 100 * __gpu_num_blocks(1) + 1000 * __gpu_num_blocks(2) + 10000 * __gpu_num_threads(2);
}

#ifdef ROCM_ISA
const __gpu_constant int __oclc_ISA_version = ROCM_ISA;
const __gpu_constant _Bool __oclc_wavefrontsize64 = ROCM_ISA < 10000;
unsigned __ockl_wfred_add_u32(unsigned), __ockl_wfred_max_u32(unsigned);
unsigned __ockl_wfscan_add_u32(unsigned, _Bool);

KERNEL(rocm_folds) {
  RESULTS(__ockl_wfred_add_u32(INPUT), __ockl_wfscan_add_u32(INPUT, 1),
          __ockl_wfscan_add_u32(INPUT, 0), __ockl_wfred_max_u32(INPUT))
}
#endif
