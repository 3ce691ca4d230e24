// Interleaved stores of two types keep their order where they may overlap.
//
// RUN: clang -O2 %s -o %t && %t

#include <stdlib.h>

[[gnu::noinline]] void fill(int *Ints, float *Floats) {
#pragma unroll
  for (int I = 0; I < 4; I++) {
    Ints[I] = I;
    Floats[I] = I;
  }
}

int main(void) {
  int *Memory = malloc(5 * sizeof(int));
  fill(Memory, (float *)Memory + 1);
  return Memory[1] != 1;
}
