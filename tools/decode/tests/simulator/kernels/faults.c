// Each kernel has one fault if FAULT is 1, and is correct if it is 0. They run as 2 teams of 128.
#include "common.h"

SHARED unsigned tile[128];
typedef unsigned *generic;
SHARED generic pointer;

KERNEL(missing_barrier) {
  tile[THREAD] = 1;
  team_sync();
  tile[THREAD] += THREAD;
  if (!FAULT) team_sync();
  out[TEAM * 128 + THREAD] = tile[127 - THREAD];
}

KERNEL(missing_warp_sync) {
  unsigned *row = out + TEAM * 128;
  row[THREAD] = THREAD;
  if (!FAULT) warp_sync();
  row[256 + THREAD] = row[THREAD ^ 1];
}

KERNEL(overwrite_while_read) {
  if (THREAD == 0) tile[0] = TEAM;
  team_sync();
  out[TEAM * 128 + THREAD] = tile[0];
  if (!FAULT) team_sync();
  if (THREAD == 0) tile[0] = 7;
}

// Team 0 hands out[1] to team 1. The barriers extend that to threads that touch no flag.
#define HAND_OVER(release, acquire)                                                                \
  if (TEAM == 0 && THREAD == 100) out[1] = 42;                                                     \
  team_sync();                                                                                     \
  if (TEAM == 0 && THREAD == 0) {                                                                  \
    release;                                                                                       \
    STORE(out, 1);                                                                                 \
  } else if (THREAD == 0) {                                                                        \
    while (!LOAD(out)) __gpu_thread_suspend();                                                     \
    acquire;                                                                                       \
  }                                                                                                \
  team_sync();                                                                                     \
  if (TEAM == 1 && THREAD == 77) out[2] = out[1];

KERNEL(missing_release) { HAND_OVER(if (!FAULT) RELEASE(DEVICE), ACQUIRE(DEVICE)) }
KERNEL(missing_acquire) { HAND_OVER(RELEASE(DEVICE), if (!FAULT) ACQUIRE(DEVICE)) }
KERNEL(narrow_release) { HAND_OVER(FAULT ? team_fence() : RELEASE(DEVICE), ACQUIRE(DEVICE)) }
KERNEL(narrow_acquire) { HAND_OVER(RELEASE(DEVICE), FAULT ? team_fence() : ACQUIRE(DEVICE)) }

// The last thread to take a ticket sums what all wrote, through a release sequence.
#define LAST_SUMS(ticket)                                                                          \
  out[2 + TEAM * 128 + THREAD] = 1;                                                                \
  if ((ticket) == 255)                                                                             \
    for (int i = 0; i < 256; i++) out[1] += out[2 + i];

static unsigned fenced_ticket(unsigned *counter, int releases) {
  if (releases) RELEASE(DEVICE);
  unsigned ticket = ADD(counter, 1);
  ACQUIRE(DEVICE);
  return ticket;
}

KERNEL(unreleased_ticket) { LAST_SUMS(fenced_ticket(out, !FAULT)) }

KERNEL(unwritten_shared) {
  if (!FAULT || THREAD != 5) tile[THREAD] = THREAD;
  team_sync();
  out[TEAM * 128 + THREAD] = tile[THREAD ^ 64] + 1;
}

KERNEL(absent_lane) {
  if (LANE >= 8) return;
  unsigned fetched = 3 * opaque(from_next_lane(0xff, THREAD));
  out[TEAM * 128 + THREAD] = FAULT || LANE < 7 ? fetched : 0;
}

KERNEL(past_a_buffer) { STORE(out + opaque(4095 + FAULT), 1); }

KERNEL(past_shared) {
  tile[THREAD + FAULT] = 1;
  out[TEAM * 128 + THREAD] = tile[opaque(THREAD + FAULT)];
}

KERNEL(misaligned) { STORE((unsigned *)((char *)out + opaque(4 + FAULT)), 1); }

void *malloc(unsigned long);
void free(void *);

KERNEL(use_after_free) {
  volatile unsigned *block = malloc(8);
  if (FAULT) free((void *)block);
  *block = 1;
  if (!FAULT) free((void *)block);
}

