// vscalef takes its exponents as floating-point numbers.
//
// RUN: clang --target=x86_64-linux-gnu -O2 -mavx512f -S %s -o - | FileCheck %s

typedef float Floats __attribute__((vector_size(16)));
typedef int Ints __attribute__((vector_size(16)));

// CHECK: vcvtdq2ps
// CHECK: vscalefps
Floats scale(Floats X, Ints Exponents) {
  return __builtin_elementwise_ldexp(X, Exponents);
}
