// The arithmetic of each main loop, in full, for Linux and for OHOS.
//
// DEFINE: %{check} = -O2 -S -o - %s -mllvm -bisheng-verify -ffreestanding \
// DEFINE:   | %python %S/Inputs/main_loops.py | FileCheck %s --match-full-lines
// RUN: clang --target=aarch64-linux-gnu %{check} --check-prefixes=CHECK,BASE
// RUN: clang --target=aarch64-linux-ohos -fstack-protector-strong %{check} --check-prefixes=CHECK,BASE
// RUN: clang --target=aarch64-linux-gnu -march=armv8.2-a+dotprod %{check} --check-prefixes=CHECK,DOT

#include <stdint.h>

#define EACH(Name, Result, Element, Value)                                     \
  void Name(Result *restrict Out, const Element *As, const Element *Bs, int K, \
            int N) {                                                           \
    for (int I = 0; I < N; I++) {                                              \
      Element A = As[I], B = Bs[I];                                            \
      Out[I] = Value;                                                          \
    }                                                                          \
  }
#define TOTAL(Name, Result, Element, Value)                                    \
  Result Name(const Element *As, const Element *Bs, int N) {                   \
    Result Sum = 0;                                                            \
    for (int I = 0; I < N; I++) {                                              \
      Element A = As[I], B = Bs[I];                                            \
      Sum += Value;                                                            \
    }                                                                          \
    return Sum;                                                                \
  }

static int64_t clamp(int64_t V, int64_t Lo, int64_t Hi) {
  return V < Lo ? Lo : V > Hi ? Hi : V;
}
static int byMask(int V) { return V & ~255 ? ~V >> 31 : V; }
static int withoutBranches(int V) { return (V & ~(V >> 31)) | (255 - V) >> 31; }

// CHECK: clamped: 32 lanes, 2 sqrshrun, 2 sqrshrun2
EACH(clamped, uint8_t, int16_t, clamp(((int64_t)A + 32) >> 6, 0, 255))
// CHECK: masked: 16 lanes, 1 sqrshrun, 1 sqrshrun2
EACH(masked, uint8_t, int16_t, byMask(((A >> 5) + 1) >> 1))
// CHECK: branchless: 16 lanes, 1 sqrshrun, 1 sqrshrun2
EACH(branchless, uint8_t, int16_t, withoutBranches((A + 32) >> 6))
// CHECK: shifted: 16 lanes, 2 sqshrn, 2 sqshrn2
EACH(shifted, int16_t, int32_t, clamp(A >> 5, INT16_MIN, INT16_MAX))
// CHECK: floorAverage: 8 lanes, 2 uhadd
EACH(floorAverage, uint32_t, uint32_t, (A >> 1) + (B >> 1) + (A & B & 1))
// CHECK: average: 8 lanes, 2 urhadd
EACH(average, uint32_t, uint32_t, (A >> 1) + (B >> 1) + ((A | B) & 1))
// CHECK: halfDifference: 32 lanes, 2 uhsub
EACH(halfDifference, uint8_t, uint8_t, (A - B) >> 1)
// CHECK: rounded: 8 lanes, 2 urshr
EACH(rounded, uint32_t, uint32_t, (A >> 5) + (A >> 4 & 1))
// CHECK: roundedBy: 8 lanes, 2 urshl
EACH(roundedBy, uint32_t, uint32_t, (A >> K) + (K ? A >> (K - 1) & 1 : 0))
// CHECK: q15: 16 lanes, 2 sqdmulh
EACH(q15, int16_t, int16_t, clamp(A *B >> 15, INT16_MIN, INT16_MAX))
// CHECK: roundedQ15: 16 lanes, 2 sqrdmulh
EACH(roundedQ15, int16_t, int16_t,
     clamp((A * B + 16384) >> 15, INT16_MIN, INT16_MAX))
// CHECK: roundedQ31: 8 lanes, 2 sqrdmulh
EACH(roundedQ31, int32_t, int32_t,
     clamp(((int64_t)A * B + (1 << 30)) >> 31, INT32_MIN, INT32_MAX))
