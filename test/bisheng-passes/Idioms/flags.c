// A choice by a flag that the loop does not change is a select of vectors with
// one condition. The parts of an interleaved total keep all their lanes when
// they are joined.
//
// REQUIRES: host-avx2
// DEFINE: %{build} = clang -O2 -mllvm -bisheng-verify -Rpass=bisheng-idioms %s -o %t
// RUN: %{build} 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=SUMS
// RUN: %{build} -march=x86-64-v3 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=SUMS
// RUN: %{build} %aarch64 2>&1 | FileCheck %s
// RUN: %run_aarch64 %t | FileCheck %s --check-prefix=SUMS

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) int distance(const uint8_t *A, const uint8_t *B,
                                       int N, int Squares) {
  int Sum = 0;
  for (int I = 0; I < N; I++) {
    int Gap = A[I] - B[I];
    // CHECK: :[[@LINE+1]]:{{.*}} selected UAbsDiff8
    Sum += Squares ? Gap * Gap : abs(Gap);
  }
  return Sum;
}

__attribute__((noinline)) int either(const uint8_t *A, const uint8_t *B, int N,
                                     int First) {
  int Sum = 0;
  for (int I = 0; I < N; I++) {
    int X = A[I], Y = B[I];
    // CHECK: :[[@LINE+1]]:{{.*}} selected
    Sum += First ? X : Y;
  }
  return Sum;
}

int main(void) {
  enum { Count = 100 };
  uint8_t A[Count], B[Count];
  for (int I = 0; I < Count; I++) {
    A[I] = 2 * I;
    B[I] = I;
  }
  // SUMS: 4950 4950
  // SUMS: 328350 9900
  for (int Flag = 0; Flag < 2; Flag++)
    printf("%d %d\n", distance(A, B, Count, Flag), either(A, B, Count, Flag));
}
