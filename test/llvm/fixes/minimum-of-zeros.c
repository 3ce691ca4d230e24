// A select between zeros gives the one that the source names.
//
// RUN: for flags in "" -fno-bisheng -fno-honor-nans; do \
// RUN:   clang %aarch64 -O2 $flags %s -o %t && %run_aarch64 %t && \
// RUN:   clang -O2 $flags %s -o %t && %t || exit 1; \
// RUN: done
// RUN: clang %aarch64 -O2 -S %s -o - | FileCheck %s

#include <math.h>
#include <stdio.h>

// CHECK-LABEL: rectify:
// CHECK: fmaxnm
float rectify(float X) { return X > 0 ? X : 0; }

enum { Count = 16 };
static float Inputs[Count] = {0.0f, -0.0f, 1, -1, -0.0f, 0.0f};
static volatile float Zeros[] = {0.0f, -0.0f};
static int Failures;

static void compare(const char *Text, float Found, float X, float Wanted) {
  if (Found != Wanted || !signbit(Found) != !signbit(Wanted)) {
    printf("%s is %g for %g\n", Text, Found, X);
    ++Failures;
  }
}

// Once in a loop that is vectorized, and once alone. Sign is that of Zero.
#define CHECK(Select, Zero, Sign)                                              \
  {                                                                            \
    float Found[Count], Z = Zero;                                              \
    __asm__ volatile("" : : "r"(Inputs) : "memory");                           \
    for (int I = 0; I < Count; ++I) {                                          \
      float X = Inputs[I];                                                     \
      Found[I] = Select;                                                       \
    }                                                                          \
    __asm__ volatile("" : : "r"(Found) : "memory");                            \
    for (int I = 0; I < Count; ++I) {                                          \
      float X = Inputs[I], Alone = Select;                                     \
      {                                                                        \
        volatile float X = Inputs[I], Z = Zeros[Sign];                         \
        compare(#Select " with " #Zero, Found[I], X, Select);                  \
        compare(#Select " with " #Zero, Alone, X, Select);                     \
      }                                                                        \
    }                                                                          \
  }

#define CHECK_ZEROS(Select)                                                    \
  CHECK(Select, 0.0f, 0) CHECK(Select, -0.0f, 1) CHECK(Select, Zeros[0], 0)

#define CHECK_ORDERS(Test) CHECK_ZEROS(Test ? X : Z) CHECK_ZEROS(Test ? Z : X)

int main(void) {
  CHECK_ORDERS(X < Z) CHECK_ORDERS(X > Z);
  CHECK_ORDERS(X <= Z) CHECK_ORDERS(X >= Z);
  return Failures != 0;
}
