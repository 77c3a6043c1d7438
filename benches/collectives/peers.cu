// The workloads of main.rs with CCCL.
#include "measure.cuh"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/cub.cuh>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

namespace cg = cooperative_groups;
using std::string;

template <class T, class Collective>
__device__ void chain(T *output, Collective collective) {
  T own = threadIdx.x, value = own;
  for (uint32_t round = 0; round < ROUNDS; round++)
    value = feed(collective(value), own);
  output[blockIdx.x * TEAM_SIZE + threadIdx.x] = value;
}

#define KERNEL(name) __global__ __launch_bounds__(TEAM_SIZE) void name(T *output)

template <class T> KERNEL(warp_sum) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  chain(output, [&](T value) { return cg::reduce(warp, value, cg::plus<T>()); });
}

template <class T> KERNEL(warp_scan) {
  __shared__ typename cub::WarpScan<T>::TempStorage storage[TEAM_SIZE / 32];
  chain(output, [&](T value) {
    cub::WarpScan<T>(storage[threadIdx.x / 32]).InclusiveSum(value, value);
    return value;
  });
}

template <class T, bool SCAN> KERNEL(sparse) {
  if (threadIdx.x % 32 % 3 == 0)
    return;
  auto lanes = cg::coalesced_threads();
  chain(output, [&](T value) {
    return SCAN ? cg::inclusive_scan(lanes, value) : cg::reduce(lanes, value, cg::plus<T>());
  });
}

// CUB gives the sum to thread 0. The barrier that passes it on also frees the storage.
template <class T, cub::BlockReduceAlgorithm ALGORITHM> KERNEL(team_sum) {
  using Reduce = cub::BlockReduce<T, TEAM_SIZE, ALGORITHM>;
  __shared__ typename Reduce::TempStorage storage;
  __shared__ T total;
  chain(output, [&](T value) {
    value = Reduce(storage).Sum(value);
    if (threadIdx.x == 0)
      total = value;
    __syncthreads();
    return total;
  });
}

template <class T, cub::BlockScanAlgorithm ALGORITHM> KERNEL(team_scan) {
  using Scan = cub::BlockScan<T, TEAM_SIZE, ALGORITHM>;
  __shared__ typename Scan::TempStorage storage;
  chain(output, [&](T value) {
    Scan(storage).InclusiveSum(value, value);
    __syncthreads();
    return value;
  });
}

// Reports the fastest of the kernels, all of which must be right.
template <class T> static void time_best(const string &name, std::vector<void (*)(T *)> kernels) {
  Outcome best = {INFINITY, true};
  for (auto kernel : kernels) {
    Outcome next = time_chain<T>(name, (const void *)kernel);
    best = {std::min(best.microseconds, next.microseconds), best.is_right && next.is_right};
  }
  report(name, best);
}

template <class T> static void time_team_sum(const string &name) {
  time_best<T>(name, {team_sum<T, cub::BLOCK_REDUCE_WARP_REDUCTIONS>,
                      team_sum<T, cub::BLOCK_REDUCE_RAKING>,
                      team_sum<T, cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>});
}

template <class T> static void time_team_scan(const string &name) {
  time_best<T>(name, {team_scan<T, cub::BLOCK_SCAN_WARP_SCANS>,
                      team_scan<T, cub::BLOCK_SCAN_RAKING>,
                      team_scan<T, cub::BLOCK_SCAN_RAKING_MEMOIZE>});
}

static void time_grid(int log) {
  int len = 1 << log, repeats = log < 24 ? 200 : 10;
  thrust::host_vector<uint32_t> data(len);
  for (int index = 0; index < len; index++)
    data[index] = index * 0x9e3779b9u;
  thrust::device_vector<uint32_t> input = data, output(len);
  std::partial_sum(data.begin(), data.end(), data.begin());
  const uint32_t *from = input.data().get();
  uint32_t *to = output.data().get();

  auto time = [&](auto call) {
    size_t bytes = 0;
    require(call(nullptr, bytes));
    thrust::device_vector<char> scratch(bytes);
    return median(repeats, [&] { return call(scratch.data().get(), bytes); });
  };
  double sum = time([&](void *scratch, size_t &bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, from, to, len);
  });
  report("grid_sum_2^" + std::to_string(log), {sum, output[0] == data.back()});
  double scan = time([&](void *scratch, size_t &bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, from, to, len);
  });
  report("grid_scan_2^" + std::to_string(log),
         {scan, thrust::host_vector<uint32_t>(output) == data});
}

int main() {
  time_best<uint32_t>("warp_sum_u32", {warp_sum<uint32_t>});
  time_best<float>("warp_sum_f32", {warp_sum<float>});
  time_best<double>("warp_sum_f64", {warp_sum<double>});
  time_best<uint32_t>("warp_scan_u32", {warp_scan<uint32_t>});
  time_best<uint32_t>("sparse_sum_u32", {sparse<uint32_t, false>});
  time_best<float>("sparse_sum_f32", {sparse<float, false>});
  time_best<uint32_t>("sparse_scan_u32", {sparse<uint32_t, true>});
  time_team_sum<uint32_t>("team_sum_u32");
  time_team_sum<float>("team_sum_f32");
  time_team_sum<double>("team_sum_f64");
  time_team_scan<uint32_t>("team_scan_u32");
  time_team_scan<float>("team_scan_f32");
  for (int log = 12; log <= 28; log += 2)
    time_grid(log);
}
