// Code for which a compiler calls functions that the source does not name.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MATH(T, S)                                                             \
  void math##S##Of(T *X, int N) {                                              \
    X[0] = sin##S(X[0]) + cos##S(X[0]);                                        \
    X[1] = pow##S(10, X[1]) + pow##S(2, X[2]) + exp2##S(N);                    \
    X[2] = __builtin_powi##S(X[2], N) + __builtin_roundeven##S(X[3]);          \
    X[3] = fmod##S(X[3], X[4]) + modf##S(X[5], X) + frexp##S(X[6], &N);        \
    X[4] = X[4] > X[5] ? X[4] : X[5];                                          \
    X[5] = fmax##S(X[5], X[6]) + sin##S(X[7]) / cos##S(X[7]);                  \
    _Complex T *Z = (_Complex T *)X;                                           \
    Z[4] = Z[5] * Z[6] / Z[7];                                                 \
  }
MATH(float, f)
MATH(double, )

long double quad(long double X, long double Y, __int128 N) {
  return sinl(X) + cosl(X) + powl(10, Y) + fmaxl(X, Y) + (X < Y ? X : Y) / N;
}

__int128 wide(__int128 A, __int128 B, double D) {
  __int128 Product;
  return __builtin_mul_overflow(A, B, &Product) ? A / B : A % B + (__int128)D;
}

__bf16 narrow(double D, long double L, _Float16 *Half) {
  *Half = (_Float16)L;
  return (__bf16)D;
}

int text(char *To, const char *From, const wchar_t *Wide, size_t N) {
  sprintf(To, "%s", From);
  fprintf(stderr, "%s", From);
  printf("%s\n", From);
  while (*From)
    ++From;
  size_t Length = 0;
  while (Wide[Length])
    ++Length;
  return sprintf(To + Length, "%s", From) + !memcmp(To, From, N);
}

int *loops(int *To, const int *From, int N) {
  for (int I = 0; I < N; ++I)
    To[I] = From[I];
  int *Zeros = malloc(N * sizeof(int));
  for (int I = 0; Zeros && I < N; ++I)
    Zeros[I] = 0;
  return Zeros;
}

_Thread_local int Calls;

__int128 atomics(_Atomic int *Count, _Atomic __int128 *Pair) {
  return ++*Count + ++*Pair + ++Calls;
}

int features(char *Code) {
  __builtin___clear_cache(Code, Code + 4);
  return __builtin_cpu_supports("sve");
}
