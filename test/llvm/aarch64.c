// RUN: clang %aarch64 -O2 -mllvm -bisheng-verify %s -o %t
// RUN: %run_aarch64 %t | FileCheck %s
// CHECK: sum 4950

#include <stdio.h>

int main(int Argc, char **Argv) {
  int Sum = 0;
  for (int I = 0; I < 100 * Argc; ++I)
    Sum += I;
  printf("sum %d\n", Sum);
}
