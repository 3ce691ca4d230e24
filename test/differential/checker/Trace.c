//===- Trace.c - Runs the traced copy of a loop ---------------------------===//

#include "Trace.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

/// A tag is an integer's size, or one of these. Character types leave none.
enum Tag {
  Untyped = 0,
  RealTag = 16,
  AddressTag = 32,
  AddressStartTag,
  /// A double that starts 4 bytes past a multiple of 8, as 32-bit x86 allows.
  ShiftedDoubleTag
};
/// Bytes of data that surround those touched, to mislead a careless read-ahead
/// and to show a stray store.
enum { Margin = 128 };

static char *Memory;
static Trace Traced;
static const Loop *CurrentLoop;
static const Input *CurrentInput;

/// Whether the near buffers lie in memory in reverse order.
static bool IsMirrored;

/// Maps a buffer's index to its place in memory, and back.
static int slotOf(int Index) {
  return IsMirrored && Index < MaxArrays ? MaxArrays - 1 - Index : Index;
}

static void include(Span *S, int Begin, int End) {
  if (isEmpty(*S))
    *S = (Span){Begin, End};
  if (Begin < S->Begin)
    S->Begin = Begin;
  if (End > S->End)
    S->End = End;
}

static void fill(int Index, int Begin, int End) {
  const Array *A = &CurrentLoop->Arrays[Index % MaxArrays];
  const Data *Values = &CurrentInput->Arrays[Index % MaxArrays].Values;
  Buffer *B = &Traced.Buffers[Index];
  int Size = A->Element.Size;
  for (int Element = Begin / Size; Element < End / Size; ++Element)
    storeValue(B->Before + (ptrdiff_t)Element * Size, A->Element,
               elementAt(A, Values, Element));
  memcpy(B->After + Begin, B->Before + Begin, End - Begin);
  memset(B->Tags + Begin, Untyped, End - Begin);
  include(&B->Filled, Begin, End);
}

/// Notes that some bytes are used, and gives them data if they have none yet.
static void touch(int Index, int Begin, int End) {
  Buffer *B = &Traced.Buffers[Index];
  include(&B->Touched, Begin, End);
  int Low = (Begin - Margin) & -64, High = (End + Margin + 63) & -64;
  if (isEmpty(B->Filled))
    fill(Index, Low, High);
  if (Low < B->Filled.Begin)
    fill(Index, Low, B->Filled.Begin);
  if (High > B->Filled.End)
    fill(Index, B->Filled.End, High);
}

bool isInNaN(const Buffer *B, const char *Image, int Offset) {
  float Narrow = 0;
  double Wide = 0;
  if (B->Tags[Offset] == RealTag + sizeof(Narrow))
    memcpy(&Narrow, Image + (Offset & -(int)sizeof(Narrow)), sizeof(Narrow));
  if (B->Tags[Offset] == RealTag + sizeof(Wide))
    memcpy(&Wide, Image + (Offset & -(int)sizeof(Wide)), sizeof(Wide));
  if (B->Tags[Offset] == ShiftedDoubleTag)
    memcpy(&Wide, Image + ((Offset - 4) & -8) + 4, sizeof(Wide));
  return isnan(Narrow) || isnan(Wide);
}

static bool isSignaling(const char *Bytes, int Size) {
  float Narrow = 0;
  double Wide = 0;
  memcpy(Size == sizeof(Narrow) ? (void *)&Narrow : (void *)&Wide, Bytes, Size);
  return __builtin_issignaling(Narrow) || __builtin_issignaling(Wide);
}

static int tagOf(int Offset, int Size, bool IsReal) {
  if (IsReal && Size == sizeof(double) && (Offset & 4))
    return ShiftedDoubleTag;
  return Size + (IsReal ? RealTag : 0);
}

/// Abandons the call unless some bytes may now be used as the type \p New.
static void retag(Buffer *B, int Begin, int End, int New, bool MayRetype) {
  for (int Offset = Begin; Offset < End; ++Offset) {
    int Old = B->Tags[Offset];
    if (Old == New || Old == Untyped)
      continue;
    // The tested copy runs at other addresses, and may make other NaNs.
    if (Old == AddressTag || isInNaN(B, B->After, Offset))
      abandonCall();
    if (New != Untyped && CurrentLoop->HasStrictAliasing) {
      if (!MayRetype)
        abandonCall();
      Traced.Retyped = true;
    }
    Traced.UsedAddressByte |= Old == AddressStartTag;
  }
  if (New != Untyped)
    memset(B->Tags + Begin, New, End - Begin);
}

/// Whether a buffer holds more than allocated memory, whose type a store sets.
static bool holdsDeclaredObject(int Index) {
  for (int I = 0; I < CurrentLoop->NumArrays; ++I)
    if (CurrentInput->Arrays[I].Buffer == Index &&
        (CurrentLoop->Arrays[I].Global ||
         CurrentLoop->Arrays[I].Holds == Context))
      return true;
  return false;
}

