// Compiled for the host too, which supplies the expected results.
#include <stdarg.h>
#include <stdint.h>

typedef uint32_t words __attribute__((vector_size(16)));
typedef uint8_t bytes __attribute__((vector_size(16)));
struct record { uint8_t tag; uint64_t values[5]; const char *name; };

#define CALLED __attribute__((noinline)) static
CALLED uint32_t twice(uint32_t x) { return 2 * x; }
CALLED uint32_t fibonacci(uint32_t n) { return n % 8 < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static uint32_t (*const table[])(uint32_t) = {twice, fibonacci};
static const struct record records[] = {{1, {2, 3}, "first"}, {4, {5, 6, 7, 8, 9}, &"second"[1]}};

CALLED struct record changed(struct record r, uint32_t x) {
  r.values[x % 5] += r.name[x % 4];
  return r;
}

CALLED uint64_t sum(int count, ...) {
  va_list list;
  va_start(list, count);
  uint64_t total = 0;
  while (count--) {
    total += va_arg(list, int);
    total += (int64_t)va_arg(list, double);
  }
  va_end(list);
  return total;
}

CALLED uint32_t tangled(uint32_t x) {
  uint32_t a = 1, b = 2, t;
  if (x & 1) goto inside;
  while (x % 16) {
    t = a, a = b, b = t;
  inside:
    switch (x-- % 5) {
    case 0: a *= 3; continue;
    case 1: b += a;
    case 3: a ^= x; break;
    case 4: if (x % 7 == 0) return b;
    }
  }
  return a - b;
}

uint32_t mix(uint32_t thread) {
  uint32_t x = thread * 0x9e3779b9u + 1, h = 0;
#define FOLD(value) (h = h * 31 + (uint32_t)(value) + (uint32_t)((uint64_t)(value) >> 32))
  FOLD(table[thread % 2](x));
  struct record r = changed(records[thread % 2], x);
  FOLD(r.tag + r.values[x % 5] + records[thread % 2].values[x % 5]);
  FOLD(sum(1 + thread % 2, (int)x, x * 0.75, -3, -2.5));
  FOLD(tangled(x));
  __int128 wide = (__int128)(int32_t)x * 0x123456789abcdef1 * 0x1234567;
  FOLD(wide / (thread + 3) >> 40);
  FOLD(wide < -5);
  int32_t product;
  FOLD(__builtin_mul_overflow((int32_t)x >> thread % 32, 70000, &product));
  FOLD(__builtin_bswap64(product) + __builtin_rotateleft32(x, thread) + __builtin_clz(x | 1));
  words v = (words){x, 2, thread, 4} * x;
  v[thread % 4] += 9;
  bytes b = (bytes)__builtin_shufflevector(v, v >> 3, 7, 0, 5, 2);
  FOLD(b[thread % 16] + __builtin_reduce_add(v) + (v > x)[1]);
  FOLD((int64_t)((float)(int32_t)x / 7.0f - __builtin_fmax(thread, 20.5)));
  FOLD((int32_t)(float)(_Float16)(thread * 33.3f) + __builtin_isinf(1.0f / (thread % 3)));
  char text[24];
  __builtin_memset(text, thread, sizeof text);
  __builtin_memcpy(text, r.name, 1 + thread % 5);
  __builtin_memmove(text + 2, text, 9);
  FOLD(text[thread % 24] & 0xff);
  return h;
}

int printf(const char *, ...);

#if defined(__AMDGPU__) || defined(__NVPTX__)
#include "common.h"
KERNEL(language) { out[THREAD] = mix(THREAD); }
KERNEL(print) { printf("%d%% %5.2f %-4s|%llx %c %*u\n", -1, 2.5, "ab", 1ull << 40, 'z', 3, THREADS); }
#else
int main(void) {
  for (int thread = 0; thread < 100; thread++) printf("%u\n", mix(thread));
}
#endif
