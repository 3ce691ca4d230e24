//===- Check.c - Compares the tested copy of each loop with its trace -----===//
//
// The tested copy runs with every page unmapped that the trace did not touch,
// and every page read-only that it did not write. Arrays are placed so that one
// of those limits falls exactly on a page boundary. Prints a line a loop:
//
//   NUMBER passed INPUTS LONG-INPUTS
//   NUMBER failed EXPLANATION
//
//===----------------------------------------------------------------------===//

#include "Nest.h"
#include "Trace.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum {
  InputsWanted = 80,
  MaxAttempts = 180,
  /// A nest gets no more inputs once they have cost this many iterations.
  NestIterations = 80000,
  /// What setting up an input costs, in iterations.
  InputCost = 800,
  /// A run of this many iterations is likely to enter vector code.
  LongRun = 16,
  SecondsForALoop = 20
};

/// Where the tested copy finds a buffer.
typedef struct {
  char *Origin;
  /// The pages that can be read, and the part of them that is compared.
  Span Mapped, Compared;
} Placement;

typedef struct {
  const Loop *L;
  const Input *In;
  const Trace *Expected;
  Placement Places[NumBuffers];
} Run;

static char *Memory;
static int PageSize;

static Span intersection(Span A, Span B) {
  return (Span){A.Begin > B.Begin ? A.Begin : B.Begin,
                A.End < B.End ? A.End : B.End};
}

static size_t lengthOf(Span S) { return isEmpty(S) ? 0 : S.End - S.Begin; }

/// Widens a span to whole pages, given that one begins at \p Boundary.
static Span pagesOf(Span S, int Boundary) {
  if (isEmpty(S))
    return S;
  return (Span){Boundary + ((S.Begin - Boundary) & -PageSize),
                Boundary + ((S.End - Boundary + PageSize - 1) & -PageSize)};
}

static void protect(const Placement *P, Span Pages, int Protection) {
  if (!isEmpty(Pages))
    protectPages(P->Origin + Pages.Begin, lengthOf(Pages), Protection);
}

/// Returns the offset in a buffer at which a page is to begin.
static int chooseBoundary(const Run *R, int Index) {
  // An address keeps its lowest byte when it moves by a multiple of 256.
  int Alignment = R->Expected->UsedAddressByte ? 256 : 1;
  for (int I = 0; I < R->L->NumArrays; ++I)
    if (R->In->Arrays[I].Buffer == Index &&
        R->L->Arrays[I].Element.Alignment > Alignment)
      Alignment = R->L->Arrays[I].Element.Alignment;

  const Buffer *B = &R->Expected->Buffers[Index];
  Span Limits = isEmpty(B->Written) || randomIn(0, 1) ? B->Touched : B->Written;
  int Dice = randomIn(0, 9);
  if (Dice < 5)
    return (Limits.End + Alignment - 1) & -Alignment;
  if (Dice < 7)
    return Limits.Begin & -Alignment;
  return randomIn(Limits.Begin - 64, Limits.End + 64) & -Alignment;
}

/// Moves the addresses in a context from the traced buffers to the placed ones.
static void relocate(const Run *R, int Index, int Offset) {
  const Buffer *B = &R->Expected->Buffers[Index];
  for (int I = 0; I < R->L->NumScalars; ++I) {
    const Scalar *S = &R->L->Scalars[I];
    if (S->Means != Address)
      continue;
    int Target = R->In->Arrays[S->Target].Buffer;
    uintptr_t Shift = (uintptr_t)R->Places[Target].Origin -
                      (uintptr_t)R->Expected->Buffers[Target].After;
    *(uintptr_t *)(B->Before + Offset + S->Offset) += Shift;
    *(uintptr_t *)(B->After + Offset + S->Offset) += Shift;
  }
}

