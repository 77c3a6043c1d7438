// Random task graphs. The device notes when each task ran, and the host checks that order against
// OpenMP's rules, and the tasks' data against a serial run. GRIDRT_SEED picks the graphs.
#include "support/scale.h"
#include "support/team_size.h"
#include <string.h>

#ifndef CANCELS
#define CANCELS 0
#endif

enum { MAX_THREADS = 256, MAX_STEPS = 1024, MAX_DEPTH = 3, CELLS = 3 };

// What a step does. All from `PLAIN` on make a task.
enum form {
  ROOT,
  GROUP,
  YIELD,
  WAIT,
  WAIT_FOR_CELLS,
  FULFIL,
  PLAIN,
  READER,
  WRITER,
  UPDATER,
  EXCLUSIVE,
  SET_MEMBER,
  ALL_MEMORY,
  THROUGH_OBJECT,
  UNTIED,
  ON_STACK,
  DETACHED,
  CANCELLER,
  FORMS
};

enum access { NONE, IN, OUT, MUTEX, SET };

// Steps are in the order of a serial run, and those inside one come directly after it.
struct step {
  enum form form;
  // The end of the steps inside, the task that takes this step, and the innermost group or -1.
  int end, owner, group;
  int a, b, is_deferred, is_final, in_final, detached;
  enum access access[CELLS];
  // What the children of this task depend on, and what it saw of its owner's.
  unsigned cells[CELLS], seen;
  int runs, started, ended, submitted, fulfilled;
  omp_event_handle_t event;
};

#pragma omp begin declare target

struct step steps[MAX_STEPS];
int roots[MAX_THREADS], ticks, barrier_passed;

static int now(void) { return fetch_add(&ticks, 1) + 1; }

// Only a set is updated atomically, so the simulator also sees if a dependence orders no memory.
static void touch(struct step *all, int id) {
  for (int i = 0; i < CELLS; i++) {
    unsigned *cell = &all[all[id].owner].cells[i];
    if (all[id].access[i] == IN)
      all[id].seen = all[id].seen * 31 + *cell;
    else if (all[id].access[i] == OUT)
      *cell = *cell * 31 + id;
    else if (all[id].access[i] == MUTEX)
      *cell += id;
    else if (all[id].access[i] == SET)
      __atomic_fetch_add(cell, id, __ATOMIC_RELAXED);
  }
}

static void take_step(int id);

static void start(int id) {
  fetch_add(&steps[id].runs, 1);
  steps[id].started = now();
  touch(steps, id);
}

static void take_inner_steps(int id) {
  for (int inner = id + 1; inner < steps[id].end; inner = steps[inner].end)
    take_step(inner);
}

static __attribute__((noinline)) void run(int id) {
  CHECK_EQ(omp_in_final(), steps[id].in_final);
  start(id);
  take_inner_steps(id);
  steps[id].ended = now();
}

#define TASK(...)                                                                                  \
  PRAGMA(omp task firstprivate(id) if (step->is_deferred) final(step->is_final) __VA_ARGS__)

