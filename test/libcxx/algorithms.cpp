// The algorithms that our patches vectorize agree with their plain loops, which
// a predicate or a comparator selects.
//
// RUN: for cpu in aarch64 armv7 x86_64; do \
// RUN:   clang++ --target=$cpu-linux-ohos %sdk -std=c++20 -O2 %s -o %t \
// RUN:     -stdlib=libc++-latest && %run_ohos %t || exit 1; \
// RUN: done
// RUN: clang++ --target=aarch64-linux-ohos %sdk -std=c++20 -O2 %s -S -o %t.s \
// RUN:   -stdlib=libc++-latest
// RUN: not grep wmemchr %t.s
// RUN: grep -E 'sminv.*4s' %t.s

#include <algorithm>
#include <cassert>
#include <limits>
#include <vector>

template <class T> static void findsTheFirst() {
  for (int Size = 0; Size < 70; ++Size) {
    // The value also stands just outside the range, at both ends.
    std::vector<T> Values(Size + 2, T(1));
    Values.front() = Values.back() = T(-1);
    auto First = Values.begin() + 1, Last = First + Size;
    assert(std::find(First, Last, T(-1)) == Last);
    for (auto Place = Last; Place != First;) {
      *--Place = T(-1);
      assert(std::find(First, Last, T(-1)) == Place);
      if (Size % 2)
        *Place = T(1);
    }
  }
}

template <class T> static void checkExtremes(const std::vector<T> &Values) {
  auto First = Values.begin() + 1, Last = Values.end() - 1;
  auto Plain = std::minmax_element(First, Last, [](T A, T B) { return A < B; });
  assert(std::minmax_element(First, Last) == Plain);
  auto [Least, Greatest] = std::ranges::minmax_element(First, Last);
  assert(Least == Plain.first && Greatest == Plain.second);
}

template <class T> static void findsExtremes() {
  using Limits = std::numeric_limits<T>;
  for (int Size : {255, 256, 257, 319, 320}) {
    for (int Place = 1; Place <= Size; ++Place) {
      std::vector<T> Values(Size + 2, T(5));
      Values.front() = Limits::min();
      Values.back() = Limits::max();
      checkExtremes(Values);
      Values[Place] = Limits::min();
      Values[Size + 1 - Place] = Limits::max();
      checkExtremes(Values);
      Values[Place * 7 % Size + 1] = Limits::min();
      Values[Place * 11 % Size + 1] = Limits::max();
      checkExtremes(Values);
    }
  }
}

static_assert([] {
  int Values[300] = {};
  Values[7] = -1;
  return std::minmax_element(Values, Values + 300).first == Values + 7 &&
         std::find(Values, Values + 300, -1) == Values + 7;
}());

int main() {
  findsTheFirst<short>();
  findsTheFirst<int>();
  findsTheFirst<wchar_t>();
  findsTheFirst<unsigned long long>();
  findsExtremes<signed char>();
  findsExtremes<unsigned short>();
  findsExtremes<int>();
  findsExtremes<unsigned>();
}