static void place(Run *R) {
  Span Writable[NumBuffers] = {{0, 0}};
  for (int I = 0; I < R->L->NumArrays; ++I) {
    const Array *A = &R->L->Arrays[I];
    const Buffer *B = &R->Expected->Buffers[I];
    Placement *P = &R->Places[I];
    if (A->Global) {
      *P = (Placement){
          A->Global, {0, 0}, intersection(B->Filled, (Span){0, A->Size})};
      continue;
    }
    int Boundary = chooseBoundary(R, I);
    P->Origin = Memory + (size_t)I * BufferSize + BufferSize / 2 -
                (Boundary & (PageSize - 1));
    P[MaxArrays].Origin = P->Origin + (size_t)farDistance(A->Element.Size);
    for (int Side = 0; Side < NumBuffers; Side += MaxArrays) {
      P[Side].Mapped = pagesOf(B[Side].Touched, Boundary);
      P[Side].Compared = intersection(B[Side].Filled, P[Side].Mapped);
      Writable[I + Side] = pagesOf(B[Side].Written, Boundary);
    }
  }

  for (int I = 0; I < R->L->NumArrays; ++I)
    if (R->L->Arrays[I].Holds == Context)
      relocate(R, R->In->Arrays[I].Buffer, R->In->Arrays[I].Offset);

  for (int I = 0; I < NumBuffers; ++I) {
    const Placement *P = &R->Places[I];
    if (isEmpty(P->Compared))
      continue;
    protect(P, P->Mapped, PROT_READ | PROT_WRITE);
    memcpy(P->Origin + P->Compared.Begin,
           R->Expected->Buffers[I].Before + P->Compared.Begin,
           lengthOf(P->Compared));
    if (lengthOf(Writable[I]) != lengthOf(P->Mapped)) {
      protect(P, P->Mapped, PROT_READ);
      protect(P, Writable[I], PROT_READ | PROT_WRITE);
    }
  }
}

static void printFailure(const Run *R) {
  printf("%d failed given", R->L->Number);
  for (int I = 0; I < R->L->NumScalars; ++I) {
    const Scalar *S = &R->L->Scalars[I];
    if (S->Kind.IsReal)
      printf(" %s=%g", S->Name, R->In->Scalars[I].Real);
    else if (S->Means != Address)
      printf(" %s=%" PRId64, S->Name, R->In->Scalars[I].Integer);
  }
  for (int I = 0; I < R->L->NumArrays; ++I) {
    const ArrayInput *A = &R->In->Arrays[I];
    if (A->Buffer != I)
      printf(" %s=(char*)%s%+d", R->L->Arrays[I].Name,
             R->L->Arrays[A->Buffer].Name, A->Offset);
  }
  printf(", which %stake %d iterations: ",
         R->Expected->Retyped ? "retype memory and " : "",
         R->Expected->Iterations);
}

static void explainSignal(const Run *R, const Outcome *Got) {
  uintptr_t Index =
      ((uintptr_t)Got->FaultAddress - (uintptr_t)Memory) / BufferSize;
  if (Got->Signal == SIGVTALRM) {
    puts("it does not end");
  } else if (Got->Signal != SIGSEGV || Index >= (uintptr_t)R->L->NumArrays) {
    puts(strsignal(Got->Signal));
  } else {
    const Buffer *B = &R->Expected->Buffers[Index];
    printf("a fault at byte %td of %s, where the source touches [%d, %d) and "
           "writes [%d, %d)\n",
           (char *)Got->FaultAddress - R->Places[Index].Origin,
           R->L->Arrays[Index].Name, B->Touched.Begin, B->Touched.End,
           B->Written.Begin, B->Written.End);
  }
}

static bool memoryAgrees(const Run *R, int Index) {
  const Buffer *B = &R->Expected->Buffers[Index];
  const Placement *P = &R->Places[Index];
  if (isEmpty(P->Compared) ||
      memcmp(P->Origin + P->Compared.Begin, B->After + P->Compared.Begin,
             lengthOf(P->Compared)) == 0)
    return true;
  for (int Offset = P->Compared.Begin; Offset < P->Compared.End; ++Offset) {
    if (P->Origin[Offset] == B->After[Offset] ||
        (isInNaN(B, B->After, Offset) && isInNaN(B, P->Origin, Offset)))
      continue;
    const Array *A = &R->L->Arrays[Index % MaxArrays];
    int Size = A->Element.Size;
    printFailure(R);
    printf("byte %d of %s[%s%d] is 0x%02hhx, not 0x%02hhx\n",
           Offset & (Size - 1), A->Name, Index < MaxArrays ? "" : "2^32 + ",
           (Offset & -Size) / Size, P->Origin[Offset], B->After[Offset]);
    return false;
  }
  return true;
}

