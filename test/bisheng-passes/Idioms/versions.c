// A vector loop is narrowed for gains and limits of 16 bits, where that pays. A
// value that may be a secret is tested only if the user allows that.
//
// DEFINE: %{compile} = clang --target=aarch64-linux-gnu -O2 -g -ffreestanding -S -o %t.s %s \
// DEFINE:   -mllvm -bisheng-verify -Rpass=bisheng-idioms -fno-caret-diagnostics 2>&1
// RUN: %{compile} | FileCheck %s --check-prefix=PROVED --implicit-check-not=narrowed
// RUN: %{compile} -fbisheng-value-guards | FileCheck %s --check-prefixes=CHECK,PROVED --implicit-check-not=narrowed
// RUN: FileCheck %s --check-prefix=CODE < %t.s
// RUN: %{compile} -fno-bisheng-idioms | count 0

#include <stdint.h>

// CODE-LABEL: toDepth:
// CODE: sqrshrun2
// CODE: umin {{.*}}.8h
void toDepth(uint16_t *restrict Out, const int32_t *In, int Depth, int N) {
  // CHECK: :[[@LINE+1]]:{{.*}} narrowed loop for gains and limits of 16 bits (tests: 1)
  for (int I = 0; I < N; I++) {
    int V = (In[I] + 32) >> 6, Most = (1 << Depth) - 1;
    Out[I] = V < 0 ? 0 : V > Most ? Most : V;
  }
}

// CODE-LABEL: amplify:
// CODE: smull2
void amplify(int16_t *restrict Out, const int16_t *In, int Gain, int N) {
  // CHECK: :[[@LINE+1]]:{{.*}} narrowed loop
  for (int I = 0; I < N; I++) {
    int V = (In[I] * Gain + 128) >> 8;
    Out[I] = V < INT16_MIN ? INT16_MIN : V > INT16_MAX ? INT16_MAX : V;
  }
}

void amplifyChecked(int16_t *restrict Out, const int16_t *In, int Gain, int N) {
  if (Gain < -1000 || Gain > 1000)
    return;
  // PROVED: :[[@LINE+1]]:{{.*}} narrowed loop {{.*}} (tests: 0)
  for (int I = 0; I < N; I++) {
    int V = (In[I] * Gain + 128) >> 8;
    Out[I] = V < INT16_MIN ? INT16_MIN : V > INT16_MAX ? INT16_MAX : V;
  }
}

void hash(uint32_t *restrict Out, const uint16_t *In, uint32_t Factor, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = In[I] * Factor >> 8;
}

void wideResult(int32_t *restrict Out, const int32_t *In, int Most, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = In[I] > Most ? Most : In[I];
}
