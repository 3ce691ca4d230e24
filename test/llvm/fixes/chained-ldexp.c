// Two scalings overflow, and round, as two.
//
// RUN: clang -O2 -fno-math-errno %s -lm -o %t && %t

#include <limits.h>
#include <math.h>

#define SCALE __builtin_elementwise_ldexp

[[gnu::noinline]] double up(double X) {
  return SCALE(SCALE(X, INT_MAX), INT_MAX);
}

[[gnu::noinline]] double down(double X, unsigned char A, unsigned char B) {
  return SCALE(SCALE(X, -1000 - A), -1 - B);
}

int main(void) { return up(1) != INFINITY || down(1.25, 74, 0) != 0; }
