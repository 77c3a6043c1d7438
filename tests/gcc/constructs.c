// Checks the constructs that end in each of libgomp's barriers. It needs an NVIDIA GPU.
#include <omp.h>
#include <stdio.h>

enum { THREADS = 8, ROUNDS = 40, TEAMS = 16, LETTERS = 500 };

#define TEAM _Pragma("omp target parallel num_threads(THREADS) map(tofrom : wrong)")
#define EXPECT(condition)                                                                          \
  if (!(condition)) {                                                                              \
    _Pragma("omp atomic") wrong++;                                                                 \
  }

// GCC makes a relaxed read a plain load, and ptxas deletes a loop of those.
static void await(int *counter, int least) {
  while (__atomic_fetch_add(counter, 0, __ATOMIC_RELAXED) < least)
    ;
}

static int runs_on_the_device(void) {
  int wrong = 0;
  TEAM EXPECT(!omp_is_initial_device() && omp_get_num_threads() == THREADS);
  return wrong;
}

static int loops_finish_their_tasks(void) {
  int wrong = 0, slot[2][16] = {{0}};
  TEAM for (int round = 1; round <= ROUNDS; round++) {
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 16; i++)
#pragma omp task if (round % 3 == 0) shared(slot)
      slot[round & 1][i] = round;
    for (int i = 0; i < 16; i++)
      EXPECT(slot[round & 1][i] == round);
  }
  return wrong;
}

static int regions_finish_a_chain_of_tasks(void) {
  int wrong = 0;
#pragma omp target map(tofrom : wrong)
  for (int threads = 1; threads <= THREADS; threads++) {
    int count = 0;
#pragma omp parallel num_threads(threads)
#pragma omp single nowait
    for (int i = 0; i < 10; i++)
#pragma omp task depend(inout : count) shared(count)
      count += count == i;
    wrong += count != 10;
  }
  return wrong;
}

// The inner teams of one thread meet while the others wait at the outer team's barrier.
static int nested_teams_keep_to_themselves(void) {
  int wrong = 0;
  TEAM for (int round = 0; round < ROUNDS; round++) {
    int done = 0;
    if ((omp_get_thread_num() + round) % 3 == 0)
#pragma omp parallel
    {
#pragma omp task shared(done)
      done = 1;
#pragma omp barrier
      EXPECT(done);
    }
#pragma omp barrier
  }
  return wrong;
}

// The tasks that start first wait for the one that comes last, which other threads must take.
static int tasks_run_side_by_side(void) {
  int started = 0;
#pragma omp target parallel num_threads(THREADS) map(tofrom : started)
#pragma omp single
  for (int i = 0; i < THREADS; i++)
#pragma omp task shared(started)
  {
#pragma omp atomic
    started++;
    await(&started, THREADS);
  }
  return started != THREADS;
}

static int a_barrier_waits_for_an_event_of_another_team(void) {
  int wrong = 0, payload = 0, successor = 0;
  omp_event_handle_t published = 0;
#pragma omp target teams num_teams(2) map(tofrom : wrong, payload, successor, published)
#pragma omp parallel num_threads(THREADS)
  if (omp_get_team_num() == 0) {
#pragma omp single
    {
      omp_event_handle_t event;
#pragma omp task detach(event) depend(out : payload)
      {
#pragma omp flush
      }
#pragma omp task depend(in : payload)
      successor = payload;
#pragma omp atomic write seq_cst
      published = event;
    }
    EXPECT(payload == 7 && successor == 7);
  } else if (omp_get_thread_num() == 0) {
    omp_event_handle_t event = 0;
    while (!event)
#pragma omp atomic read seq_cst
      event = published;
    for (double start = omp_get_wtime(); omp_get_wtime() - start < 0.002;)
      ;
    payload = 7;
    omp_fulfill_event(event);
  }
  return wrong;
}

// Teams pass letters round a ring. Only barriers order the letters and the relaxed counters.
static int a_barrier_flushes_for_other_teams(void) {
  int wrong = 0, sent[TEAMS] = {0};
  static int letters[TEAMS][LETTERS][THREADS];
#pragma omp target teams num_teams(TEAMS) map(tofrom : wrong, sent, letters)
#pragma omp parallel num_threads(THREADS)
  {
    int team = omp_get_team_num(), from = (team + 1) % TEAMS, me = omp_get_thread_num();
    for (int i = 0; i < LETTERS; i++) {
      letters[team][i][me] = i + 1;
#pragma omp barrier
      if (me == i % THREADS) {
#pragma omp atomic write
        sent[team] = i + 1;
        await(&sent[from], i + 1);
      }
#pragma omp barrier
      EXPECT(letters[from][i][me] == i + 1);
    }
  }
  return wrong;
}

// GCC keeps cancellation off on the device, so a region normally runs to its end.
static int cancellable_barriers_agree(void) {
  int wrong = 0;
#pragma omp target map(tofrom : wrong)
  for (int round = 0; round < ROUNDS; round++) {
    int finished = 0;
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp for schedule(dynamic)
      for (int i = 0; i < 16; i++) {
#pragma omp cancel for if (i == round)
      }
#pragma omp cancel parallel if (round % 3 != 0 && omp_get_thread_num() == round % THREADS)
#pragma omp for schedule(dynamic)
      for (int i = 0; i < 16; i++) {
      }
#pragma omp barrier
#pragma omp atomic
      finished++;
    }
    wrong += finished != (round % 3 != 0 && omp_get_cancellation() ? 0 : THREADS);
  }
  return wrong;
}

#define RUN(test)                                                                                  \
  if (test()) {                                                                                    \
    puts("wrong: " #test);                                                                         \
    return 1;                                                                                      \
  }

int main(void) {
  RUN(runs_on_the_device);
  RUN(loops_finish_their_tasks);
  RUN(regions_finish_a_chain_of_tasks);
  RUN(nested_teams_keep_to_themselves);
  RUN(tasks_run_side_by_side);
  RUN(a_barrier_waits_for_an_event_of_another_team);
  RUN(a_barrier_flushes_for_other_teams);
  RUN(cancellable_barriers_agree);
  puts("ok");
  return 0;
}
