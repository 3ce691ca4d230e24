// DEFINE: %{compile} = clang -O2 -ffreestanding -Wno-psabi -mllvm -bisheng-verify -S -o %t.s %s \
// DEFINE:   -Rpass=bisheng-idioms -Rpass-missed=bisheng-idioms -fno-caret-diagnostics 2>&1
// DEFINE: %{for_arm} = %{compile} --target=aarch64-linux-gnu
// RUN: %{for_arm} | FileCheck %s --check-prefixes=CHECK,SLP --implicit-check-not=selected
// RUN: %{for_arm} -fno-slp-vectorize | FileCheck %s --check-prefix=CHECK --implicit-check-not=selected
// RUN: %{for_arm} -fno-bisheng-idioms | count 0
// RUN: for flags in --target=aarch64_be-linux-gnu --target=riscv64-linux-gnu \
// RUN:     "--target=x86_64-linux-gnu -march=x86-64-v4 -mprefer-vector-width=512"; do \
// RUN:   %{compile} $flags | FileCheck %s --check-prefix=OTHER --implicit-check-not=selected || exit 1; \
// RUN: done
// OTHER: the target has neither NEON nor x86 vectors
//
// No placeholder outlives the vectorizer, whether or not that takes the loop.
// RUN: %{for_arm} -g -mllvm -print-after=loop-vectorize | cat > %t.log
// RUN: grep -q 'IR Dump After' %t.log
// RUN: not grep 'bisheng[.]idiom' %t.s %t.log

#include <stdint.h>

typedef uint32_t Words __attribute__((vector_size(16)));
#define AVERAGE(A, B) ((A >> 1) + (B >> 1) + ((A | B) & 1))
#define Q31(A, B)                                                              \
  ({                                                                           \
    int64_t P = (int64_t)A * B;                                                \
    (P + (P < 0 ? 1 - (1 << 30) : 1 << 30)) / (1LL << 31);                     \
  })
#define EIGHT(X) X X X X X X X X

// SLP: selected {{.*}}Round
void apart(int32_t *restrict Out, const int32_t *A, const int32_t *B) {
  for (int I = 0; I < 4; I++)
    Out[I] = Q31(A[I], B[I]);
}

// CHECK: selected UAverage32 (instructions: 1 for
Words average(Words A, Words B) { return AVERAGE(A, B); }

// CHECK: left as it is: it has more than 600 instructions
Words huge(Words A, Words B) {
  EIGHT(EIGHT(A = AVERAGE(A, B); B = AVERAGE(B, A) * A;))
  return A;
}

// CHECK: :[[@LINE+1]]:{{.*}} left as it is: no idiom would take fewer instructions
Words nearMiss(Words A, Words B) { return (A >> 2) + ((A | B) & 1); }

// SLP: :[[@LINE+3]]:{{.*}} left as it is: its loads and stores cannot be brought together
void overlapping(int32_t *Out, const int32_t *A, const int32_t *B) {
  for (int I = 0; I < 4; I++)
    Out[I] = Q31(A[I], B[I]);
}

void recurrence(int16_t *A, int Step, int N) {
  for (int I = 0; I < N; I++) {
    int V = (A[I] * A[I + 1] + 16384) >> 15;
    A[I + 2] = V > 32767 ? 32767 : V;
  }
}

// CHECK: left as it is: the function is optimized for size
__attribute__((minsize)) Words small(Words A, Words B) { return AVERAGE(A, B); }

// CHECK: left as it is: the function uses the floating-point environment
Words strict(Words A, Words B, float *F) {
#pragma STDC FENV_ACCESS ON
  *F *= 3;
  return AVERAGE(A, B);
}

// Masks of floats would be narrowed to bytes, and widened again.
void floatMasks(float *restrict Out, const float *A, const float *B, int N) {
  for (int I = 0; I < N; I++) {
    float X = A[I], Y = B[I];
    Out[I] = X > 0 ? (Y > 0 ? X : X + Y) : (Y > 0 ? X : X - Y);
  }
}
