// Times, checks and prints as host.rs does. A wrong result shows in its line alone.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

constexpr int TEAMS = 1056, TEAM_SIZE = 256, RUNS = 9;
constexpr uint32_t ROUNDS = 1000;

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

struct Outcome {
  double microseconds;
  bool is_right;
};

static void report(const std::string &name, Outcome outcome) {
  printf("%s %.2f %s\n", name.c_str(), outcome.microseconds, outcome.is_right ? "ok" : "WRONG");
  fflush(stdout);
}

template <class T> __host__ __device__ T feed(T result, T own) {
  return (std::is_integral_v<T> ? result : result / 512) + own;
}

// The name says what the kernel should give.
template <class T> static Outcome time_chain(const std::string &name, const void *kernel) {
  std::vector<T> found(TEAMS * TEAM_SIZE);
  size_t bytes = found.size() * sizeof(T);
  T *output;
  require(cudaMalloc(&output, bytes));
  require(cudaMemset(output, 0, bytes));
  void *arguments[] = {&output};
  double time = median(5, [&] { return cudaLaunchKernel(kernel, TEAMS, TEAM_SIZE, arguments); });
  require(cudaMemcpy(found.data(), output, bytes, cudaMemcpyDeviceToHost));
  require(cudaFree(output));

  bool is_scan = name.find("scan") != name.npos, is_sparse = name.find("sparse") == 0;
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
  bool is_right = true;
  for (size_t index = 0; index < found.size(); index++)
    is_right &= !is_member(index) || fabs(1.0 * found[index] - expected[index % TEAM_SIZE]) < 0.01;
  return {time, is_right};
}
