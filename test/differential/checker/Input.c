//===- Input.c - One random input for a loop ------------------------------===//

#include "Input.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define LENGTH(Table) (sizeof(Table) / sizeof((Table)[0]))

enum Pattern {
  Ties,
  Small,
  Medium,
  Positive,
  Rising,
  Falling,
  ZerosOnTop,
  ZerosAtBottom,
  NumTamePatterns,
  AnyBits = NumTamePatterns,
  Extremes,
  RareExtremes,
  NumPatterns,
  Hay
};

static uint64_t RandomState;

/// The output function of SplitMix64.
static uint64_t mix(uint64_t Bits) {
  Bits = (Bits ^ (Bits >> 30)) * 0xBF58476D1CE4E5B9;
  Bits = (Bits ^ (Bits >> 27)) * 0x94D049BB133111EB;
  return Bits ^ (Bits >> 31);
}

static uint64_t randomBits(void) {
  return mix(RandomState += 0x9E3779B97F4A7C15);
}

void seedRandom(uint64_t Seed) { RandomState = mix(Seed); }

int randomIn(int Low, int High) {
  return Low + (int)((uint32_t)randomBits() % (uint32_t)(High - Low + 1));
}

static int64_t largest(Type Kind) {
  return (int64_t)(UINT64_MAX >> (64 - 8 * Kind.Size + Kind.IsSigned));
}

static Value extreme(Type Kind, uint32_t Choice) {
  const uint64_t Top = (uint64_t)1 << (8 * Kind.Size - 1);
  const uint64_t Integers[] = {0, 1, -1, -2, Top, Top + 1, Top - 1, Top - 2};
  const bool IsFloat = Kind.Size == sizeof(float);
  const double Reals[] = {NAN,
                          INFINITY,
                          0,
                          1,
                          IsFloat ? FLT_MAX : DBL_MAX,
                          IsFloat ? FLT_TRUE_MIN : DBL_TRUE_MIN};
  double Real = Reals[Choice / 2 % LENGTH(Reals)];
  return (Value){(int64_t)Integers[Choice % LENGTH(Integers)],
                 Choice % 2 ? Real : -Real};
}

static Value patterned(Type Kind, int Pattern, uint64_t Bits, int Index) {
  uint32_t Dice = Bits >> 32;
  int Bias = Kind.IsSigned ? 1 : 0;
  switch (Pattern) {
  case Ties:
    return whole(Dice % 3);
  case Small:
    return whole((int)(Dice % 13) - 5 * Bias);
  case Positive:
  case Hay:
    return whole(1 + Dice % 50);
  case Rising:
    return whole(Index / 2 + (int)(Dice % 4));
  case Falling:
    return whole(120 - Index / 2 - (int)(Dice % 4));
  case ZerosOnTop:
  case ZerosAtBottom:
    if (Dice % 4 == 0)
      return (Value){0, Bits & 1 ? 0.0 : -0.0};
    return whole((int)(1 + Dice % 7) * (Pattern == ZerosOnTop ? -Bias : 1));
  case AnyBits:
    return (Value){(int64_t)Bits, ldexp((int32_t)Bits, (int)(Dice % 60) - 60)};
  case Extremes:
    return extreme(Kind, Dice);
  case RareExtremes:
    if (Bits % 32 == 0)
      return extreme(Kind, Dice);
    break;
  default:
    break;
  }
  // Sevenths are inexact, so that the order of a sum shows.
  int Number = (int)(Dice % 201) - 100 * Bias;
  return (Value){Number, Number / 7.0};
}

Value elementAt(const Array *A, const Data *Values, int Index) {
  int Step = Values->Run == 1 ? Index : Index / Values->Run;
  uint64_t Bits = mix(Values->Seed + (uint64_t)Step * 0x9E3779B97F4A7C15);
  if (A->Holds == Haystack) {
    bool IsOutside = Index < 0 || Index > Values->Stop;
    if (Index == Values->Stop ||
        (IsOutside && Values->HasNeedlesOutside && Bits % 4 == 0))
      return whole(A->Needles[(Bits >> 8) % LENGTH(A->Needles)]);
  }
  return patterned(A->Element, Values->Pattern, Bits, Step);
}

void storeValue(void *Pointer, Type Kind, Value V) {
  float Narrow = (float)V.Real;
  if (!Kind.IsReal) // Every target is little-endian.
    memcpy(Pointer, &V.Integer, Kind.Size);
  else if (Kind.Size == sizeof(float))
    memcpy(Pointer, &Narrow, sizeof(Narrow));
  else
    memcpy(Pointer, &V.Real, sizeof(V.Real));
}

static int chooseLength(void) {
  int Dice = randomIn(0, 99);
  if (Dice < 18)
    return randomIn(0, 18);
  if (Dice < 50)
    return randomIn(19, 80);
  if (Dice < 82)
    return randomIn(81, 340);
  if (Dice < 98)
    return (8 << randomIn(0, 6)) + randomIn(-2, 3);
  return Dice == 98 ? randomIn(340, 2200) : randomIn(2200, 9000);
}

/// A search may be told that there is far more than it can read.
static int64_t chooseCount(const Loop *L, Type Kind, int Length) {
  if (L->HasExit && chance(30)) {
    const int64_t Overstated[] = {
        largest(Kind), (int64_t)((uint64_t)largest(Kind) / 2 + 1),
        (int64_t)((uint64_t)largest(Kind) / 4 + 9), Length + 5000, Length + 40};
    return Overstated[randomBits() % LENGTH(Overstated)];
  }
  return Kind.IsSigned && Length < 3 && chance(30) ? -randomIn(1, 40) : Length;
}

