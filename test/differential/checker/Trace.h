//===- Trace.h - Runs the traced copy of a loop -------------------*- C -*-===//

#ifndef BISHENG_TEST_DIFFERENTIAL_CHECKER_TRACE_H
#define BISHENG_TEST_DIFFERENTIAL_CHECKER_TRACE_H

#include "Call.h"
#include "Input.h"

/// A buffer has half of its bytes on either side of its origin.
enum { BufferSize = 1 << 21 };

/// An unsigned 32-bit index that wraps reaches two places in an array, 2^32
/// elements apart. Array I has buffer I for the near one, and buffer
/// I + MaxArrays for the far one.
enum { NumBuffers = 2 * MaxArrays };

/// Returns the bytes from an array's near buffer to its far one.
static inline uint64_t farDistance(int ElementSize) {
  return (uint64_t)ElementSize << 32;
}

/// Byte offsets from a buffer's origin. End is not included.
typedef struct {
  int Begin, End;
} Span;

static inline bool isEmpty(Span S) { return S.Begin >= S.End; }

typedef struct {
  /// The origins of the buffer's contents before the call and after it.
  char *Before, *After;
  /// For each byte, the type that it was last used as.
  unsigned char *Tags;
  /// Filled holds Touched with a margin, and Touched holds Written.
  Span Filled, Touched, Written;
} Buffer;

typedef struct {
  Buffer Buffers[NumBuffers];
  Outcome Result;
  int Iterations;
  /// Whether the loop used the lowest byte of an address in its context.
  bool UsedAddressByte;
  /// Whether a store changed the effective type of allocated memory.
  bool Retyped;
} Trace;

/// Returns what the loop does with an input, or null if C leaves that undefined
/// or open. The trace serves until the next is made.
const Trace *traceLoop(const Loop *L, const Input *In);

/// Whether the last trace holds wherever the arrays lie. It does not if a wild
/// index led from one array into another. That trace no longer serves.
bool staysInItsArrays(const Loop *L, const Input *In);

/// Says whether the byte at \p Offset belongs to a floating-point number that
/// is a NaN in the image of the buffer whose origin is \p Image.
bool isInNaN(const Buffer *B, const char *Image, int Offset);

#endif // BISHENG_TEST_DIFFERENTIAL_CHECKER_TRACE_H
