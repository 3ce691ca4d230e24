// Each int is read before a float takes its place, one iteration later.
//
// RUN: clang -O2 -fno-bisheng %s -o %t && %t

#include <stdlib.h>

enum { Count = 64 };

[[gnu::noinline]] int drain(float *Cleared, const int *Values) {
  int Sum = 0;
  for (int I = 0; I < Count; I++) {
    Cleared[I] = I;
    Sum += Values[I];
  }
  return Sum;
}

int main(void) {
  int *Memory = malloc((Count + 1) * sizeof(int));
  for (int I = 0; I <= Count; I++)
    Memory[I] = 1;
  return drain((float *)Memory, Memory + 1) != Count;
}
