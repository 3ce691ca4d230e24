// Places where libc++ 22's headers and the SDK's runtime disagree, unpatched.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: for flags in "--target=aarch64-linux-ohos -O0" \
// RUN:     "--target=armv7-linux-ohos -O2"; do \
// RUN:   clang++ $flags %sdk -std=c++23 -stdlib=libc++-latest \
// RUN:     -fstack-protector-all %s -o app && %run_ohos ./app || exit 1; \
// RUN: done

#include <cassert>
#include <filesystem>
#include <fstream>
#include <locale>
#include <sstream>

namespace {

/// Notes how many characters it is asked to widen.
struct CountingCtype : std::ctype<wchar_t> {
  mutable long Most = 0;
  const char *do_widen(const char *First, const char *Last,
                       wchar_t *To) const override {
    Most = std::max<long>(Most, Last - First);
    return ctype::do_widen(First, Last, To);
  }
};

struct Parser : std::num_get<wchar_t, const wchar_t *> {};

struct FailingBuffer : std::streambuf {
  int sync() override { return -1; }
};

} // namespace

static void parsesWithinItsArray() {
  auto *Ctype = new CountingCtype;
  std::wistringstream Format;
  Format.imbue(std::locale(Format.getloc(), Ctype));
  std::wstring_view Text = L"1.5";
  std::ios::iostate State{};
  double Value = 0;
  Parser().get(Text.data(), Text.data() + Text.size(), Format, State, Value);
  assert(Value == 1.5 && Ctype->Most == 28);
}

static void opensOnlyNewFiles() {
  std::filesystem::remove("new");
  std::ofstream First;
  First.open("new", std::ios::noreplace);
  assert(First.is_open());
  assert(!std::ofstream("new", std::ios::noreplace).is_open());
}

static void writesUnbuffered(bool AsksBeforeOpening) {
  std::ofstream File;
  if (AsksBeforeOpening)
    File.rdbuf()->pubsetbuf(nullptr, 0);
  File.open("unbuffered");
  if (!AsksBeforeOpening)
    File.rdbuf()->pubsetbuf(nullptr, 0);
  File << "abc";
  assert(std::filesystem::file_size("unbuffered") == 3);
}

static void reportsFailedSync() {
  FailingBuffer Buffer;
  std::istream Stream(&Buffer);
  assert(Stream.sync() == -1 && Stream.bad());
}

template <class String> static void hasRuntimesLimit() {
  auto IsTooLong = [](size_t Length) {
    try {
      String().resize(Length);
    } catch (const std::length_error &) {
      return true;
    } catch (const std::bad_alloc &) {
      return false;
    }
    return false;
  };
  // 32-bit processes can really allocate that much.
  assert(sizeof(size_t) == 4 || !IsTooLong(String().max_size()));
  assert(IsTooLong(String().max_size() + 1));
}

int main() {
  hasRuntimesLimit<std::string>();
  hasRuntimesLimit<std::wstring>();
  parsesWithinItsArray();
  opensOnlyNewFiles();
  writesUnbuffered(true);
  writesUnbuffered(false);
  reportsFailedSync();
}
