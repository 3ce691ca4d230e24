//===- idioms.h - How the driver calls a constant-time function ---*- C -*-===//

#ifndef BISHENG_TEST_CONSTANT_TIME_IDIOMS_H
#define BISHENG_TEST_CONSTANT_TIME_IDIOMS_H

#include <stddef.h>
#include <stdint.h>

/// The bytes in each array. A length is at most MaxLength.
enum { ArrayBytes = 1 << 17, MaxLength = 128 };

/// The contents of the three arrays and \p Key are secret; \p N is not.
typedef struct {
  const char *Name;
  void (*Run)(void *Out, const void *A, const void *B, size_t N, uint64_t Key);
} Idiom;

/// Ends with a null name.
extern const Idiom Idioms[];

#endif // BISHENG_TEST_CONSTANT_TIME_IDIOMS_H
