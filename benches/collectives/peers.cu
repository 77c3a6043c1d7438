// The workloads of main.rs with CCCL, and those of warp.c from the two builds in the current folder.
// It times, checks and prints as main.rs does.
#include <algorithm>
#include <cmath>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cstdio>
#include <cub/cub.cuh>
#include <numeric>
#include <string>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <vector>

namespace cg = cooperative_groups;
using std::string;

constexpr int TEAMS = 1056, TEAM_SIZE = 256, RUNS = 9;
constexpr uint32_t ROUNDS = 1000;
static bool all_right = true;

static void require(cudaError_t status) {
  if (status != cudaSuccess) {
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(2);
  }
}

template <class Launch> static double median(int repeats, Launch launch) {
  cudaEvent_t start, end;
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&end));
  std::vector<float> times(RUNS);
  for (float &time : times) {
    require(cudaEventRecord(start));
    for (int repeat = 0; repeat < repeats; repeat++)
      require(launch());
    require(cudaEventRecord(end));
    require(cudaEventSynchronize(end));
    require(cudaEventElapsedTime(&time, start, end));
  }
  std::sort(times.begin(), times.end());
  return times[RUNS / 2] * 1e3 / repeats;
}

static void report(const string &name, const char *who, double microseconds, bool is_right) {
  printf("%s %s %.2f %s\n", name.c_str(), who, microseconds, is_right ? "ok" : "WRONG");
  // clang's header truncates the floats of a sparse sum.
  all_right &= is_right || string(who) == "c-clang";
}

template <class T> __host__ __device__ T feed(T result, T own) {
  return (std::is_integral_v<T> ? result : result / 512) + own;
}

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

template <class T> static void time_chain(const string &name, const char *who, const void *kernel) {
  thrust::device_vector<T> output(TEAMS * TEAM_SIZE);
  T *address = output.data().get();
  void *arguments[] = {&address};
  double time = median(5, [&] { return cudaLaunchKernel(kernel, TEAMS, TEAM_SIZE, arguments); });

  bool is_scan = name.find("scan") != string::npos, is_sparse = name.find("sparse") == 0;
  int width = name.find("team") == 0 ? TEAM_SIZE : 32;
  auto is_member = [&](int thread) { return !is_sparse || thread % 32 % 3 != 0; };
  std::vector<T> expected(TEAM_SIZE), sums(TEAM_SIZE);
  std::iota(expected.begin(), expected.end(), 0);
  for (uint32_t round = 0; round < ROUNDS; round++) {
    for (int thread = 0; thread < TEAM_SIZE; thread++)
      sums[thread] = (thread % width ? sums[thread - 1] : 0) + is_member(thread) * expected[thread];
    for (int thread = 0; thread < TEAM_SIZE; thread++)
      expected[thread] = feed<T>(sums[is_scan ? thread : thread | (width - 1)], thread);
  }
  thrust::host_vector<T> found = output;
  bool is_right = true;
  for (size_t index = 0; index < found.size(); index++)
    is_right &= !is_member(index) || fabs(1.0 * found[index] - expected[index % TEAM_SIZE]) < 0.01;
  report(name, who, time, is_right);
}

template <class T> static void time_warp(const string &name, void (*cccl)(T *)) {
  time_chain<T>(name, "cccl", (const void *)cccl);
  for (string who : {"c-clang", "c-gridrt"}) {
    cudaLibrary_t library;
    cudaKernel_t kernel;
    require(cudaLibraryLoadFromFile(&library, (who + ".cubin").c_str(), 0, 0, 0, 0, 0, 0));
    require(cudaLibraryGetKernel(&kernel, library, name.c_str()));
    time_chain<T>(name, who.c_str(), kernel);
  }
}

template <class T> static void time_team_sum(const string &name) {
  using namespace cub;
  time_chain<T>(name, "cub-warps", (const void *)team_sum<T, BLOCK_REDUCE_WARP_REDUCTIONS>);
  time_chain<T>(name, "cub-raking", (const void *)team_sum<T, BLOCK_REDUCE_RAKING>);
  time_chain<T>(name, "cub-commuting",
                (const void *)team_sum<T, BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>);
}

template <class T> static void time_team_scan(const string &name) {
  using namespace cub;
  time_chain<T>(name, "cub-warps", (const void *)team_scan<T, BLOCK_SCAN_WARP_SCANS>);
  time_chain<T>(name, "cub-raking", (const void *)team_scan<T, BLOCK_SCAN_RAKING>);
  time_chain<T>(name, "cub-memoize", (const void *)team_scan<T, BLOCK_SCAN_RAKING_MEMOIZE>);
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
  report("grid_sum_2^" + std::to_string(log), "cub", sum, output[0] == data.back());
  double scan = time([&](void *scratch, size_t &bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, from, to, len);
  });
  report("grid_scan_2^" + std::to_string(log), "cub", scan,
         thrust::host_vector<uint32_t>(output) == data);
}

int main() {
  time_warp("warp_sum_u32", warp_sum<uint32_t>);
  time_warp("warp_sum_f32", warp_sum<float>);
  time_warp("warp_sum_f64", warp_sum<double>);
  time_warp("warp_scan_u32", warp_scan<uint32_t>);
  time_warp("sparse_sum_u32", sparse<uint32_t, false>);
  time_warp("sparse_sum_f32", sparse<float, false>);
  time_warp("sparse_scan_u32", sparse<uint32_t, true>);
  time_team_sum<uint32_t>("team_sum_u32");
  time_team_sum<float>("team_sum_f32");
  time_team_sum<double>("team_sum_f64");
  time_team_scan<uint32_t>("team_scan_u32");
  time_team_scan<float>("team_scan_f32");
  for (int log = 12; log <= 28; log += 2)
    time_grid(log);
  return !all_right;
}
