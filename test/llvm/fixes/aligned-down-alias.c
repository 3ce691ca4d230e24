// A pointer that is rounded down may reach the bytes before the original.
//
// RUN: clang -O2 %s -o %t && %t

[[gnu::noinline]] int overwrite(char *P) {
  char *Start = __builtin_align_down(P, 16);
  P[-1] = 1;
  *Start = 2;
  return P[-1];
}

int main(void) {
  _Alignas(16) char Bytes[16];
  return overwrite(Bytes + 1) != 2;
}
