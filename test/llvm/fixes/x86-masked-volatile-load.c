// A volatile load happens whether or not its value is chosen.
//
// RUN: clang --target=x86_64-linux-gnu -O2 -mavx512f -S %s -o - | FileCheck %s

// CHECK: vmovss (%rdi), %xmm{{[0-9]+( *#.*)?$}}
float choose(volatile float *P, float Other, int Flags) {
  float Value = *P;
  return Flags & 1 ? Value : Other;
}
