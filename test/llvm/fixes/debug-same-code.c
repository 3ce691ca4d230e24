// -g changes no code, and a variable that strength reduction removes can still
// be shown.
//
// RUN: for debug in g0 g; do \
// RUN:   clang --target=x86_64-linux-gnu -O2 -fno-vectorize -fno-unroll-loops \
// RUN:     -$debug -c %s -o %t.o && \
// RUN:   llvm-objcopy -Obinary -j.text %t.o %t.$debug || exit 1; \
// RUN: done
// RUN: cmp %t.g0 %t.g
// RUN: llvm-dwarfdump --name=Step %t.o | FileCheck %s
// CHECK: DW_OP_div

void add(int *A, int *B, short Rows, unsigned Length) {
  // NOLINTNEXTLINE(bugprone-too-small-loop-variable)
  for (unsigned char I = 0; I < Rows; ++I) {
    unsigned char Last = Length - 1;
    for (int J = 0; J < Length; ++J) {
      unsigned Start = Last - 1;
      A[Start + J] += B[0];
    }
  }
}

void fill(volatile char *Bytes) {
  for (long Step = 0; Step < 1000; ++Step)
    Bytes[Step * 24] = 0;
}
