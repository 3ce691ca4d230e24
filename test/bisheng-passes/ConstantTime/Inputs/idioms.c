//===- idioms.c - Ways of computing on secrets without a branch -----------===//
//
// Each follows a practice that is common in cryptographic libraries. The last
// one leaks on purpose, to show that a leak is seen.
//
//===----------------------------------------------------------------------===//

#include "idioms.h"

#include <math.h>

typedef uint8_t U8;
typedef uint16_t U16;
typedef uint32_t U32;
typedef uint64_t U64;
typedef int16_t I16;
typedef int32_t I32;
typedef int64_t I64;

#define IDIOM(Name, OutType, InType)                                           \
  static inline void Name##Typed(OutType *Out, const InType *A,                \
                                 const InType *B, size_t N, U64 Key);          \
  void Name(void *Out, const void *A, const void *B, size_t N, U64 Key) {      \
    Name##Typed(Out, A, B, N, Key);                                            \
  }                                                                            \
  static inline void Name##Typed(OutType *Out, const InType *A,                \
                                 const InType *B, size_t N, U64 Key)
#define FOR(I, End) for (size_t I = 0; I < (End); I++)

static U64 ifZero(U64 X) { return -((~X & (X - 1)) >> 63); }
static U64 ifEqual(U64 X, U64 Y) { return ifZero(X ^ Y); }
static U64 ifBelow(U64 X, U64 Y) {
  return -((X ^ ((X ^ Y) | ((X - Y) ^ Y))) >> 63);
}
static U64 pick(U64 Mask, U64 X, U64 Y) { return (X & Mask) | (Y & ~Mask); }

// Comparisons.
IDIOM(differs, U8, U8) {
  U8 D = 0;
  FOR(I, N) D |= A[I] ^ B[I];
  *Out = D;
}
IDIOM(differsIn16, U8, U8) { FOR(I, 16) *Out |= A[I] ^ B[I]; }
IDIOM(isZero, U32, U32) {
  U32 Z = ~0U;
  FOR(I, N) Z &= ifZero(A[I]);
  *Out = Z;
}
IDIOM(orderOfLimbs, U32, U32) {
  U32 Order = 0;
  FOR(I, N) Order = pick(ifEqual(A[I], B[I]), Order, ifBelow(A[I], B[I]) | 1);
  *Out = Order;
}
IDIOM(orderOfBytes, I32, U8) {
  I32 Order = 0;
  for (size_t I = N; I--;) {
    I32 D = A[I] - B[I];
    Order = (Order & (((D - 1) & ~D) >> 8)) | D;
  }
  *Out = Order;
}

// Conditional moves.
IDIOM(moveBytes, U8, U8) {
  U8 M = -(Key & 1);
  FOR(I, N) Out[I] ^= M & (Out[I] ^ A[I]);
}
IDIOM(moveFourLimbs, U64, U64) {
  FOR(I, 4) Out[I] = pick(ifZero(Key), A[I], B[I]);
}
IDIOM(moveSixteenWords, U32, U32) {
  FOR(I, 16) Out[I] = pick(-(Key & 1), A[I], Out[I]);
}
IDIOM(swapLimbs, U32, U32) {
  U32 *Other = (U32 *)B;
  FOR(I, 8) {
    U32 T = -(U32)(Key & 1) & (Out[I] ^ Other[I]);
    Out[I] ^= T, Other[I] ^= T;
  }
}
IDIOM(negateIf, U32, U32) {
  U32 M = -(U32)(Key & 1), Carry = Key & 1;
  FOR(I, N) {
    U32 T = ((A[I] ^ M) & 0x7fffffff) + Carry;
    Out[I] = T & 0x7fffffff, Carry = T >> 31;
  }
}
IDIOM(addIf, U32, U32) {
  U64 Carry = 0;
  FOR(I, N) {
    Carry += (U64)A[I] + B[I];
    Out[I] = pick(ifZero(Key), Carry, A[I]), Carry >>= 32;
  }
}
IDIOM(moveFloats, float, float) {
  FOR(I, N) Out[I] = Out[I] * .5F + (Key & 1 ? 1.F : 2.F) * A[I];
}

