// Many barriers, launches, streams and teams, and a full heap and task queue. GRIDRT_SEED chooses
// the shapes and the data. Arguments name the parts to run. Without any, all run.
#include "support/largest_block.h"
#include "support/scale.h"
#include "support/team_size.h"
#include <dlfcn.h>
#include <string.h>

enum { RECORDS = 1024, QUEUE_SLOTS = 256, MAX_TEAMS = 132, MAX_THREADS = 256, MAX_STREAMS = 48 };

// Figures go to standard error, and only where the scale makes them mean something.
#define NOTE(...) (scale() > 1 ? fprintf(stderr, __VA_ARGS__) : 0)

static unsigned mix(unsigned key, unsigned index) {
  unsigned bits = (key ^ index) * 0x9e3779b1u + index;
  bits = (bits ^ bits >> 15) * 0x85ebca6bu;
  return bits ^ bits >> 13;
}

static unsigned state;
static unsigned draw(void) { return state = mix(state, 1); }
static int between(int least, int most) { return least + draw() % (most - least + 1); }

// The sum of `key + i` for each `i` below `count`.
static long series(unsigned key, long count) { return count * key + count * (count - 1) / 2; }

unsigned cells[MAX_TEAMS][2][MAX_THREADS];
omp_lock_t lock;
long by_lock, by_critical;
long sums[MAX_STREAMS];
int started, running, most_running;
#pragma omp declare target(cells, lock, by_lock, by_critical, sums, started, running, most_running)

static int load(int *word) { return __atomic_load_n(word, __ATOMIC_RELAXED); }

// In each round every thread writes a cell, or has a task do so, and then reads another's.
static int pass_cells(unsigned key, int rounds, int has_tasks) {
  int me = omp_get_thread_num(), threads = omp_get_num_threads();
  for (int round = 0; round < rounds; round++) {
    unsigned *row = cells[omp_get_team_num()][round % 2], turn = mix(key, round);
    if (has_tasks && mix(turn, me) % 16 == 0) {
#pragma omp task firstprivate(row, turn, me)
      row[me] = turn + me;
    } else {
      row[me] = turn + me;
    }
#pragma omp barrier
    int other = (me + turn % threads) % threads;
    CHECK_EQ(row[other], turn + other);
  }
  return rounds;
}

// Each team passes `rounds` barriers. The generic kernel's teams have a warp more.
#define BARRIERS(rounds, threads, has_tasks, serial_code)                                          \
  do {                                                                                             \
    int teams = between(scaled(1, MAX_TEAMS / 2), MIN(scaled(2, MAX_TEAMS), MAX_TEAMS));           \
    int count = rounds, size = threads;                                                            \
    unsigned key = draw();                                                                         \
    long passed = 0;                                                                               \
    PRAGMA(omp target teams num_teams(teams) thread_limit(MAX_THREADS) map(passed)) {              \
      serial_code;                                                                                 \
      PRAGMA(omp parallel num_threads(size))                                                       \
      __atomic_fetch_add(&passed, pass_cells(key, count, has_tasks), __ATOMIC_RELAXED);            \
    }                                                                                              \
    EXPECT_EQ(passed, (long)teams * size * count, "%d teams of %d threads", teams, size);          \
  } while (0)

static int part_of_a_warp(void) { return 32 * between(0, scale() > 1 ? 5 : 1) + between(2, 31); }

static void barriers(void) {
  for (int i = 0; i < MIN(scale(), 10); i++) {
    BARRIERS(scaled(4, 50000), MAX_THREADS, 0, );
    BARRIERS(scaled(4, 20000), part_of_a_warp(), 0, );
    BARRIERS(scaled(4, 20000), part_of_a_warp(), 0, stay_generic());
    BARRIERS(scaled(2, 4000), MAX_THREADS, 1, );
    BARRIERS(scaled(4, 3000), part_of_a_warp(), 1, );
    BARRIERS(scaled(4, 3000), part_of_a_warp(), 1, stay_generic());
  }
}

