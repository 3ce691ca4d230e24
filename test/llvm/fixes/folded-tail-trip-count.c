// A masked last iteration is run, although a scalar loop stands by for NaNs.
//
// RUN: clang -Os -fno-bisheng %s -lm -o %t && %t
// RUN: clang -Os -fno-bisheng %aarch64 %s -lm -o %t && %run_aarch64 %t

#include <math.h>

[[gnu::noinline]] float largest(const float *Values) {
  float Max = 0;
#pragma clang loop vectorize(enable)
  for (int I = 0; I < 30; I++)
    Max = fmaxf(Max, Values[I]);
  return Max;
}

int main(void) {
  static float Values[32] = {[3] = 1, [29] = 2, [30] = 3};
  return largest(Values) != 2;
}
