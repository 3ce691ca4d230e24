// Only a search of aligned words may become wcslen.
//
// RUN: clang -O2 -fno-bisheng -S -emit-llvm %s -o - | FileCheck %s

struct [[gnu::packed]] Packed {
  int Value;
};

// CHECK-LABEL: @misaligned(
// CHECK-NOT: wcslen
long misaligned(const struct Packed *P) {
  long I = 0;
  while (P[I].Value)
    I++;
  return I;
}

// CHECK-LABEL: @aligned(
// CHECK: call {{.*}}@wcslen
long aligned(const int *P) {
  long I = 0;
  while (P[I])
    I++;
  return I;
}