KERNEL(foreign_stack) {
  unsigned local = 3;
  if (THREAD == 0) pointer = &local;
  team_sync();
  if (THREAD == FAULT) out[TEAM] = *pointer;
  team_sync();
}

__attribute__((noinline)) static unsigned descend(unsigned depth) {
  volatile unsigned frame[16];
  frame[depth % 16] = depth;
  return depth ? descend(depth - 1) + frame[depth % 16] : 0;
}

KERNEL(deep_recursion) { STORE(out, descend(opaque(FAULT ? 1000 : 20))); }

KERNEL(false_assumption) {
  unsigned thread = opaque(THREAD);
  __builtin_assume(thread < 128 - FAULT);
  STORE(out, thread);
}

KERNEL(trap) {
  if (opaque(THREAD) == 128 - FAULT) __builtin_trap();
}

KERNEL(unset_flag) {
  if (TEAM == 1 && THREAD == 64 && !FAULT) STORE(out, 1);
  if (THREAD == 0)
    while (!LOAD(out)) __gpu_thread_suspend();
}

KERNEL(skipped_barrier) {
  if (!FAULT || THREAD < 64) team_sync();
  if (THREAD == 0) STORE(out + TEAM, 1);
  while (!LOAD(out + TEAM)) {}
}

#ifdef __AMDGPU__
KERNEL(narrow_atomic) { __scoped_atomic_store_n(out, 1, __ATOMIC_RELAXED, FAULT ? GROUP : DEVICE); }

KERNEL(unfenced_barrier) {
  out[TEAM * 128 + THREAD] = 1;
  if (!FAULT) RELEASE(GROUP);
  __builtin_amdgcn_s_barrier();
  ACQUIRE(GROUP);
  out[256 + TEAM * 128 + THREAD] = out[TEAM * 128 + 127 - THREAD];
}
#else
// Intrinsics that clang has no builtin for.
_Bool vote_any(int, _Bool) __asm("llvm.nvvm.barrier.cta.red.or.all");
void arrive(int, int) __asm("llvm.nvvm.barrier.cta.arrive.count");

KERNEL(ordered_update) {
  LAST_SUMS(FAULT ? __atomic_fetch_add(out, 1, __ATOMIC_ACQ_REL) : fenced_ticket(out, 1))
}

#define TWO_SITES(first, second)                                                                   \
  if (THREAD % 2) {                                                                                \
    ADD(out, 1);                                                                                   \
    first;                                                                                         \
    STORE(out + 1, 1);                                                                             \
  } else {                                                                                         \
    second;                                                                                        \
    ADD(out + 2, 1);                                                                               \
  }
#define SYNC (FAULT ? __syncthreads() : team_sync())

KERNEL(divergent_aligned_barrier) { TWO_SITES(SYNC, SYNC) }
KERNEL(vote_mixed_with_sync) { TWO_SITES(vote_any(0, 1), FAULT ? team_sync() : (void)vote_any(0, 0)) }
KERNEL(lane_never_arrives) { TWO_SITES(warp_sync(), FAULT ? team_sync() : warp_sync()) }

KERNEL(lane_outside_own_mask) { __nvvm_bar_warp_sync(FAULT ? ~1 : ~0); }

KERNEL(count_splits_a_warp) {
  if (THREAD < 64) __nvvm_barrier_sync_cnt(1, FAULT ? 45 : 64);
}

KERNEL(idle_lanes_beside_a_barrier) {
  if (THREAD < (FAULT ? 45 : 64)) __nvvm_barrier_sync_cnt(1, 64);
  team_sync();
}

KERNEL(write_after_arriving) {
  unsigned *row = out + TEAM * 128;
  if (THREAD < 64) {
    if (!FAULT) row[THREAD] = 1;
    arrive(1, 128);
    if (FAULT) row[THREAD] = 1;
  } else {
    __nvvm_barrier_sync_cnt(1, 128);
    row[THREAD] = row[THREAD - 64];
  }
}
#endif
