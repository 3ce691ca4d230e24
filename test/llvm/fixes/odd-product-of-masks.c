// A true comparison of vectors is -1, and so is the product of three.
//
// RUN: clang -O2 %s -o %t && %t

typedef int Three __attribute__((ext_vector_type(3)));

[[gnu::noinline]] int product(const Three *P) {
  return __builtin_reduce_mul(*P > 0);
}

int main(void) {
  Three V = {1, 2, 3};
  return product(&V) != -1;
}
