// The products are vectorized first, which replaces the terms B[I].
//
// RUN: clang --target=x86_64-linux-gnu -march=x86-64-v3 -O2 -fno-bisheng \
// RUN:   -Rpass=slp -Rpass-missed=slp -c %s -o %t 2>&1 | FileCheck %s

int sum(const int *A, const int *B) {
  int Sum = 0;
#pragma unroll
  for (int I = 0; I < 16; ++I)
    // CHECK-COUNT-2: .c:[[@LINE+1]]:{{.*}} Vectorized horizontal reduction
    Sum += A[I] * B[I] + (A[I] - B[I]) * (A[I] - B[I]) + B[I];
  return Sum;
}
