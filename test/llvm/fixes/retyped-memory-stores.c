// The last store decides what allocated memory holds, whatever the types.
//
// RUN: clang -O2 %s -o %t && %t

#include <stdlib.h>

[[clang::optnone]] void opaque(int X) {}

[[gnu::noinline]] void restore(int *I, float *F) {
  int Saved = *I;
  *F = 1;
  *I = Saved;
}

[[gnu::noinline]] void narrow(long *L, float *F) {
  *L = 0;
  *F = 1;
  *(int *)L = 5;
}

[[gnu::noinline]] void branch(int *I, float *F, int Both) {
  if (Both) {
    opaque(1);
    *I = 1;
    *F = 2;
  } else {
    opaque(2);
    *I = 3;
  }
}

int main(void) {
  int *Restored = calloc(1, sizeof(int));
  restore(Restored, (float *)Restored);
  void *Narrowed = malloc(sizeof(long)), *Branched = malloc(sizeof(int));
  narrow(Narrowed, Narrowed);
  branch(Branched, Branched, 1);
  return *Restored != 0 || *(int *)Narrowed != 5 || *(float *)Branched != 2;
}