// Table lookups that read every entry.
IDIOM(lookUpWord, U32, U32) {
  U32 R = 0;
  FOR(I, N) R = pick(ifEqual(I, Key), A[I], R);
  *Out = R;
}
IDIOM(lookUpByOr, U64, U64) {
  U64 R = 0;
  FOR(I, N) R |= A[I] & ifEqual(I, Key);
  *Out = R;
}
IDIOM(lookUpInMemory, U8, U8) { FOR(I, N) *Out |= A[I] & ifEqual(I, Key); }
IDIOM(lookUpByKey, U32, U32) {
  U32 R = 0;
  FOR(I, N) R = pick(ifEqual(A[I], (U32)Key), B[I], R);
  *Out = R;
}
IDIOM(lookUpRow, U32, U32) {
  FOR(Row, N) FOR(I, N) Out[I] |= A[Row * N + I] & ifEqual(Row, Key);
}
IDIOM(lookUpPoint, U64, U64) {
  FOR(Row, N)
  FOR(I, 8) Out[I] = pick(ifEqual(Row, Key), A[Row * 8 + I], Out[I]);
}
IDIOM(gatherColumn, U32, U32) {
  FOR(I, N) {
    U32 R = 0;
    FOR(Power, N) R |= A[I * N + Power] & ifEqual(Power, Key);
    Out[I] = R;
  }
}
IDIOM(gatherByColumns, U32, U32) {
  FOR(I, N) {
    U32 R = 0;
    FOR(Power, N) R = pick(ifEqual(Power, Key), A[Power * N + I], R);
    Out[I] = R;
  }
}
IDIOM(substituteBytes, U8, U8) {
  FOR(I, N) {
    U8 R = 0;
    FOR(Entry, 256) R |= B[Entry] & ifEqual(Entry, A[I]);
    Out[I] = R;
  }
}
IDIOM(storeAtSecretIndex, U32, U32) {
  FOR(I, N) Out[I] = pick(ifEqual(I, Key), A[0], Out[I]) + 1;
}
IDIOM(sampleByTable, U32, U32) {
  FOR(I, N) {
    U32 Z = 0;
    FOR(K, N) Z += (B[K] - A[I]) >> 31;
    Out[I] = Z;
  }
}

// Padding and secret lengths.
IDIOM(checkPadding, U64, U8) {
  U64 Good = ~0ULL;
  FOR(I, N) Good &= ~(~ifBelow(Key, I) & ((U8)Key ^ A[N - 1 - I]));
  *Out = Good;
}
IDIOM(findSeparator, U32, U8) {
  U32 At = 0, Found = 0;
  FOR(I, N) {
    U32 IsZero = ifZero(A[I]);
    At = pick(~Found & IsZero, I, At), Found |= IsZero;
  }
  *Out = At;
}
IDIOM(findFirstByMarker, I32, I32) {
  I32 At = -1;
  FOR(I, N) At = ((At < 0) & (A[I] == 0)) ? (I32)I : At;
  *Out = At;
}
IDIOM(findTopLimb, U32, U32) {
  U32 At = 0, Top = 0;
  FOR(I, N) At = pick(ifZero(A[I]), At, I), Top = pick(ifZero(A[I]), Top, A[I]);
  Out[0] = At, Out[1] = Top;
}
IDIOM(copyUpToLength, U8, U8) {
  FOR(I, N) Out[I] = pick(ifBelow(I, Key), A[I], 0x80 & ifEqual(I, Key));
}
IDIOM(hashUpToLength, U32, U8) {
  U32 H = 0;
  FOR(I, N) H = H * 31 + (A[I] & ifBelow(I, Key));
  *Out = H;
}
IDIOM(rotateMac, U8, U8) {
  size_t J = 0;
  FOR(I, 8 * N) {
    Out[J++] |= A[I] & ifBelow(I, Key + 32) & ~ifBelow(I, Key);
    J &= ifBelow(J, 32);
  }
}
IDIOM(shiftBySecret, U8, U8) {
  for (size_t Step = 1; Step < N; Step *= 2)
    FOR(I, N - Step) Out[I] = pick(ifZero(Key & Step), Out[I], Out[I + Step]);
}
IDIOM(maskEachRow, U32, U32) {
  FOR(Row, N) {
    U32 Sum = 0;
    FOR(I, N) Sum += A[I * N + Row] & ifBelow(I + Row, Key);
    Out[Row] = Sum;
  }
}