static int chooseSplit(int Length) {
  if (chance(30))
    return randomIn(-1, 5);
  return chance(25) ? Length + randomIn(-3, 3) : randomIn(0, Length);
}

static Value chooseScalar(const Loop *L, const Scalar *S, int Length,
                          bool IsTame) {
  switch (S->Means) {
  case Count:
    return whole(chooseCount(L, S->Kind, Length));
  case Start:
    // An array with a 16-bit index that wraps is slow to fill.
    if (chance(S->Kind.Size == 2 ? 4 : 30))
      return whole(largest(S->Kind) - randomIn(0, 70));
    return whole(chance(85) ? randomIn(0, 9) : randomIn(-20, Length));
  case Split:
    if (!IsTame && chance(10))
      return extreme(S->Kind, randomBits());
    return whole(chooseSplit(Length));
  case Stride:
    return whole(chance(55) ? 1 : randomIn(-3, 5));
  case Distance:
    return whole(chance(55) ? randomIn(-4, 9) : randomIn(-40, 70));
  case Capacity:
    return whole(1 + (chance(30) ? randomIn(0, 9) : randomIn(0, 2 * Length)));
  case Rows:
    return whole(randomIn(chance(10) ? 0 : 1, 3));
  case Key:
    if (chance(90))
      return whole(77);
    break;
  default:
    break;
  }
  int Pattern = randomIn(0, (IsTame ? NumTamePatterns : NumPatterns) - 1);
  return patterned(S->Kind, Pattern, randomBits(), 0);
}

static Data chooseData(const Loop *L, const Array *A, int Length, bool IsTame,
                       uint64_t HaySeed) {
  Data Values = {.Seed = randomBits(), .Run = 1};
  Values.Pattern = IsTame || chance(50)
                       ? randomIn(0, NumTamePatterns - 1)
                       : randomIn(NumTamePatterns, NumPatterns - 1);
  if (A->Holds != Plain && chance(90)) {
    Values.Pattern = Hay;
    Values.Seed = HaySeed;
  } else if (chance(35)) {
    Values.Run = chance(80) ? randomIn(2, 70) : Length + 1;
  }
  Values.Stop = chance(55) ? randomIn(0, Length) : Length;
  if (L->HasBound && chance(20))
    Values.Stop += randomIn(0, 40);
  Values.HasNeedlesOutside = chance(60);
  return Values;
}

bool mayOverlap(const Loop *L, const Array *Host, const Array *Guest) {
  if (Host->IsRestrict || Guest->IsRestrict || Host->Global || Guest->Global ||
      Host->Holds == Context || !(Host->IsWritten || Guest->IsWritten))
    return false;
  Type A = Host->Element, B = Guest->Element;
  // A store may give allocated memory another type. The trace sees to it that
  // nothing is then read as the old one.
  return !L->HasStrictAliasing || Guest->Holds == Context || A.Alignment == 1 ||
         B.Alignment == 1 || (A.Size == B.Size && A.IsReal == B.IsReal) ||
         chance(50);
}

/// Returns the bytes from a host array's start to its guest's: next to nothing,
/// a few vectors, just enough to part them, or anywhere within.
static int chooseOverlap(const Array *Host, const Array *Guest, int Length) {
  int HostSize = Host->Element.Size, GuestSize = Guest->Element.Size;
  int Dice = randomIn(0, 99), Bytes = 0;
  if (Guest->Holds == Context)
    Bytes = (chance(40) ? Length : randomIn(0, Length)) * HostSize -
            randomIn(0, Guest->Size);
  else if (Dice < 50)
    Bytes = randomIn(-4, 4) * HostSize;
  else if (Dice < 72)
    Bytes = randomIn(-34, 34) * HostSize;
  else if (Dice < 80)
    Bytes = (Length + randomIn(-3, 1)) * HostSize;
  else if (Dice < 88)
    Bytes = -(Length + randomIn(-3, 1)) * GuestSize;
  else
    Bytes = randomIn(-Length * GuestSize, Length * HostSize);
  if (chance(50))
    Bytes += randomIn(0, HostSize - 1);
  return Bytes & -Guest->Element.Alignment;
}

static void chooseOverlaps(Input *In, const Loop *L) {
  bool IsHost[MaxArrays] = {false};
  int Wanted = chance(45) ? 0 : 1 + chance(20);
  for (int Try = 0; Try < 20 && Wanted > 0; ++Try) {
    int Host = randomIn(0, L->NumArrays - 1);
    int Guest = randomIn(0, L->NumArrays - 1);
    if (Host == Guest || IsHost[Guest] || In->Arrays[Host].Buffer != Host ||
        !mayOverlap(L, &L->Arrays[Host], &L->Arrays[Guest]))
      continue;
    IsHost[Host] = true;
    In->Arrays[Guest].Buffer = Host;
    In->Arrays[Guest].Offset =
        chooseOverlap(&L->Arrays[Host], &L->Arrays[Guest], In->Length);
    --Wanted;
  }
}

void chooseDisjointInput(Input *In, const Loop *L, bool IsTame) {
  In->Length = L->FixedCount ? L->FixedCount : chooseLength();
  uint64_t HaySeed = randomBits();
  for (int I = 0; I < L->NumArrays; ++I)
    In->Arrays[I] = (ArrayInput){
        I, 0, chooseData(L, &L->Arrays[I], In->Length, IsTame, HaySeed)};
  for (int I = 0; I < L->NumScalars; ++I)
    In->Scalars[I] = chooseScalar(L, &L->Scalars[I], In->Length, IsTame);
}

void chooseInput(Input *In, const Loop *L, bool IsTame) {
  chooseDisjointInput(In, L, IsTame);
  chooseOverlaps(In, L);
}
