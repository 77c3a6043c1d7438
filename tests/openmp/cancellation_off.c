// Without the link option, nothing is cancelled.
#define ENABLED 0
#include "cancellation.c"