// Modular arithmetic.
IDIOM(reduceBarrett, I32, I32) {
  FOR(I, 16) Out[I] = A[I] - (I32)((I64)A[I] * 20159 >> 26) * 3329;
}
IDIOM(reduceMontgomery, I32, I32) {
  FOR(I, 32) {
    I64 Product = (I64)A[I] * 1753;
    Out[I] = (Product - (I64)(I32)((U32)Product * 58728449) * 8380417) >> 32;
  }
}
IDIOM(reduceOnce, I16, I16) {
  FOR(I, 8 * N) {
    I16 T = A[I] - 3329;
    Out[I] = T + ((T >> 15) & 3329);
  }
}
IDIOM(scaleHigh, I16, I16) { FOR(I, 8 * N) Out[I] = A[I] * (I32)Key >> 16; }
IDIOM(limitBySecret, U16, I16) {
  FOR(I, 8 * N) {
    I32 V = A[I] * 3 < 0 ? 0 : A[I] * 3;
    Out[I] = V > (I32)Key ? (I32)Key : V;
  }
}
IDIOM(butterflies, I16, I16) {
  FOR(I, N) {
    I32 P = (I16)Key * Out[I + N];
    I16 T = (P - (I16)(P * -3327) * 3329) >> 16;
    Out[I + N] = Out[I] - T, Out[I] += T;
  }
}
IDIOM(multiplyPolynomials, U16, U16) {
  FOR(I, N) FOR(J, N) Out[I + J] += A[I] * B[J];
}
IDIOM(multiplyMatrices, U16, U16) {
  FOR(I, N) FOR(J, N) FOR(K, N) Out[I * N + J] += A[I * N + K] * B[K * N + J];
}
IDIOM(multiplyAndCarry, U32, U32) {
  U64 Carry = 0;
  FOR(I, N)
  Carry += (U64)A[I] * (U32)Key + Out[I], Out[I] = Carry, Carry >>= 32;
}
IDIOM(remainderBySecret, U32, U32) {
  FOR(I, 8 * N) Out[I] = A[I] % ((U32)Key | 1);
}
IDIOM(multiplyInField, U32, U32) {
  FOR(I, N) {
    U32 R = 0, X = A[I];
    FOR(Bit, N / 4)
    R ^= X & -(U32)(Key >> Bit & 1), X = X << 1 ^ (0x8d & -(X >> 31));
    Out[I] = R;
  }
}
IDIOM(eliminateRows, U32, U32) {
  FOR(Row, N) FOR(I, N) Out[I] ^= A[Row * N + I] & -(B[Row] & 1);
}

// Sorting, counting and encoding.
IDIOM(orderPairs, I32, I32) {
  FOR(I, N) {
    I32 X = Out[I], Y = Out[I + N], Swap = (X ^ Y) & (I32)(((I64)Y - X) >> 32);
    Out[I] = X ^ Swap, Out[I + N] = Y ^ Swap;
  }
}
IDIOM(findGreatest, U32, U32) {
  U32 Best = 0, At = 0, With = 0;
  FOR(I, N) {
    U32 Wins = ifBelow(Best, A[I]);
    Best = pick(Wins, A[I], Best), At = pick(Wins, I, At),
    With = pick(Wins, B[I], With);
  }
  Out[0] = Best, Out[1] = At, Out[2] = With;
}
IDIOM(findGreatestReal, float, float) {
  float Best = 0;
  FOR(I, N) Best = Best > A[I] ? Best : A[I];
  *Out = Best;
}
IDIOM(addByPublicKey, U32, U32) {
  FOR(I, 64 * N) Out[(U8)(I * I >> 20)] += A[I];
}
IDIOM(encodeHex, U8, U8) {
  FOR(I, N) {
    U32 C = A[I] & 15;
    Out[I] = 87 + C + (((C - 10) >> 8) & ~38U);
  }
}
IDIOM(bitsToCoefficients, I16, U8) {
  FOR(I, 32) FOR(Bit, 8) Out[8 * I + Bit] = -(A[I] >> Bit & 1) & 1665;
}
IDIOM(roundReals, I64, double) { FOR(I, N) Out[I] = lrint(A[I]); }
IDIOM(incrementCounter, U8, U8) {
  U32 Carry = 1;
  FOR(I, 16) Carry += Out[I], Out[I] = Carry, Carry >>= 8;
}

