// Vectors of bfloats round ties to even, as single ones do.
//
// RUN: clang %aarch64 -O2 -fno-bisheng %s -o %t && %run_aarch64 %t

#include <string.h>

enum { Count = 4096 };

#define CHECK_OPERATOR(Name, Operator)                                         \
  __attribute__((noinline)) static void Name(__bf16 *Out, const __bf16 *A,     \
                                             const __bf16 *B) {                \
    for (int I = 0; I < Count; I++)                                            \
      Out[I] = A[I] Operator B[I];                                             \
  }                                                                            \
  static int Name##Differs(const __bf16 *A, const __bf16 *B) {                 \
    static __bf16 Found[Count];                                                \
    Name(Found, A, B);                                                         \
    for (int I = 0; I < Count; I++) {                                          \
      volatile float Exact = (float)A[I] Operator(float) B[I];                 \
      if (Found[I] != (__bf16)Exact)                                           \
        return 1;                                                              \
    }                                                                          \
    return 0;                                                                  \
  }

CHECK_OPERATOR(add, +)
CHECK_OPERATOR(subtract, -)
CHECK_OPERATOR(multiply, *)
CHECK_OPERATOR(divide, /)

int main(void) {
  static __bf16 A[Count], B[Count];
  for (int I = 0; I < Count; I++) {
    unsigned short Left = 0x3a00 + I % 251, Right = 0x3b00 + I % 127;
    memcpy(&A[I], &Left, sizeof Left);
    memcpy(&B[I], &Right, sizeof Right);
  }
  return addDiffers(A, B) || subtractDiffers(A, B) || multiplyDiffers(A, B) ||
         divideDiffers(A, B);
}
