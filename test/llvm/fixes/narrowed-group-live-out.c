// A member of an interleaved group keeps its value after the loop.
//
// RUN: clang -O2 -fno-bisheng %aarch64 %s -o %t && %run_aarch64 %t

[[gnu::noinline]] long copy(long *restrict To, const long *From, int Pairs) {
  long Last = 0;
  for (int I = 0; I < Pairs; I++) {
    To[2 * I] = Last = From[2 * I];
    To[2 * I + 1] = From[2 * I + 1];
  }
  return Last;
}

int main(void) {
  static long To[32], From[32] = {[30] = 1, [31] = 2};
  return copy(To, From, 16) != 1;
}
