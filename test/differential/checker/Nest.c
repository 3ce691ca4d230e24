//===- Nest.c - The inputs of a loop nest ---------------------------------===//

#include "Nest.h"

#include <sys/mman.h>

enum {
  /// The rows that a table of pointers has on either side of row 0.
  TableRows = 512,
  /// No 16-bit index leads from one table into another.
  TableSpacing = 1 << 21
};

void *rowsOf(int Table, void *First, ptrdiff_t Pitch, int Order) {
  static char *Tables;
  const size_t Half = TableRows * sizeof(uintptr_t);
  if (!Tables) {
    Tables = reservePages(NULL, (size_t)(MaxArrays + 1) * TableSpacing);
    for (size_t I = 1; I <= MaxArrays; ++I)
      protectPages(Tables + I * TableSpacing, 2 * Half, PROT_READ | PROT_WRITE);
  }
  uintptr_t *Rows =
      (uintptr_t *)(Tables + (size_t)(Table + 1) * TableSpacing + Half);
  for (int Row = -TableRows; Row < TableRows; ++Row) {
    // In the last three orders, some rows are the same row.
    const int Places[] = {Row,     -Row,     Row ^ 5,
                          Row / 2, Row & 15, Row == 11 ? 6 : Row};
    int Place = Places[(unsigned)Order < 6 ? Order : 0];
    Rows[Row] = (uintptr_t)First + (uintptr_t)Place * (uintptr_t)Pitch;
  }
  return Rows;
}

static int chooseSide(void) {
  int Dice = randomIn(0, 99);
  if (Dice < 8)
    return randomIn(-1, 3);
  if (Dice < 28)
    return randomIn(4, 17);
  if (Dice < 72)
    return randomIn(18, 72);
  return Dice < 96 ? (8 << randomIn(0, 3)) + randomIn(-1, 3)
                   : randomIn(73, 140);
}

static bool isSide(const Scalar *S) {
  return S->Means == Side || S->Means == Window;
}

/// Returns about how many iterations the nest has.
static double workOf(const Input *In, const Loop *L) {
  double Work = L->FixedWork;
  for (int I = 0; I < L->NumScalars; ++I)
    if (isSide(&L->Scalars[I]) && In->Scalars[I].Integer > 1)
      for (int Loops = 0; Loops < L->Scalars[I].Target; ++Loops)
        Work *= (double)In->Scalars[I].Integer;
  return Work;
}

/// Shrinks the sides until the nest is cheap. One is spared for as long as
/// possible, so that each loop in turn is long enough for a tile or a vector.
static void chooseSides(Input *In, const Loop *L) {
  int Sides[MaxScalars], NumSides = 0;
  for (int I = 0; I < L->NumScalars; ++I) {
    const Scalar *S = &L->Scalars[I];
    if (!isSide(S))
      continue;
    int Size = S->Means == Side ? chooseSide() : randomIn(chance(90), 7);
    In->Scalars[I] = whole(Size < 0 && !S->Kind.IsSigned ? 0 : Size);
    Sides[NumSides++] = I;
  }
  int Spared = NumSides ? Sides[randomIn(0, NumSides - 1)] : 0;
  int Most = chance(6) ? 60000 : 1500 << randomIn(0, 2);
  for (int Try = 0; NumSides && Try < 200 && workOf(In, L) > Most; ++Try) {
    int I = Sides[randomIn(0, NumSides - 1)];
    int64_t Size = In->Scalars[I].Integer;
    if (Size > (Try < 50 ? 4 : 1) && (I != Spared || Try >= 50))
      In->Scalars[I] = whole(Size - randomIn(1, (int)(Size + 2) / 3));
  }
  // Sibling loops add to the work, and the trace must not cut them short.
  In->Length = 2 * (int)workOf(In, L);
}

static int choosePitch(int Width, bool IsSigned) {
  int Dice = randomIn(0, 99);
  if (Dice < 6)
    return 0;
  int Pitch = Width;
  if (Dice < 20)
    Pitch = chance(60) ? Width - randomIn(1, 3) : randomIn(1, 9);
  else if (Dice < 65)
    Pitch += randomIn(1, chance(60) ? 3 : 20);
  return IsSigned && chance(12) ? -Pitch : Pitch;
}

/// Replaces the scalars whose useful values depend on the sides.
static void fitToSides(Input *In, const Loop *L) {
  for (int I = 0; I < L->NumScalars; ++I) {
    const Scalar *S = &L->Scalars[I];
    Value *V = &In->Scalars[I];
    if (S->Means == Pitch)
      *V = whole(
          choosePitch((int)In->Scalars[S->Target].Integer, S->Kind.IsSigned));
    else if (S->Means == RowOrder)
      *V = whole(randomIn(0, 11));
    else if (S->Means == Split && chance(92))
      *V = whole(randomIn(-S->Kind.IsSigned, chance(50) ? 5 : 40));
    else if (S->Means == Start && V->Integer > INT32_MAX && chance(60))
      *V = whole(V->Integer - randomIn(0, In->Length / 2));
  }
}

/// Returns the bytes from a host array's start to its guest's. Often the two
/// just touch or just miss, which only an exact run-time check tells apart.
static int chooseOffset(Span Host, Span Guest, int Size) {
  int Lowest = Host.Begin - Guest.End, Highest = Host.End - Guest.Begin;
  int Dice = randomIn(0, 99), Shared = randomIn(0, 3) * Size;
  if (Dice < 22)
    return Lowest + Shared;
  if (Dice < 44)
    return Highest - Shared;
  if (Dice < 58)
    return 0;
  if (Dice < 80)
    return (chance(60) ? randomIn(-4, 4) : randomIn(-80, 80)) * Size;
  return randomIn(Lowest, Highest);
}

static bool overlapTwo(Input *In, const Loop *L, const Trace *Last) {
  for (int I = 0; I < L->NumArrays; ++I)
    if (In->Arrays[I].Buffer != I)
      return false;
  for (int Try = 0; Try < 20; ++Try) {
    int Host = randomIn(0, L->NumArrays - 1);
    int Guest = randomIn(0, L->NumArrays - 1);
    Span Hosts = Last->Buffers[Host].Touched;
    Span Guests = Last->Buffers[Guest].Touched;
    if (Host == Guest || isEmpty(Hosts) || isEmpty(Guests) ||
        !mayOverlap(L, &L->Arrays[Host], &L->Arrays[Guest]))
      continue;
    Type Element = L->Arrays[Guest].Element;
    In->Arrays[Guest].Buffer = Host;
    In->Arrays[Guest].Offset =
        chooseOffset(Hosts, Guests, Element.Size) & -Element.Alignment;
    return true;
  }
  return false;
}

void chooseNestInput(Input *In, const Loop *L, const Trace *Last) {
  if (Last && chance(45) && overlapTwo(In, L, Last))
    return;
  chooseDisjointInput(In, L, /*IsTame=*/!Last || chance(50));
  chooseSides(In, L);
  fitToSides(In, L);
}
