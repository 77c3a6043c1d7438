// A task whose body wants more registers than its team leaves it, and that has a `depobj`.
#include <omp.h>

enum { VALUES = 60 };

double data[VALUES];
#pragma omp declare target(data)

int main(void) {
#pragma omp target parallel num_threads(1024) thread_limit(1024)
  {
    omp_depend_t object;
#pragma omp depobj(object) depend(inout : data)
#pragma omp task depend(depobj : object)
    {
      double values[VALUES];
      __builtin_memcpy(values, data, sizeof data);
      while (values[0] < 100)
#pragma unroll
        for (int i = 0; i < VALUES; i++)
          values[i] = values[i] * values[(i + 7) % VALUES] + 1;
      __builtin_memcpy(data, values, sizeof data);
    }
#pragma omp depobj(object) destroy
  }
}
