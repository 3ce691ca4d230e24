// A loop's last store decides what allocated memory holds, whatever the types.
//
// RUN: for level in -O1 -O2 -O3 "-O2 -fno-bisheng"; do \
// RUN:   clang $level %s -o %t && %t || exit 1; done
// RUN: clang -O1 -S -emit-llvm %s -o - | FileCheck %s

#include <stdlib.h>

[[gnu::noinline]] void overtaken(int *Last, float *Out, int N) {
  for (int I = 0; I < N; I++) {
    *Last = I;
    Out[I] = 2.5f;
  }
}

// The sum stays in a register all the same.
// CHECK-LABEL: @summed(
// CHECK: load i32
// CHECK: phi i32
// CHECK-NOT: load
[[gnu::noinline]] void summed(int *Sum, float *Out, int N) {
  for (int I = 0; I < N; I++) {
    *Sum += I;
    Out[I] = 2.5f;
  }
}

// CHECK-LABEL: @leaves(
[[gnu::noinline]] void leaves(int *Last, float *Out) {
  for (int I = 0;; I++) {
    Out[I] = 2.5f;
    if (I == 99)
      break;
    *Last = I;
  }
}

// These leave the loop, in their order.
[[gnu::noinline]] void both(int *Last, float *Half, int N) {
  for (int I = 0; I < N; I++) {
    *Half = 1;
    *Last = I;
    *Half = I * 0.5f;
  }
}

// So does a store that comes last.
// CHECK-LABEL: @last(
// CHECK: store i32
// CHECK: br
// CHECK: phi i32
// CHECK: store float
// CHECK-NOT: store
// CHECK: {{^}}}
[[gnu::noinline]] void last(int *Sum, float *Out, int N) {
  for (int I = 0; I < N; I++) {
    Out[I] = 2.5f;
    *Sum += I;
  }
}

volatile int Count = 100;

int main(void) {
  float *P = calloc(100, sizeof(float));
  int *End = (int *)(P + 99), Failures = 0;
  overtaken(End, P, Count);
  Failures += P[99] != 2.5f;
  *End = 0;
  summed(End, P, Count);
  Failures += P[99] != 2.5f;
  leaves(End, P);
  Failures += P[99] != 2.5f;
  both(End, P + 99, Count);
  return Failures + (P[99] != 49.5f);
}
