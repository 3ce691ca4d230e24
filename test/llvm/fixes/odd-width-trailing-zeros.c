// In 24 bits, x ^ 23 is not 23 - x.
//
// RUN: clang -O2 %s -o %t && %t

typedef unsigned _BitInt(24) Word;

[[gnu::noinline]] int scramble(int Value) {
  Word X = Value, Leading = __builtin_clzg((Word)(X & -X), 24);
  return X ? Leading ^ (Word)23 : (Word)24;
}

int main(void) { return scramble(1 << 8) != (15 ^ 23); }
