// A volatile vector is copied whole, even just after a store into it.
//
// RUN: clang --target=x86_64-linux-gnu -O2 -S %s -o - | FileCheck %s

typedef float Vector __attribute__((vector_size(16)));

// CHECK: movaps (%rdi), %xmm0
// CHECK-NEXT: movaps %xmm0, (%rsi)
void copy(volatile Vector *restrict From, volatile Vector *restrict To,
          int Value) {
  ((int *)From)[1] = Value;
  *To = *From;
}
