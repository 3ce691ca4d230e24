// A lane that the source adds twice is added twice.
//
// RUN: clang -O2 %s -o %t && %t

typedef short Six __attribute__((ext_vector_type(6)));

[[gnu::noinline]] short fold(const Six *P) {
  Six V = *P;
  V += __builtin_shufflevector(V, V, 3, 4, 5, -1, -1, -1);
  V += __builtin_shufflevector(V, V, 1, 2, -1, -1, -1, -1);
  V += __builtin_shufflevector(V, V, 1, -1, -1, -1, -1, -1);
  return V[0];
}

int main(void) {
  Six V = {1, 2, 4, 8, 16, 32};
  return fold(&V) != 63 + 2 + 16;
}