static void reduce(int teams, int threads) {
  unsigned key = draw();
  long sum = 0, trips = (long)teams * threads + between(0, 99);
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads)            \
    reduction(+ : sum)
  for (long i = 0; i < trips; i++)
    sum += key + i;
  EXPECT_EQ(sum, series(key, trips), "a sum over %d teams of %d threads", teams, threads);
}

// At 65,535 teams these records fit no spare area, so the teams file in batches.
static void reduce_three(int teams) {
  unsigned key = draw();
  long sum = 0, count = 0, most = 0;
#pragma omp target teams num_teams(teams) thread_limit(32) reduction(+ : sum, count)               \
    reduction(max : most)
  most = (long)key + omp_get_team_num(), sum += most, count += 1;
  EXPECT_EQ(sum, series(key, teams), "three results of %d teams", teams);
  EXPECT_EQ(count, teams, "three results of %d teams", teams);
  EXPECT_EQ(most, (long)key + teams - 1, "three results of %d teams", teams);
}

static void allocate(int teams, int threads) {
  unsigned key = draw();
  int served = 0;
#pragma omp target teams num_teams(teams) thread_limit(threads) map(served)
#pragma omp parallel
  {
    unsigned me = omp_get_team_num() * threads + omp_get_thread_num();
    unsigned last = mix(key, me) % (mix(key, ~me) % 256 ? 100 : 20000);
    unsigned *block = omp_alloc((last + 1) * sizeof *block, omp_default_mem_alloc);
    if (block)
      block[0] = block[last] = me;
#pragma omp barrier
    fetch_add(&served, block && block[0] == me && block[last] == me);
    omp_free(block, omp_default_mem_alloc);
  }
  EXPECT_EQ(served, teams * threads, "blocks for %d teams of %d threads", teams, threads);
}

// One thread of each team takes the lock, since the lanes of an AMD wave cannot all wait for it.
static void exclude(int teams, int threads) {
#pragma omp target
  omp_init_lock(&lock), by_lock = by_critical = 0;
#pragma omp target teams num_teams(teams) thread_limit(threads)
#pragma omp parallel
  {
#pragma omp critical
    by_critical++;
    if (omp_get_thread_num() == threads - 1) {
      omp_set_lock(&lock);
      by_lock++;
      omp_unset_lock(&lock);
    }
  }
#pragma omp target update from(by_lock, by_critical)
  EXPECT_EQ(by_critical, teams * threads, "%d teams of %d threads", teams, threads);
  EXPECT_EQ(by_lock, teams, "%d teams of %d threads", teams, threads);
}

// Every thread makes `each` tasks.
static void spawn(int teams, int threads, int each) {
  unsigned key = draw();
  long sum = 0;
#pragma omp target teams num_teams(teams) thread_limit(threads) map(sum)
#pragma omp parallel
  for (int i = 0; i < each; i++)
#pragma omp task
    __atomic_fetch_add(&sum, (long)key + i, __ATOMIC_RELAXED);
  EXPECT_EQ(sum, series(key, each) * teams * threads, "%d teams of %d threads, %d tasks each",
            teams, threads, each);
}

// The GPU's free bytes, or 0 if the program does not run on NVIDIA's driver.
static size_t free_memory(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (!driver)
    return 0;
  int (*get_info)(size_t *, size_t *) = dlsym(driver, "cuMemGetInfo_v2");
  size_t available, total;
  EXPECT_EQ(get_info(&available, &total), 0, "cuMemGetInfo");
  dlclose(driver);
  return available;
}

static void launch_some(int count) {
  for (int i = 0; i < count; i += 4) {
    reduce(RECORDS + between(1, MIN(scaled(9, 4000), 4000)), between(1, MIN(scale(), 128)));
    allocate(between(1, scaled(2, 300)), between(1, 70));
    exclude(between(1, scaled(2, 4)), between(1, 40));
    spawn(between(1, scaled(2, 100)), between(1, 70), between(1, 3));
  }
}

static void launches(void) {
  // The driver and the host library keep what a kernel's first launches make them allocate.
  launch_some(scale() > 1 ? 400 : 0);
  size_t before = free_memory();
  launch_some(scaled(4, 10000));
  size_t after = free_memory();
  if (before)
    NOTE("launches: the driver had %zu bytes free, and has %zu\n", before, after);
  EXPECT_EQ(scale() == 1 || after >= before, 1, "%zu bytes were free, and %zu are", before, after);
}

