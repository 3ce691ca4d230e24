//===- Fence.h - Arrays that end where memory does ----------------*- C -*-===//

#ifndef BISHENG_TEST_PASSES_FENCE_H
#define BISHENG_TEST_PASSES_FENCE_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define KERNEL __attribute__((noinline))

enum { PageBytes = 4096, FencedBytes = 4 * PageBytes };

/// FencedBytes of zeros, between two pages that fault.
static inline char *fenced(void) {
  char *All = (char *)mmap(0, FencedBytes + 2 * PageBytes, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (All == MAP_FAILED ||
      mprotect(All + PageBytes, FencedBytes, PROT_READ | PROT_WRITE))
    abort();
  return All + PageBytes;
}

static inline void *beforeFence(size_t Bytes) {
  return fenced() + FencedBytes - Bytes;
}

/// Folds \p Bytes from \p Data into \p Hash.
static inline uint64_t digest(uint64_t Hash, const void *Data, size_t Bytes) {
#pragma clang loop vectorize(disable)
  for (size_t K = 0; K < Bytes; ++K)
    Hash = ((Hash ^ ((const uint8_t *)Data)[K]) * 1099511628211U) + 1;
  return Hash;
}

#endif // BISHENG_TEST_PASSES_FENCE_H
