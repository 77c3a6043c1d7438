// Kernels whose outcome depends on who gets to run.
#include "common.h"

// The body follows the loop, so in lockstep the winner waits for the losers.
KERNEL(spin_lock) {
  while (__atomic_exchange_n(out, 1, __ATOMIC_RELAXED)) {}
  ACQUIRE(DEVICE);
  out[1]++;
  RELEASE(DEVICE);
  STORE(out, 0);
}

KERNEL(wait_for_all_teams) {
  ADD(out, 1);
  while (LOAD(out) < __gpu_num_blocks(0)) __gpu_thread_suspend();
}

KERNEL(arrival_order) { out[1 + ADD(out, 1)] = TEAM * THREADS + THREAD; }

// One thread computes for long and stores nothing, while another spins.
KERNEL(slow_producer) {
  if (TEAM == 0) {
    unsigned x = 1;
    for (int i = 0; i < 600000; i++) x = x * x + i;
    STORE(out, x | 1);
  }
  while (!LOAD(out)) {}
}

// The loop reads a flag that never changes, but it is not waiting for it.
KERNEL(cancellable) {
  unsigned x = 1;
  for (int i = 0; i < 600000 && !LOAD(out); i++) x = x * x + i;
  out[1] = x | 1;
}

// Nobody sets the flag, and the wait gives up after ten seconds or more.
KERNEL(timed_wait) {
#ifdef __AMDGPU__
#define NOW __builtin_readsteadycounter()
#else
#define NOW __nvvm_read_ptx_sreg_globaltimer()
#endif
  for (unsigned long start = NOW; !LOAD(out) && NOW - start < 10000000000;) {}
}

KERNEL(racy) { out[0] = THREAD; }

KERNEL(repeated_store) { out[0] = 5; }

KERNEL(two_barriers) {
  team_sync();
  ADD(out, 1);
  team_sync();
}

void missing(void);
KERNEL(calls_missing) {
  if (TEAM == 1) missing();
}
