// What some of the OpenMP workloads cost in CUDA by hand: the kernel alone, with no host library.
// `cuda-shape` keeps what a device runtime cannot change: the host's launch, and clang's loops.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cuda/atomic>
#include <vector>

enum { N = 1 << 26, THREADS = 128, WARPS = THREADS / 32, FULL_GRID = 2112, HOSTS_GRID = 3200 };
enum { ROWS = 1 << 17, COLS = 256, TEAMS = 264, LOCKING_TEAMS = 132, STEPS = 10 };

static void check(cudaError_t status) {
  if (status != cudaSuccess) {
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(2);
  }
}

// An array on the device, whose elements start as `element` gives them.
template <class T> struct Array {
  T *data;
  std::vector<T> copy;
  template <class F> Array(size_t size, F element) : copy(size) {
    for (size_t i = 0; i < size; i++) copy[i] = element(i);
    check(cudaMalloc(&data, size * sizeof(T)));
    check(cudaMemcpy(data, copy.data(), size * sizeof(T), cudaMemcpyHostToDevice));
  }
  template <class F> bool equals(F element) {
    check(cudaMemcpy(copy.data(), data, copy.size() * sizeof(T), cudaMemcpyDeviceToHost));
    check(cudaMemset(data, 0, copy.size() * sizeof(T)));
    for (size_t i = 0; i < copy.size(); i++)
      if (copy[i] != element(i)) return false;
    return true;
  }
};

enum { RUNS = 21 };
static bool any_wrong;

// Prints the median of RUNS launches, after which `is_right` sees their combined effect.
template <class Launch, class Check> void measure(const char *name, Launch launch, Check is_right) {
  cudaEvent_t start, end;
  check(cudaEventCreate(&start)), check(cudaEventCreate(&end));
  float ms[RUNS];
  for (float &time : ms) {
    check(cudaEventRecord(start)), launch(), check(cudaEventRecord(end));
    check(cudaGetLastError()), check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&time, start, end));
  }
  std::sort(ms, ms + RUNS);
  bool ok = is_right();
  any_wrong |= !ok;
  printf("%s %.1f %s\n", name, ms[RUNS / 2] * 1e3, ok ? "ok" : "WRONG");
}

__device__ int global_rank() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T> __device__ T warp_sum(T value) {
  for (int delta = 16; delta; delta /= 2) value += __shfl_down_sync(~0u, value, delta);
  return value;
}

__global__ void triad(double *x, const double *y, const double *z) {
  int i = global_rank();
  x[i] = y[i] + 3 * z[i];
}

__global__ void dot(const double *x, const double *y, int n, double *total) {
  __shared__ double partial[WARPS];
  double sum = 0;
  for (int i = global_rank(); i < n; i += gridDim.x * THREADS) sum += x[i] * y[i];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, partial[0] + partial[1] + partial[2] + partial[3]);
}

__global__ void row_sums(const float *matrix, float *sums) {
  int row = global_rank() / 32, lane = threadIdx.x % 32;
  float sum = 0;
  for (int c = 0; c < COLS; c += 32) sum += matrix[row * COLS + c + lane];
  sum = warp_sum(sum);
  if (lane == 0) sums[row] = sum;
}

__global__ void barrier(int *misses) {
  __shared__ int turn[2];
  for (int step = 0; step < 4000; step++) {
    if (threadIdx.x == (step & 1) * (THREADS - 1)) turn[step & 1] = step;
    __syncthreads();
    if (turn[step & 1] != step) *misses = 1;
  }
}

// A region is a barrier on either side of its work.
__global__ void fork_join(int *cells) {
  for (int step = 0; step < 2000; step++) {
    __syncthreads();
    cells[global_rank()] += step & 1;
    __syncthreads();
  }
}

// The loops of clang's `for`: one over chunks, and one over a chunk's single iteration.
template <class Body> __device__ void clangs_loops(int threads, int count, Body body) {
  int first = threadIdx.x, last = first;
  asm("" : "+r"(last));
  for (; last = min(last, count - 1), first <= last; first += threads, last += threads)
    for (int i = first; i <= last; i++) body(i);
}

// Each team takes a run of rows, one after another.
__global__ void shaped_row_sums(const float *matrix, float *sums) {
  __shared__ float partial[2][WARPS];
  for (int row = ROWS * blockIdx.x / gridDim.x; row < ROWS * (blockIdx.x + 1) / gridDim.x; row++) {
    float sum = 0, *own = partial[row & 1];
    clangs_loops(blockDim.x, COLS, [&](int c) { sum += matrix[row * COLS + c]; });
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0) own[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) sums[row] = own[0] + own[1] + own[2] + own[3];
  }
}