// Keeps a kernel running until `count` have started, or for `patience` seconds.
static void wait_for_others(int count, double patience) {
  __atomic_fetch_max(&most_running, fetch_add(&running, 1) + 1, __ATOMIC_RELAXED);
  fetch_add(&started, 1);
  for (double end = omp_get_wtime() + patience; load(&started) < count && omp_get_wtime() < end;)
    ;
  fetch_add(&running, -1);
}

// The sums stay on the device, since a copy back would hold up the thread that launches.
#define STREAM(...)                                                                                \
  PRAGMA(omp target teams distribute parallel for num_teams(teams) thread_limit(threads)           \
             reduction(+ : sum[0 : 1]) __VA_ARGS__)                                                \
  for (int i = 0; i < teams * threads; i++) {                                                      \
    if (i == 0)                                                                                    \
      wait_for_others(count, patience);                                                            \
    sum[0] += (long)key + i;                                                                       \
  }

static void at_once(int count, int is_deferred) {
  unsigned first_key = draw();
  int first_teams = RECORDS + between(1, MIN(scale(), 1000)), threads = MIN(scale(), 32);
  // The simulator runs one kernel at a time.
  const char *is_simulated = getenv("GRIDRT_SIM");
  double patience = is_simulated && atoi(is_simulated) ? 0 : 0.02;
  started = 0, memset(sums, 0, sizeof sums);
#pragma omp target update to(started, sums)
#pragma omp parallel for num_threads(count)
  for (int stream = 0; stream < count; stream++) {
    unsigned key = mix(first_key, stream);
    int teams = first_teams + stream;
    long *sum = &sums[stream];
    if (is_deferred) {
      STREAM(nowait)
    } else {
      STREAM()
    }
  }
#pragma omp target update from(sums)
  for (int i = 0; i < count; i++)
    EXPECT_EQ(sums[i], series(mix(first_key, i), (first_teams + i) * threads), "stream %d of %d", i,
              count);
}

// How many kernels overlap is the driver's choice, so that is reported and not checked.
static void in_streams(int count, int is_deferred) {
  most_running = 0;
#pragma omp target update to(most_running)
  for (int round = 0; round < scaled(1, 10); round++)
    at_once(count, is_deferred);
#pragma omp target update from(most_running)
  NOTE("streams: %d of %d ran at once, %s nowait\n", most_running, count,
       is_deferred ? "with" : "without");
}

static void streams(void) {
  in_streams(MIN(scaled(2, 16), 16), 1);
  if (scale() > 1) {
    in_streams(MAX_STREAMS, 1);
    in_streams(MAX_STREAMS, 0);
  }
}

static void many_teams(void) {
  int teams = scaled(20, 65535);
  reduce(teams, between(33, 128));
  reduce_three(teams);
  allocate(teams, between(33, 64));
  exclude(teams, 2);
}

struct block {
  struct block *next;
  int last;
  unsigned words[];
};

// Takes blocks of 16 bytes to 128 KiB until a small one is refused: then no page is free.
static struct block *hoard(unsigned key, long *bytes) {
  struct block *newest = NULL;
  for (int i = 0;; i++) {
    int size = 16 << mix(key, i) % 14;
    struct block *block = omp_alloc(size, omp_default_mem_alloc);
    if (!block && size <= 32 << 10)
      return newest;
    if (block) {
      block->next = newest, newest = block;
      block->last = (size - __builtin_offsetof(struct block, words)) / sizeof(unsigned) - 1;
      block->words[0] = block->words[block->last] = key;
      *bytes += size;
    }
  }
}

static void release(struct block *newest, unsigned key, long *bytes) {
  for (struct block *block; (block = newest);) {
    CHECK(block->words[0] == key && block->words[block->last] == key);
    *bytes += __builtin_offsetof(struct block, words) + (block->last + 1) * sizeof(unsigned);
    newest = block->next;
    omp_free(block, omp_default_mem_alloc);
  }
}

