// One side of a mixed program, in the namespace SIDE. With OTHER set, it also
// has a main() that passes values to the side of that name and back.
#include <any>
#include <array>
#include <atomic>
#include <bitset>
#include <cassert>
#include <chrono>
#include <complex>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <forward_list>
#include <fstream>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <regex>
#include <set>
#include <shared_mutex>
#include <span>
#include <sstream>
#include <thread>
#include <typeindex>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

using namespace std;

namespace {

template <class T> T integers() {
  vector<int> All(3000);
  for (size_t I = 0; I < All.size(); ++I)
    All[I] = int(I * I % 1009);
  return T(All.begin(), All.end());
}

template <class T> T names() {
  T Result;
  for (int I = 0; I < 300; ++I)
    Result.emplace(string(I % 100, char('a' + I % 7)), I);
  return Result;
}

/// Frees some of what the other side allocated, and allocates in its place.
template <class T> void edit(T &Value) {
  if constexpr (requires { Value.insert(Value.end(), *Value.begin()); }) {
    auto Copy = Value;
    Value.erase(next(Value.begin(), 2), Value.end());
    for (const auto &Element : Copy)
      Value.insert(Value.end(), Element);
  } else if constexpr (requires { Value.push_front(1); }) {
    Value.reverse();
  } else if constexpr (is_copy_constructible_v<T>) {
    Value = T(Value);
  }
}

template <class T> void describe(ostream &Out, const T &Value) {
  if constexpr (is_same_v<T, filesystem::path>)
    Out << " hash " << hash_value(Value);
  else if constexpr (requires { hash<T>()(Value); })
    Out << " hash " << hash<T>()(Value);
  if constexpr (requires { Value.bucket_count(); }) {
    for (const auto &Element : Value)
      if constexpr (requires { Element.first; })
        assert(Value.count(Element.first));
      else
        assert(Value.count(Element));
  }
}

template <class... Ts> void describeLayouts(ostream &Out) {
  ((Out << typeid(Ts).name() << ' ' << sizeof(Ts) << ' ' << alignof(Ts) << ' '
        << is_trivially_copyable_v<Ts> << '\n'),
   ...);
}

} // namespace

#define VALUES(X)                                                              \
  X(0, string("short"))                                                        \
  X(1, string(100, 'x'))                                                       \
  X(2, wstring(30, L'y'))                                                      \
  X(3, u16string(u"text"))                                                     \
  X(4, string_view("a view that is longer than thirty-two characters"))        \
  X(5, integers<vector<int>>())                                                \
  X(6, integers<vector<bool>>())                                               \
  X(7, integers<deque<int>>())                                                 \
  X(8, integers<list<int>>())                                                  \
  X(9, integers<forward_list<int>>())                                          \
  X(10, integers<multiset<int>>())                                             \
  X(11, integers<unordered_set<int>>())                                        \
  X(12, names<map<string, int>>())                                             \
  X(13, names<unordered_map<string, int>>())                                   \
  X(14, pair<char, double>('a', 2))                                            \
  X(15, pair<float, float>(1, 2))                                              \
  X(16, tuple<char, long long, float>('a', 2, 3))                              \
  X(17, array<float, 3>{1, 2, 3})                                              \
  X(18, optional<int>(4))                                                      \
  X(19, optional<string>("maybe"))                                             \
  X(20, variant<int, double>(2.5))                                             \
  X(21, variant<int, string>("either"))                                        \
  X(22, monostate())                                                           \
  X(23, allocator<int>())                                                      \
  X(24, complex<double>(1, 2))                                                 \
  X(25, bitset<100>(12345))                                                    \
  X(26, chrono::milliseconds(7))                                               \
  X(27, filesystem::path("/a/b.c"))                                            \
  X(28, type_index(typeid(int)))                                               \
  X(29, make_error_code(errc::io_error))                                       \
  X(30, this_thread::get_id())                                                 \
  X(31, uniform_int_distribution<int>(1, 6))                                   \
  X(32, 1234567890123LL)                                                       \
  X(33, 2.5)                                                                   \
  X(34, 2.5L)

