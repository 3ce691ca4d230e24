//===- Loop.h - What generated code tells the checker -------------*- C -*-===//
//
// Each random loop is compiled twice. The traced copy, which stock clang builds
// at -O0, reports every access to memory and traps on undefined arithmetic. It
// says whether some input is valid, what the result is, and exactly which bytes
// may be read and written. The tested copy is plain C.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_TEST_DIFFERENTIAL_CHECKER_LOOP_H
#define BISHENG_TEST_DIFFERENTIAL_CHECKER_LOOP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MaxArrays = 12, MaxScalars = 48, MaxLiveValues = 64 };

typedef struct {
  int Size, Alignment;
  bool IsSigned, IsReal;
} Type;
#define TYPE(T) {sizeof(T), _Alignof(T), (T)(-1) < 0, (T)0.5 != 0}

typedef enum {
  Plain,
  /// Values from 1 to 50, and here and there a needle, which ends a search.
  Haystack,
  /// The same values as a haystack, with no needles.
  Twin,
  /// The struct that holds those scalars that are in memory.
  Context
} Content;

typedef struct {
  const char *Name;
  Type Element;
  Content Holds;
  bool IsRestrict, IsWritten;
  int Needles[3];
  /// Set where the tested copy uses a global array in place of a parameter.
  void *Global;
  /// The bytes in a global array or a context.
  int Size;
} Array;

typedef enum {
  /// Any value of the type.
  Datum,
  /// The loop's bound.
  Count,
  /// The counter's first value.
  Start,
  /// An index near or within the loop's range.
  Split,
  Stride,
  Distance,
  /// A size of at least 1, near or within the loop's range.
  Capacity,
  Rows,
  /// What a search looks for; mostly 77.
  Key,
  /// A bound in a nest, over which as many as Target nested loops run.
  Side,
  /// The same, for a filter's window or a few time steps.
  Window,
  /// The elements from one row to the next, where scalar Target is the width.
  Pitch,
  /// An Order for rowsOf.
  RowOrder,
  /// The address of array number Target. Only a context holds one.
  Address
} Role;

typedef struct {
  const char *Name;
  Type Kind;
  Role Means;
  /// Its place in the context, or -1 for a parameter.
  int Offset;
  int Target;
} Scalar;

typedef struct {
  int64_t Integer;
  double Real;
} Value;

typedef void (*Function)(void);

typedef struct {
  int Number;
  Function Tested, Traced;
  void (*Call)(Function, void *const *Pointers, const Value *Scalars);
  const Array *Arrays;
  const Scalar *Scalars;
  int NumArrays, NumScalars;
  /// The bound, where it is a constant in the source; otherwise 0.
  int FixedCount;
  /// In a nest, its iterations when every side is 1; otherwise 0.
  int FixedWork;
  bool HasExit, HasBound, HasStrictAliasing;
} Loop;

/// Defined by the generated code, and ended by a null pointer.
extern const Loop *const Loops[];

/// Where loops leave the values that outlive them.
extern int64_t LiveIntegers[MaxLiveValues];
extern double LiveReals[MaxLiveValues];
/// Records its argument, so that the order of calls shows.
void observe(int64_t Seen);
/// Leaves the loop's function by longjmp.
_Noreturn void leave(void);

/// Returns pointers to rows that are \p Pitch bytes apart: in turn, shuffled or
/// repeated. They serve until the next call for the same \p Table.
void *rowsOf(int Table, void *First, ptrdiff_t Pitch, int Order);

/// The traced copy's memset, memcpy and memmove.
void setBytes(void *To, int Byte, size_t Size);
void copyBytes(void *To, void *From, size_t Size);
void moveBytes(void *To, void *From, size_t Size);

/// An update reads and then writes, as += does.
enum Use { Reading, Writing, Updating };

void traceIteration(void);
void *traceAccess(void *Pointer, int Size, int Alignment, bool IsReal,
                  enum Use How);

#define ACCESS(X, How)                                                         \
  (*(__typeof__(X) *)traceAccess(&(X), sizeof(X), _Alignof(__typeof__(X)),     \
                                 (__typeof__(X))0.5 != 0, How))
#define LOAD(X) ACCESS(X, Reading)
#define STORE(X) ACCESS(X, Writing)
#define UPDATE(X) ACCESS(X, Updating)

#endif // BISHENG_TEST_DIFFERENTIAL_CHECKER_LOOP_H
