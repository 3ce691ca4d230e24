// The lanes of an induction are defined wherever its scalar values are.
//
// RUN: clang -O2 -fno-bisheng %s -o %t && %t
// RUN: clang -O2 -fno-bisheng %aarch64 %s -o %t && %run_aarch64 %t

#define FADE                                                                   \
  long Level = 3001 + (Voice & 7), Drop = 3 + (Voice & 7), Total = 0;          \
  for (int Left = 9 + (Extra & 3); Left; Left--) {                             \
    Total += Level & 63;                                                       \
    Level -= Drop;                                                             \
  }                                                                            \
  return Total;

[[gnu::noinline]] short fade(unsigned Voice, unsigned Extra) { FADE }
[[clang::optnone]] short exact(unsigned Voice, unsigned Extra) { FADE }

int main(void) {
  for (unsigned Voice = 0; Voice < 8; Voice++)
    if (fade(Voice, 1) != exact(Voice, 1))
      return 1;
}
