// Random task graphs in which some tasks cancel their group.
// flags: -Xoffload-linker -l:gridrt-cancellation.bc
#define CANCELS 1
#include "task_graphs.c"