// CHECK: by255: 16 lanes, 1 raddhn, 1 raddhn2, 1 umull, 1 umull2, 2 usra
EACH(by255, uint8_t, uint8_t, (A * B) / 255)
// CHECK: magnitude: 16 lanes, 2 sqabs
EACH(magnitude, int16_t, int16_t, clamp(A < 0 ? -A : A, 0, INT16_MAX))
// CHECK: eightfold: 16 lanes, 2 sqshl
EACH(eightfold, int16_t, int16_t, clamp(A * 8, INT16_MIN, INT16_MAX))
// CHECK: bySigns: {{8 lanes, 2|4 lanes, 1}} sqadd
EACH(bySigns, int32_t, int32_t,
     (int32_t)(~(A ^ B) & (A ^ ((uint32_t)A + B))) < 0 ? A >> 31 ^ INT32_MAX
                                                       : (uint32_t)A + B)

// BASE: dot: 32 lanes, 4 uadalp, 2 umull, 2 umull2
// DOT: dot: 32 lanes, 2 udot
TOTAL(dot, uint32_t, uint8_t, A *B)
// BASE: distance: 32 lanes, 2 uabd, 2 uadalp, 2 uaddlp
// DOT: distance: 32 lanes, 2 uabd, 2 udot
TOTAL(distance, int, uint8_t, A > B ? A - B : B - A)
// BASE: count: 32 lanes, 2 cmeq, 2 sub
TOTAL(count, uint64_t, uint8_t, A == 10)
// CHECK: sum: 8 lanes, 2 sadalp
TOTAL(sum, int64_t, int32_t, A)

// CHECK: peak: 16 lanes, 2 abs, 2 umax
int peak(const int16_t *In, int N) {
  int Best = 0;
  for (int I = 0; I < N; I++)
    Best = __builtin_abs(In[I]) > Best ? __builtin_abs(In[I]) : Best;
  return Best;
}
// CHECK: darkest: 32 lanes, 2 umin
int darkest(const uint8_t *In, int N, int Best) {
  for (int I = 0; I < N; I++)
    Best = In[I] < Best ? In[I] : Best;
  return Best;
}

// CHECK: limited: 16 lanes, 2 umin, 2 usqadd
void limited(uint16_t *restrict Out, const int16_t *In, uint16_t Most, int N) {
  for (int I = 0; I < N; I++) {
    int V = Out[I] + In[I];
    Out[I] = V < 0 ? 0 : V > Most ? Most : V;
  }
}

// CHECK: pairs: 32 lanes, 4 uaddlp
void pairs(uint16_t *restrict Out, const uint8_t *In, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = In[2 * I] + In[2 * I + 1];
}

// Straight-line code.
// CHECK: block8: 0 lanes, 1 sqrdmulh
void block8(int16_t *restrict Out, const int16_t *A, const int16_t *B) {
  for (int I = 0; I < 8; I++)
    Out[I] = clamp((A[I] * B[I] + 16384) >> 15, INT16_MIN, INT16_MAX);
}
// CHECK: block4: 0 lanes, 1 sqrdmulh
void block4(int32_t *restrict Out, const int32_t *A, const int32_t *B) {
  for (int I = 0; I < 4; I++) {
    int64_t P = (int64_t)A[I] * B[I];
    Out[I] = clamp((P + (P < 0 ? 1 - (1 << 30) : 1 << 30)) / (1LL << 31),
                   INT32_MIN, INT32_MAX);
  }
}

// The result of our own vectorizer gains too.
// RUN: clang --target=aarch64-linux-gnu -O2 -ffreestanding -Rpass=bisheng -S -o %t.s %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OURS
// OURS: :[[@LINE+4]]:{{.*}} vectorized loop {{.*}}bisheng-scan
// OURS: :[[@LINE+5]]:{{.*}} selected {{.*}}SatRoundNarrow16
void integrate(int16_t *restrict Out, const int16_t *In, int N) {
  int Sum = 0;
  for (int I = 0; I < N; I++) {
    Sum += In[I];
    Out[I] = clamp(((int64_t)Sum + 32) >> 6, INT16_MIN, INT16_MAX);
  }
}
