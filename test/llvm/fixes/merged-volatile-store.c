// Volatile and atomic stores stay, even into what was just stored.
//
// RUN: clang -O2 -S -emit-llvm %s -o - | FileCheck %s

// CHECK: store volatile i8 1
void device(int *P) {
  *P = 0;
  *(volatile char *)P = 1;
}

// CHECK: store atomic i8 1
void shared(int *P) {
  *P = 0;
  __atomic_store_n((char *)P, 1, __ATOMIC_RELAXED);
}