void *traceAccess(void *Pointer, int Size, int Alignment, bool IsReal,
                  enum Use How) {
  uint64_t Distance = (uintptr_t)Pointer - (uintptr_t)Memory;
  uint32_t Position = (uint32_t)Distance;
  if (Position >= (uint32_t)MaxArrays * BufferSize ||
      (Position & (Alignment - 1)) != 0)
    abandonCall();
  int Index = slotOf((int)(Position / BufferSize));
  if (Index >= CurrentLoop->NumArrays)
    abandonCall();
  int Begin = (int)(Position % BufferSize) - BufferSize / 2, End = Begin + Size;
  const Array *A = &CurrentLoop->Arrays[Index];
  Span Allowed =
      A->Global ? (Span){0, A->Size} : (Span){-BufferSize / 3, BufferSize / 3};
  if (Begin < Allowed.Begin || End > Allowed.End ||
      CurrentInput->Arrays[Index].Buffer != Index)
    abandonCall();
  if (Distance != Position) {
    if (A->Global || Distance - Position != farDistance(A->Element.Size))
      abandonCall();
    Index += MaxArrays;
  }

  Buffer *B = &Traced.Buffers[Index];
  touch(Index, Begin, End);
  retag(B, Begin, End, Alignment == 1 ? Untyped : tagOf(Begin, Size, IsReal),
        How == Writing && !holdsDeclaredObject(Index % MaxArrays));
  // Overlapping stores can make a signaling NaN, which C does not define.
  if (IsReal && How != Writing && isSignaling(B->After + Begin, Size))
    abandonCall();
  if (How != Reading)
    include(&B->Written, Begin, End);
  return B->After + Begin;
}

static void *traceBytes(void *Pointer, size_t Size, enum Use How) {
  if (Size > BufferSize)
    abandonCall();
  return traceAccess(Pointer, (int)Size, 1, false, How);
}

void setBytes(void *To, int Byte, size_t Size) {
  if (Size != 0)
    memset(traceBytes(To, Size, Writing), Byte, Size);
}

void moveBytes(void *To, void *From, size_t Size) {
  if (Size != 0)
    memmove(traceBytes(To, Size, Writing), traceBytes(From, Size, Reading),
            Size);
}

void copyBytes(void *To, void *From, size_t Size) {
  if ((uintptr_t)To - (uintptr_t)From < Size ||
      (uintptr_t)From - (uintptr_t)To < Size)
    abandonCall();
  moveBytes(To, From, Size);
}

void traceIteration(void) {
  if (++Traced.Iterations > 4 * CurrentInput->Length + 300)
    abandonCall();
}

static void fillContext(int Index, void *const *Pointers) {
  const ArrayInput *Place = &CurrentInput->Arrays[Index];
  Buffer *B = &Traced.Buffers[Place->Buffer];
  touch(Place->Buffer, Place->Offset,
        Place->Offset + CurrentLoop->Arrays[Index].Size);
  for (int I = 0; I < CurrentLoop->NumScalars; ++I) {
    const Scalar *S = &CurrentLoop->Scalars[I];
    if (S->Offset < 0)
      continue;
    int Offset = Place->Offset + S->Offset;
    Type Kind = S->Kind;
    if (S->Means == Address) {
      memcpy(B->Before + Offset, (const void *)&Pointers[S->Target], Kind.Size);
      memset(B->Tags + Offset, AddressTag, Kind.Size);
      B->Tags[Offset] = AddressStartTag;
    } else {
      storeValue(B->Before + Offset, Kind, CurrentInput->Scalars[I]);
      // As a member, even a character may not be stored to as another type.
      memset(B->Tags + Offset, tagOf(Offset, Kind.Size, Kind.IsReal),
             Kind.Size);
    }
    memcpy(B->After + Offset, B->Before + Offset, Kind.Size);
  }
}

const Trace *traceLoop(const Loop *L, const Input *In) {
  const size_t ImageSize = (size_t)NumBuffers * BufferSize;
  if (!Memory) {
    Memory = reservePages(NULL, 3 * ImageSize);
    protectPages(Memory, 3 * ImageSize, PROT_READ | PROT_WRITE);
  }
  CurrentLoop = L;
  CurrentInput = In;
  Traced.Iterations = 0;
  Traced.UsedAddressByte = Traced.Retyped = false;
  for (int I = 0; I < NumBuffers; ++I) {
    char *Origin = Memory + (size_t)slotOf(I) * BufferSize + BufferSize / 2;
    Traced.Buffers[I] =
        (Buffer){.After = Origin,
                 .Before = Origin + ImageSize,
                 .Tags = (unsigned char *)Origin + 2 * ImageSize};
  }

  void *Pointers[MaxArrays];
  for (int I = 0; I < L->NumArrays; ++I)
    Pointers[I] =
        Traced.Buffers[In->Arrays[I].Buffer].After + In->Arrays[I].Offset;
  for (int I = 0; I < L->NumArrays; ++I)
    if (L->Arrays[I].Holds == Context)
      fillContext(I, Pointers);
  callLoop(&Traced.Result, L, L->Traced, Pointers, In->Scalars);
  return Traced.Result.Signal ? NULL : &Traced;
}

bool staysInItsArrays(const Loop *L, const Input *In) {
  const Trace Before = Traced;
  IsMirrored = true;
  bool Same = traceLoop(L, In) != NULL;
  IsMirrored = false;
  for (int I = 0; I < NumBuffers; ++I)
    Same &= memcmp(&Before.Buffers[I].Touched, &Traced.Buffers[I].Touched,
                   sizeof(Span)) == 0;
  return Same;
}
