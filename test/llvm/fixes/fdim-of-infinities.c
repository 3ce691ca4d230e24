// fdim is zero unless its first operand is the greater.
//
// RUN: clang -O2 -fno-math-errno %s -lm -o %t && %t

#include <math.h>

int main(void) { return fdim(HUGE_VAL, HUGE_VAL) != 0; }
