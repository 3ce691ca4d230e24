// The workloads of containers.py. Each runs between two markers, at which the
// QEMU plug-in prints its count of instructions, and then prints a checksum.
#include "test/benchmarks/runner/Marker.h"

#include <algorithm>
#include <cstdio>
#include <deque>
#include <list>
#include <map>
#include <numeric>
#include <queue>
#include <random>
#include <set>
#include <string>
#include <unistd.h>
#include <unordered_map>
#include <vector>

using namespace std;

/// Makes the compiler assume that Value is read and changed.
template <class T> static void escape(T &Value) {
  asm volatile("" : : "r"(&Value) : "memory");
}

/// Counts Work(Input), on a copy that is made beforehand.
template <class T, class F>
static void measure(const char *Name, T Input, F Work) {
  escape(Input);
  syscall(bisheng::bench::MarkerSyscall);
  long Result = Work(Input);
  escape(Input);
  escape(Result);
  syscall(bisheng::bench::MarkerSyscall);
  printf("workload %s = %ld\n", Name, Result);
  fflush(stdout);
}

static constexpr auto Copy = [](auto &Input) {
  auto Copied = Input;
  escape(Copied);
  return Copied.size();
};

static constexpr auto Sum = [](auto &Input) {
  long Total = 0;
  for (const auto &Element : Input)
    Total += Element.second;
  return Total;
};

template <class Map, class Key>
static void measureMap(const string &Name, const vector<Key> &Keys) {
  auto Fill = [&](Map &Into) {
    for (const Key &Each : Keys)
      ++Into[Each];
    return Into.size();
  };
  Map Full;
  Fill(Full);
  measure((Name + " insert").c_str(), Map(), Fill);
  measure((Name + " find").c_str(), Full, [&](Map &In) {
    long Total = 0;
    for (const Key &Each : Keys)
      Total += In.find(Each)->second;
    return Total;
  });
  measure((Name + " iterate").c_str(), Full, Sum);
  measure((Name + " copy").c_str(), Full, Copy);
  measure((Name + " erase").c_str(), Full, [&](Map &From) {
    long Total = 0;
    for (const Key &Each : Keys)
      Total += long(From.erase(Each));
    return Total;
  });
}

template <class Sequence, class Element>
static void measureGrowth(const char *Name, const vector<Element> &Elements) {
  measure(Name, Sequence(), [&](Sequence &Into) {
    for (const Element &Each : Elements)
      Into.push_back(Each);
    return Into.size();
  });
}

int main() {
  constexpr int Size = 4096;
  mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  vector<int> Numbers;
  vector<string> Words;
  for (int I = 0; I < Size; ++I) {
    Numbers.push_back(int(Random() % 100000));
    Words.push_back(to_string(Numbers.back()) + string(Random() % 30, 'w'));
  }
  vector<int> Sorted = Numbers;
  sort(Sorted.begin(), Sorted.end());

  measureMap<map<int, int>>("map<int>", Numbers);
  measureMap<map<string, int>>("map<string>", Words);
  measureMap<unordered_map<int, int>>("unordered_map<int>", Numbers);
  measureMap<unordered_map<string, int>>("unordered_map<string>", Words);
  measureGrowth<vector<int>>("vector<int> push_back", Numbers);
  measureGrowth<vector<string>>("vector<string> push_back", Words);
  measureGrowth<deque<int>>("deque push_back", Numbers);
  measureGrowth<list<int>>("list push_back", Numbers);
  measure("vector<string> copy", Words, Copy);
  measure("vector<bool> copy", vector<bool>(Size, true), Copy);
  measure("set from sorted range", Sorted,
          [](auto &In) { return set<int>(In.begin(), In.end()).size(); });
  measure("string append", string(), [&](string &Into) {
    for (const string &Word : Words)
      Into += Word;
    return Into.size();
  });

#define ALGORITHM(Name, Input, ...)                                            \
  measure(Name, Input, [&](auto &In) {                                         \
    [[maybe_unused]] auto First = In.begin(), Last = In.end();                 \
    return (__VA_ARGS__);                                                      \
  })
  ALGORITHM("sort int", Numbers, sort(First, Last), In[9]);
  ALGORITHM("sort sorted int", Sorted, sort(First, Last), In[9]);
  ALGORITHM("sort string", Words, sort(First, Last), In[9].size());
  ALGORITHM("stable_sort int", Numbers, stable_sort(First, Last), In[9]);
  ALGORITHM("nth_element", Numbers, nth_element(First, First + Size / 2, Last),
            In[Size / 2]);
  ALGORITHM("heap sort", Numbers, make_heap(First, Last),
            sort_heap(First, Last), In[9]);
  ALGORITHM("find int", Numbers, find(First, Last, -1) - First);
  ALGORITHM("find char", string(Size, 'a'), find(First, Last, 'b') - First);
  ALGORITHM("count", Numbers, count(First, Last, 7));
  ALGORITHM("equal", Numbers, equal(First, Last, Numbers.begin()));
  ALGORITHM("mismatch", Numbers,
            mismatch(First, Last, Numbers.begin()).first - First);
  ALGORITHM("minmax_element", Numbers, *minmax_element(First, Last).first);
  ALGORITHM("rotate", Numbers, rotate(First, First + 1000, Last) - First);
  ALGORITHM("unique", Sorted, unique(First, Last) - First);
  ALGORITHM("lower_bound", Sorted,
            accumulate(First, Last, 0L, [&](long Total, int Key) {
              return Total + *lower_bound(First, Last, Key);
            }));
}