static __attribute__((noinline)) void take_step(int id) {
  struct step *step = &steps[id];
  unsigned *a = &steps[step->owner].cells[step->a], *b = &steps[step->owner].cells[step->b];
  switch (step->form) {
  case GROUP:
    start(id);
#pragma omp taskgroup
    take_inner_steps(id);
    step->ended = now();
    break;
  case YIELD: {
#pragma omp taskyield
    run(id);
    break;
  }
  case WAIT: {
#pragma omp taskwait
    run(id);
    break;
  }
  case WAIT_FOR_CELLS: {
#pragma omp taskwait depend(in : *a) depend(inout : *b)
    run(id);
    break;
  }
  case FULFIL:
    run(id);
#pragma omp task firstprivate(step) if (step -> is_deferred)
    {
      steps[step->detached].fulfilled = now();
      omp_fulfill_event(steps[step->detached].event);
    }
    break;
  case READER:
    TASK(depend(in : *a, *b))
    run(id);
    break;
  case WRITER:
    TASK(depend(out : *a))
    run(id);
    break;
  case UPDATER:
    TASK(depend(inout : *a) depend(in : *b))
    run(id);
    break;
  case EXCLUSIVE:
    TASK(depend(mutexinoutset : *a, *b))
    run(id);
    break;
  case SET_MEMBER:
    TASK(depend(inoutset : *a))
    run(id);
    break;
  case ALL_MEMORY:
    TASK(depend(inout : omp_all_memory))
    run(id);
    break;
  case THROUGH_OBJECT: {
    omp_depend_t object;
#pragma omp depobj(object) depend(in : *a)
#pragma omp depobj(object) update(inout)
    TASK(depend(depobj : object) depend(in : *b))
    run(id);
#pragma omp depobj(object) destroy
    break;
  }
  case UNTIED:
    TASK(untied depend(out : *a)) {
      start(id);
#pragma omp taskyield
      take_inner_steps(id);
      steps[id].ended = now();
    }
    break;
  case ON_STACK: {
    // clang would move a named local to the heap.
    int creator = omp_get_thread_num(), *local = &(int){0};
    TASK(depend(inout : *a) firstprivate(creator, local)) {
      CHECK(local && omp_get_thread_num() == creator);
      run(id);
    }
    break;
  }
  case DETACHED: {
    omp_event_handle_t event = 0;
#pragma omp task firstprivate(id) detach(event) depend(out : *a)
    run(id);
    step->event = event;
    break;
  }
  case CANCELLER:
    TASK(depend(in : *a, *b)) {
      run(id);
#pragma omp cancel taskgroup
    }
    break;
  default:
    TASK()
    run(id);
  }
  step->submitted = now();
}

static void region(int threads, int creators, int has_barrier) {
  int me = omp_get_thread_num();
  CHECK_EQ(omp_get_num_threads(), threads);
  if (threads - 1 - me < creators)
    run(roots[threads - 1 - me]);
  if (has_barrier) {
#pragma omp barrier
    if (me == 0)
      barrier_passed = now();
  }
}

#pragma omp end declare target

static struct step model[MAX_STEPS];
static int count, limit;
static unsigned long long state;
static char name[96];

static int below(int bound) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return (state >> 33) % bound;
}

static int is_task(const struct step *step) { return step->form >= PLAIN; }

static struct step *add(enum form form, int owner, int group) {
  struct step *step = &steps[count++];
  *step = (struct step){form, count, owner, group, below(CELLS), below(CELLS)};
  step->is_deferred = form == DETACHED || below(8);
  step->is_final = is_task(step) && form != DETACHED && !below(12);
  step->in_final = step->is_final || steps[owner].in_final;
  enum access *a = &step->access[step->a], *b = &step->access[step->b];
  if (form == READER || form == CANCELLER)
    *a = *b = IN;
  else if (form == WAIT_FOR_CELLS)
    *a = IN, *b = OUT;
  else if (form == UPDATER || form == THROUGH_OBJECT)
    *b = IN, *a = OUT;
  else if (form == EXCLUSIVE)
    *a = *b = MUTEX;
  else if (form == SET_MEMBER)
    *a = SET;
  else if (form > PLAIN)
    *a = OUT;
  for (int i = 0; form == ALL_MEMORY && i < CELLS; i++)
    step->access[i] = OUT;
  return step;
}

// Fills the last step with up to `length` others.
static void fill(int owner, int group, int depth, int length) {
  int outer = count - 1, detached = 0;
  for (int i = 0; i < length && count < limit || detached; i++) {
    enum form form = GROUP + below(FORMS - GROUP);
    if (form == FULFIL || form == CANCELLER && (!CANCELS || group < 0) ||
        form == DETACHED && (detached || steps[owner].in_final))
      form = READER;
    // While an event is open, its creator must not wait.
    if (detached && (form < PLAIN || i >= length || count >= limit)) {
      struct step *step = add(FULFIL, owner, group);
      // A task that is discarded would fulfil nothing.
      step->is_deferred = !CANCELS && below(2);
      step->detached = detached, detached = 0;
      continue;
    }
    int id = count;
    add(form, owner, group)->is_deferred |= detached != 0;
    if (form == DETACHED)
      detached = id;
    if (depth < MAX_DEPTH && form == GROUP)
      fill(owner, id, depth + 1, 2 + below(8));
    else if (depth < MAX_DEPTH && form >= PLAIN && !below(3))
      fill(id, group, depth + 1, 1 + below(6));
  }
  steps[outer].end = count;
}