static bool isSameReal(double A, double B) {
  return isnan(A) ? isnan(B) : A == B && !signbit(A) == !signbit(B);
}

static bool agrees(const Run *R, const Outcome *Got) {
  const Outcome *Want = &R->Expected->Result;
  if (Got->Signal) {
    printFailure(R);
    explainSignal(R, Got);
    return false;
  }
  if (Got->Observed != Want->Observed) {
    printFailure(R);
    puts("the calls that it makes differ");
    return false;
  }
  if (Got->Errno != Want->Errno) {
    printFailure(R);
    printf("errno is %d, not %d\n", Got->Errno, Want->Errno);
    return false;
  }
  for (int I = 0; I < MaxLiveValues; ++I) {
    if (Got->Integers[I] != Want->Integers[I]) {
      printFailure(R);
      printf("LiveIntegers[%d] is %" PRId64 ", not %" PRId64 "\n", I,
             Got->Integers[I], Want->Integers[I]);
      return false;
    }
    if (!isSameReal(Got->Reals[I], Want->Reals[I])) {
      printFailure(R);
      printf("LiveReals[%d] is %.17g, not %.17g\n", I, Got->Reals[I],
             Want->Reals[I]);
      return false;
    }
  }
  for (int I = 0; I < NumBuffers; ++I)
    if (!memoryAgrees(R, I))
      return false;
  return true;
}

static bool runTested(const Loop *L, const Input *In, const Trace *Expected) {
  Run R = {.L = L, .In = In, .Expected = Expected};
  place(&R);
  void *Pointers[MaxArrays];
  for (int I = 0; I < L->NumArrays; ++I)
    Pointers[I] = R.Places[In->Arrays[I].Buffer].Origin + In->Arrays[I].Offset;
  Outcome Got;
  callLoop(&Got, L, L->Tested, Pointers, In->Scalars);
  bool Agrees = agrees(&R, &Got);
  for (int I = 0; I < NumBuffers; ++I)
    protect(&R.Places[I], R.Places[I].Mapped, PROT_NONE);
  return Agrees;
}

static bool check(const Loop *L) {
  const struct itimerval Limit = {.it_value = {.tv_sec = SecondsForALoop}};
  setitimer(ITIMER_VIRTUAL, &Limit, NULL);
  seedRandom(L->Number);
  int Valid = 0, Long = 0;
  int Spent = 0;
  Input In;
  const Trace *Expected = NULL;
  for (int Attempt = 0;
       Attempt < MaxAttempts && Valid < InputsWanted && Spent < NestIterations;
       ++Attempt) {
    if (L->FixedWork)
      chooseNestInput(&In, L, Expected);
    else
      chooseInput(&In, L, /*IsTame=*/Attempt > 0 && !Expected);
    Expected = traceLoop(L, &In);
    if (L->FixedWork)
      Spent += Expected ? InputCost + Expected->Iterations : In.Length / 16;
    if (!Expected)
      continue;
    if (!runTested(L, &In, Expected)) {
      if (staysInItsArrays(L, &In))
        return false;
      puts("That input leaves its arrays, and does not count.");
      Expected = NULL;
      continue;
    }
    ++Valid;
    Long += Expected->Iterations >= LongRun;
  }
  printf("%d passed %d %d\n", L->Number, Valid, Long);
  return true;
}

static void reserveBuffers(void) {
  const size_t Size = (size_t)MaxArrays * BufferSize;
#if UINTPTR_MAX > UINT32_MAX
  // Nothing else is mapped this far from both the program and its stack.
  Memory = reservePages((char *)((uintptr_t)1 << 37), Size);
  for (int ElementSize = 1; ElementSize <= 8; ElementSize *= 2)
    reservePages(Memory + farDistance(ElementSize), Size);
#else
  Memory = reservePages(NULL, Size);
#endif
}

int main(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  PageSize = (int)sysconf(_SC_PAGESIZE);
  reserveBuffers();
  catchSignals();
  bool AllPassed = true;
  for (const Loop *const *L = Loops; *L; ++L)
    AllPassed &= check(*L);
  return AllPassed ? 0 : 1;
}