/// One register holds both.
typedef struct {
  I32 Length, Secret;
} Request;
__attribute__((noinline)) void cutAt(U32 *restrict Out, const U32 *restrict In,
                                     Request R) {
  for (I32 I = 1; I < R.Length; I++)
    Out[I] = In[I] + ((Out[I - 1] * Out[I - 1]) & -(U32)(I < R.Secret));
}
IDIOM(cutBesideLength, U32, U32) {
  cutAt(Out, A, (Request){(I32)(8 * N), (I32)Key});
}
IDIOM(leastOfSquares, I32, I32) {
  U32 Least = 0;
  FOR(I, 8 * N) {
    I32 Next = A[I] / 7 + A[I] / 3, Square = (I32)(Least * Least);
    Least = Next ^ ((Square ^ Next) & -(Square < Next));
    Out[I] = Next, Out[8 * N + I] = (I32)Least;
  }
}

IDIOM(leaksOnPurpose, U8, U8) { FOR(I, N) Out[I] = B[A[I]]; }

#define ENTRY(Name) {#Name, Name}
const Idiom Idioms[] = {ENTRY(differs),
                        ENTRY(differsIn16),
                        ENTRY(isZero),
                        ENTRY(orderOfLimbs),
                        ENTRY(orderOfBytes),
                        ENTRY(moveBytes),
                        ENTRY(moveFourLimbs),
                        ENTRY(moveSixteenWords),
                        ENTRY(swapLimbs),
                        ENTRY(negateIf),
                        ENTRY(addIf),
                        ENTRY(moveFloats),
                        ENTRY(lookUpWord),
                        ENTRY(lookUpByOr),
                        ENTRY(lookUpInMemory),
                        ENTRY(lookUpByKey),
                        ENTRY(lookUpRow),
                        ENTRY(lookUpPoint),
                        ENTRY(gatherColumn),
                        ENTRY(gatherByColumns),
                        ENTRY(substituteBytes),
                        ENTRY(storeAtSecretIndex),
                        ENTRY(sampleByTable),
                        ENTRY(checkPadding),
                        ENTRY(findSeparator),
                        ENTRY(findFirstByMarker),
                        ENTRY(findTopLimb),
                        ENTRY(copyUpToLength),
                        ENTRY(hashUpToLength),
                        ENTRY(rotateMac),
                        ENTRY(shiftBySecret),
                        ENTRY(maskEachRow),
                        ENTRY(reduceBarrett),
                        ENTRY(reduceMontgomery),
                        ENTRY(reduceOnce),
                        ENTRY(scaleHigh),
                        ENTRY(limitBySecret),
                        ENTRY(butterflies),
                        ENTRY(multiplyPolynomials),
                        ENTRY(multiplyMatrices),
                        ENTRY(multiplyAndCarry),
                        ENTRY(remainderBySecret),
                        ENTRY(multiplyInField),
                        ENTRY(eliminateRows),
                        ENTRY(orderPairs),
                        ENTRY(findGreatest),
                        ENTRY(findGreatestReal),
                        ENTRY(addByPublicKey),
                        ENTRY(encodeHex),
                        ENTRY(bitsToCoefficients),
                        ENTRY(roundReals),
                        ENTRY(incrementCounter),
                        ENTRY(cutBesideLength),
                        ENTRY(leastOfSquares),
                        ENTRY(leaksOnPurpose),
                        {0, 0}};