static void generate(int creators, int size) {
  count = 0;
  for (int i = 0; i < creators; i++) {
    int root = roots[i] = count;
    // Most of a large team's threads make one task, and a few make many.
    limit = count + 1 + (below(creators) < 4 ? size / MIN(creators, 4) : 1);
    limit = MIN(limit, MAX_STEPS - 2 * MAX_DEPTH - 4 * (creators - i));
    add(ROOT, root, -1);
    fill(root, -1, 0, size);
  }
}

static int completed(const struct step *step) {
  return step->fulfilled > step->ended ? step->fulfilled : step->ended;
}

static int may_be_discarded(const struct step *step) {
  for (int group = step->group; group >= 0; group = steps[group].group)
    for (int id = group; id < steps[group].end; id++)
      if (steps[id].form == CANCELLER && steps[id].group == group && steps[id].runs)
        return is_task(step);
  return 0;
}

static int is_legal(int first, int second) {
  const struct step *x = &steps[first], *y = &steps[second];
  int x_is_before = completed(x) < y->started, y_is_before = completed(y) < x->started;
  if (x->form == GROUP && second < x->end)
    return completed(y) < x->ended;
  if (x->owner != y->owner || !is_task(x))
    return 1;
  int is_legal = y->form != WAIT || x_is_before;
  for (int i = 0; i < CELLS; i++)
    if (x->access[i] == MUTEX && y->access[i] == MUTEX)
      is_legal &= x_is_before || y_is_before;
    else if (x->access[i] && y->access[i] && (x->access[i] != y->access[i] || x->access[i] == OUT))
      is_legal &= x_is_before;
  return is_legal;
}

static void verify(int has_barrier) {
  for (int id = 0; id < count; id++) {
    const struct step *step = &steps[id];
    int is_reached = step->form == ROOT || steps[step->owner].runs;
    if (step->runs || !may_be_discarded(step))
      EXPECT_EQ(step->runs, is_reached, "%s, step %d", name, id);
    if (!step->runs)
      continue;
    touch(model, id);
    EXPECT_EQ(step->seen, model[id].seen, "%s, step %d", name, id);
    EXPECT_EQ(step->ended > step->started, 1, "%s, step %d", name, id);
    if (has_barrier)
      EXPECT_EQ(completed(step) < barrier_passed, 1, "%s, step %d", name, id);
    if (is_task(step) && (!step->is_deferred || steps[step->owner].in_final))
      EXPECT_EQ(step->ended < step->submitted, 1, "%s, step %d", name, id);
    for (int earlier = 0; earlier < id; earlier++)
      if (steps[earlier].runs)
        EXPECT_EQ(is_legal(earlier, id), 1, "%s, steps %d and %d", name, earlier, id);
  }
  for (int id = 0; id < count; id++)
    for (int i = 0; i < CELLS; i++)
      EXPECT_EQ(steps[id].cells[i], model[id].cells[i], "%s, step %d", name, id);
}

static void run_graph(int seed, int threads, int creators) {
  snprintf(name, sizeof name, "graph %d, %d threads, %d creators", seed, threads, creators);
  state = (seed * 1000ull + threads) * 1000 + creators;
  generate(creators, scale() > 1 ? 50 + below(600) : 80);
  memcpy(model, steps, sizeof steps);
  int has_barrier = below(2);
#pragma omp target update to(steps[0 : count], roots, ticks)
  if (below(2)) {
#pragma omp target parallel num_threads(threads) thread_limit(MAX_THREADS)
    region(threads, creators, has_barrier);
  } else {
#pragma omp target teams num_teams(1) thread_limit(MAX_THREADS + 64)
    {
      stay_generic();
#pragma omp parallel num_threads(threads)
      region(threads, creators, has_barrier);
    }
  }
#pragma omp target update from(steps[0 : count], barrier_passed)
  expect_device_checks(name);
  verify(has_barrier);
}

int main(void) {
  const char *first = getenv("GRIDRT_SEED");
  for (int round = 0; round < scale(); round++) {
    int seed = state = (first ? atoi(first) : 0) + round;
    int sizes[] = {1, 2, 33, 3 + below(62), 65 + below(191), MAX_THREADS};
    for (int i = 0; i < LENGTH(sizes); i++) {
      run_graph(seed, sizes[i], 1);
      if (sizes[i] > 1)
        run_graph(seed, sizes[i], sizes[i]);
    }
  }
  return verdict();
}
