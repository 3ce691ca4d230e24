//===- tsan.c - Calls that clang 15's TSan runtime lacks ------------------===//
//
// Instrumented code now reaches the three memory functions under these names.
// The SDK's runtime intercepts the plain ones, to the same effect.
//
//===----------------------------------------------------------------------===//

#include <stddef.h>

void *__tsan_memcpy(void *To, const void *From, size_t Size) {
  return __builtin_memcpy(To, From, Size);
}

void *__tsan_memmove(void *To, const void *From, size_t Size) {
  return __builtin_memmove(To, From, Size);
}

void *__tsan_memset(void *To, int Byte, size_t Size) {
  return __builtin_memset(To, Byte, Size);
}
