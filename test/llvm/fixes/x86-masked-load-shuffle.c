// The lanes that a masked load zeroes are zero when a shuffle reads them.
//
// RUN: clang --target=x86_64-linux-gnu -O2 -mavx512f -S %s -o - | FileCheck %s

#include <immintrin.h>

// CHECK: vmovdqu32 (%rdi), %zmm0 {%k1} {z}
// CHECK: vpshufd $177, %zmm0,
__m512i swapPairs(const int *P, __mmask16 Mask) {
  return _mm512_maskz_shuffle_epi32(Mask, _mm512_maskz_loadu_epi32(Mask, P),
                                    _MM_PERM_CDAB);
}
