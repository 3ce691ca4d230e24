// A NaN passes through fmod, which sets no errno for it.
//
// RUN: clang -O2 %s -lm -o %t && %t

#include <math.h>

[[gnu::noinline]] int remainsNaN(int Value, int IsMissing) {
  return isnan(fmod(IsMissing ? NAN : (double)Value, 3));
}

int main(void) { return !remainsNaN(1, 1) || remainsNaN(1, 0); }
