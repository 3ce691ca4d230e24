// An empty member hides no field from a struct's SSE register.
//
// RUN: clang++ %s -o %t && %t

struct Empty {};
struct AfterFloat {
  float First;
  Empty Gap;
  _Float16 Last;
};
struct AfterPair {
  _Float16 First, Second;
  Empty Gap;
  _Float16 Last;
};

template <typename T> T copy(T Value) { return Value; }

int main() {
  return copy(AfterFloat{1, {}, 5}).Last != 5 ||
         copy(AfterPair{1, 2, {}, 7}).Last != 7;
}
