// Applies a macro to 256 numbers, written in octal, from 00000 to 00377.
#pragma once

#define EACH_OF_8(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define EACH_OF_32(f, n, a, b, c, d)                                                               \
  EACH_OF_8(f, n##a) EACH_OF_8(f, n##b) EACH_OF_8(f, n##c) EACH_OF_8(f, n##d)
#define EACH_OF_64(f, n) EACH_OF_32(f, n, 0, 1, 2, 3) EACH_OF_32(f, n, 4, 5, 6, 7)
#define EACH_OF_256(f) EACH_OF_64(f, 000) EACH_OF_64(f, 001) EACH_OF_64(f, 002) EACH_OF_64(f, 003)