// The last warp is the main thread's, and the others are its workers.
__global__ void shaped_fork_join(int *cells) {
  __shared__ volatile int step;
  auto meet = [] { asm volatile("barrier.sync 0;" ::: "memory"); };
  int workers = blockDim.x - 32, *mine = cells + blockIdx.x * THREADS;
  if (threadIdx.x == workers) {
    for (step = 0; step < 2000; step = step + 1) meet(), meet();
    meet();
  } else if (threadIdx.x < workers)
    for (int now; meet(), (now = step) < 2000; meet())
      clangs_loops(workers, THREADS, [&](int i) { mine[i] += now & 1; });
}

// The least that a lock needs, if its holder is to see what the last one wrote.
using Lock = cuda::atomic_ref<int, cuda::thread_scope_device>;
__device__ void acquire(int *lock) {
  while (Lock(*lock).exchange(1, cuda::memory_order_acquire)) __nanosleep(64);
}
__device__ void release(int *lock) { Lock(*lock).store(0, cuda::memory_order_release); }

__global__ void lock_per_team(int *lock, int *count) {
  if (threadIdx.x == 0)
    for (int step = 0; step < STEPS; step++) acquire(lock), ++*count, release(lock);
}

// Each team takes the lock once, and its threads take turns with nothing but a barrier between.
__global__ void critical_all_teams(int *lock, int *count) {
  if (threadIdx.x == 0) acquire(lock);
  __syncthreads();
  for (int turn = 0; turn < blockDim.x; turn++) {
    if (threadIdx.x == turn) ++*count;
    __syncthreads();
  }
  if (threadIdx.x == 0) release(lock);
}

int main() {
  auto zero = [](size_t) { return 0; };
  Array<double> x(N, zero), total(1, zero);
  Array<double> y(N, [](size_t i) { return i % 4; }), z(N, [](size_t) { return 2; });
  measure(
      "triad", [&] { triad<<<N / 256, 256>>>(x.data, y.data, z.data); },
      [&] { return x.equals([](size_t i) { return i % 4 + 6; }); });

  auto measure_dot = [&](const char *name, int n, int most_teams = FULL_GRID) {
    int teams = std::min(most_teams, n / THREADS);
    measure(
        name, [&] { dot<<<teams, THREADS>>>(y.data, z.data, n, total.data); },
        [&] { return total.equals([&](size_t) { return 3.0 * n * RUNS; }); });
  };
  measure_dot("dot_64k", 1 << 16), measure_dot("dot_1m", 1 << 20), measure_dot("dot_64m", N);
  measure_dot("dot_1m cuda-shape", 1 << 20, HOSTS_GRID);
  measure_dot("dot_64m cuda-shape", N, HOSTS_GRID);

  Array<float> matrix(ROWS * COLS, [](size_t i) { return i / COLS % 5; }), sums(ROWS, zero);
  measure(
      "row_sums", [&] { row_sums<<<ROWS / WARPS, THREADS>>>(matrix.data, sums.data); },
      [&] { return sums.equals([](size_t r) { return COLS * (r % 5); }); });
  measure(
      "row_sums cuda-shape",
      [&] { shaped_row_sums<<<HOSTS_GRID, THREADS>>>(matrix.data, sums.data); },
      [&] { return sums.equals([](size_t r) { return COLS * (r % 5); }); });

  Array<int> misses(1, zero), cells(TEAMS * THREADS, zero);
  measure(
      "barrier", [&] { barrier<<<TEAMS, THREADS>>>(misses.data); },
      [&] { return misses.equals(zero); });
  measure(
      "fork_join", [&] { fork_join<<<TEAMS, THREADS>>>(cells.data); },
      [&] { return cells.equals([](size_t) { return 1000 * RUNS; }); });
  measure(
      "fork_join cuda-shape", [&] { shaped_fork_join<<<TEAMS, THREADS>>>(cells.data); },
      [&] { return cells.equals([](size_t) { return 1000 * RUNS; }); });

  Array<int> lock(1, zero), count(1, zero);
  measure(
      "lock_per_team", [&] { lock_per_team<<<LOCKING_TEAMS, THREADS>>>(lock.data, count.data); },
      [&] { return count.equals([](size_t) { return LOCKING_TEAMS * STEPS * RUNS; }); });
  measure(
      "critical_all_teams",
      [&] { critical_all_teams<<<LOCKING_TEAMS, THREADS>>>(lock.data, count.data); },
      [&] { return count.equals([](size_t) { return LOCKING_TEAMS * THREADS * RUNS; }); });
  return any_wrong;
}
