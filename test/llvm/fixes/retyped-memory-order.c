// The last store decides what allocated memory holds, whatever the types.
//
// RUN: clang -O2 %aarch64 %s -o %t && %run_aarch64 %t

#include <stdlib.h>

[[gnu::noinline]] void replace(float *Old, int *New, float X) {
  *Old = 1 / X;
  *New = 7;
}

int main(void) {
  void *Memory = malloc(sizeof(int));
  replace(Memory, Memory, 3);
  return *(int *)Memory != 7;
}