// All threads fill the heap together, and others empty it. One block takes what the scale spares.
static void fill_the_heap(long room) {
  long wanted = MIN((long)scaled(8, 512) << 20, room), taken = 0, freed = 0;
  int teams = scaled(2, 32), threads = MIN(scaled(2, 70), 70), count = teams * threads;
  unsigned key = draw();
  struct block *hoards[count];
  void *spared[1];
#pragma omp target map(from : spared)
  spared[0] = omp_alloc(room - wanted, omp_default_mem_alloc);
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads)            \
    map(from : hoards) reduction(+ : taken)
  for (int i = 0; i < count; i++)
    hoards[i] = hoard(mix(key, i), &taken);
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads)            \
    map(to : hoards) reduction(+ : freed)
  for (int i = count - 1; i >= 0; i--)
    release(hoards[i], mix(key, i), &freed);
#pragma omp target map(to : spared)
  omp_free(spared[0], omp_default_mem_alloc);
  EXPECT_EQ(taken > wanted / 2 && taken <= wanted, 1, "%ld bytes of %ld", taken, wanted);
  EXPECT_EQ(freed, taken, "a full heap");
}

static void full_heap(void) {
  long room = largest_block();
  for (int round = 0; round < scaled(1, 4); round++)
    fill_the_heap(room);
}

// Helpers are held in their first task, so the queue fills and the creator has to run the rest.
static void overfill_queues(int teams, int threads, int count) {
  int runs[teams], is_open[teams];
  memset(runs, 0, sizeof runs), memset(is_open, 0, sizeof is_open);
#pragma omp target teams num_teams(teams) thread_limit(threads) map(runs, is_open)
#pragma omp parallel
#pragma omp single
  {
    int creator = omp_get_thread_num();
    int *done = &runs[omp_get_team_num()], *gate = &is_open[omp_get_team_num()];
    for (int i = 0; i < count; i++)
#pragma omp task firstprivate(creator, done, gate)
    {
      while (omp_get_thread_num() != creator && !load(gate))
        ;
      fetch_add(done, 1);
    }
    CHECK(load(done) >= count - QUEUE_SLOTS - threads);
    fetch_add(gate, 1);
  }
  for (int team = 0; team < teams; team++)
    EXPECT_EQ(runs[team], count, "team %d of %d threads", team, threads);
}

static void full_queues(void) {
  for (int round = 0; round < scaled(1, 5); round++) {
    overfill_queues(scaled(1, 200), between(2, 70), scaled(400, 4000));
    spawn(scaled(1, 200), between(65, 128), scaled(5, 100));
  }
}

static const struct part {
  const char *name;
  void (*run)(void);
} PARTS[] = {{"barriers", barriers}, {"launches", launches}, {"streams", streams},
             {"teams", many_teams},  {"heap", full_heap},    {"queues", full_queues}};

// A part draws the same numbers alone as among the others, and must leave the heap as it was.
static void run(const struct part *part, long room) {
  const char *seed = getenv("GRIDRT_SEED");
  state = mix(seed ? atoi(seed) : 0, part - PARTS + 2);
  double start = omp_get_wtime();
  part->run();
  expect_device_checks(part->name);
  EXPECT_EQ(largest_block(), room, "the heap after %s", part->name);
  NOTE("%s: %.2f s, and the heap has its %ld bytes\n", part->name, omp_get_wtime() - start, room);
}

static const struct part *named(const char *name) {
  for (int i = 0; i < LENGTH(PARTS); i++)
    if (!strcmp(name, PARTS[i].name))
      return &PARTS[i];
  printf("there is no part `%s`; choose from:", name);
  for (int i = 0; i < LENGTH(PARTS); i++)
    printf(" %s", PARTS[i].name);
  puts("");
  exit(2);
}

int main(int count, char **arguments) {
  long room = largest_block();
  EXPECT_EQ(room >= 400 << 20, 1, "the heap at the start");
  for (int i = 0; i < (count > 1 ? count - 1 : LENGTH(PARTS)); i++)
    run(count > 1 ? named(arguments[i + 1]) : &PARTS[i], room);
  return verdict();
}
