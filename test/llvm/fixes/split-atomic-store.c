// An atomic store is one instruction, however its value was put together.
//
// RUN: clang --target=x86_64-linux-gnu -O2 -S %s -o - | FileCheck %s

// CHECK-NOT: (%rdi)
// CHECK: movq %r{{.*}}, (%rdi)
// CHECK-NEXT: retq
void publish(unsigned long *P, float Low, unsigned High) {
  unsigned Bits;
  __builtin_memcpy(&Bits, &Low, sizeof Bits);
  __atomic_store_n(P, (unsigned long)High << 32 | Bits, __ATOMIC_RELAXED);
}