#define INTERFACE(Side)                                                        \
  namespace Side {                                                             \
  template <int Id, class T> T edited(int Before, T Value, int After);         \
  string description();                                                        \
  int call(const function<int(int)> &, any, shared_ptr<int>, unique_ptr<int>,  \
           span<int>, ostream &, const regex &);                               \
  void fail(promise<int>, atomic<int> &);                                      \
  }

INTERFACE(SIDE)

/// The numbers around the value show that it took the expected registers.
template <int Id, class T> T SIDE::edited(int Before, T Value, int After) {
  assert(Before == 1 && After == 2);
  edit(Value);
  return Value;
}

#define INSTANTIATE(Id, ...)                                                   \
  template decltype(__VA_ARGS__) SIDE::edited<Id>(int, decltype(__VA_ARGS__),  \
                                                  int);
VALUES(INSTANTIATE)

string SIDE::description() {
  ostringstream Out;
#define DESCRIBE(Id, ...)                                                      \
  describeLayouts<decltype(__VA_ARGS__)>(Out);                                 \
  describe(Out, __VA_ARGS__);
  VALUES(DESCRIBE)
  describeLayouts<any, function<void()>, shared_ptr<int>, weak_ptr<int>,
                  unique_ptr<int[]>, span<int>, exception_ptr, runtime_error,
                  system_error, filesystem::filesystem_error,
                  filesystem::directory_entry, filesystem::file_status, fstream,
                  wfstream, stringstream, locale, ctype<char>, regex, smatch,
                  mutex, recursive_timed_mutex, shared_mutex,
                  condition_variable, condition_variable_any, once_flag, thread,
                  future<int>, packaged_task<int()>, atomic<long long>,
                  atomic_flag, random_device, vector<int>::iterator>(Out);
  return Out.str();
}

// NOLINTBEGIN(performance-unnecessary-value-param)
int SIDE::call(const function<int(int)> &Twice, any Boxed,
               shared_ptr<int> Shared, unique_ptr<int> Owned, span<int> Span,
               ostream &Out, const regex &Pattern) {
  Out << 1.5 << regex_match("a_1", Pattern);
  return Twice(any_cast<int>(Boxed) + *Shared + *Owned + Span.back());
}
// NOLINTEND(performance-unnecessary-value-param)

void SIDE::fail(promise<int> Promise, atomic<int> &Done) {
  Promise.set_exception(make_exception_ptr(out_of_range("promised")));
  Done = 1;
  Done.notify_all();
  function<void()>()();
}

#ifdef OTHER
INTERFACE(OTHER)

int main() {
  ofstream("ours") << SIDE::description();
  ofstream("theirs") << OTHER::description();
#define EXCHANGE(Id, ...)                                                      \
  {                                                                            \
    auto Theirs = OTHER::edited<Id>(1, __VA_ARGS__, 2);                        \
    assert(Theirs == SIDE::edited<Id>(1, __VA_ARGS__, 2));                     \
    ostringstream Ignored;                                                     \
    describe(Ignored, Theirs);                                                 \
  }
  VALUES(EXCHANGE)

  int Last[] = {0, 4};
  ostringstream Out;
  assert(OTHER::call([](int N) { return 2 * N; }, 1, make_shared<int>(2),
                     make_unique<int>(3), Last, Out, regex("\\w+")) == 20);
  assert(Out.str() == "1.51");

  promise<int> Promise;
  future<int> Future = Promise.get_future();
  atomic<int> Done = 0;
  int Caught = 0;
  thread Worker([&] {
    try {
      OTHER::fail(std::move(Promise), Done);
    } catch (const bad_function_call &) {
      ++Caught;
    }
  });
  Done.wait(0);
  Worker.join();
  try {
    (void)Future.get();
  } catch (const out_of_range &) {
    ++Caught;
  }
  assert(Caught == 2);
}
#endif
