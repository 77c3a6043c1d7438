// Recursive tasks need more than CUDA's 1 KiB of stack. gridrt's link sees to that, and its peers'
// do not. This runs before the host library is given the program's kernels.
#ifdef PEER
#include <stdlib.h>
__attribute__((constructor(101))) static void deepen_stack(void) {
  setenv("LIBOMPTARGET_STACK_SIZE", "8192", 0);
}
#endif
