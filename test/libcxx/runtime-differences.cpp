// Places where libc++ 22's headers and the SDK's runtime disagree, unpatched.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: for flags in "--target=aarch64-linux-ohos -O0" \
// RUN:     "--target=armv7-linux-ohos -O2 -fno-rtti" \
// RUN:     "--target=aarch64-linux-ohos -O0 -static-libstdc++"; do \
// RUN:   clang++ $flags %sdk -std=c++23 -stdlib=libc++-latest \
// RUN:     -Wno-deprecated -fstack-protector-all %s -o app && \
// RUN:   %run_ohos ./app || exit 1; \
// RUN: done

#include <cassert>
#include <codecvt>
#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <locale>
#include <sstream>
#include <thread>
#include <vector>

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

struct DerivedFile : std::filebuf {};

struct DerivedParser : std::num_get<char> {};

struct FixedParser : std::num_get<char> {
  iter_type do_get(iter_type First, iter_type, std::ios_base &,
                   std::ios::iostate &, double &Value) const override {
    Value = 42;
    return First;
  }
};

/// Overrides do_in, and calls its base's if Forwards is set.
template <class Base, bool Forwards> struct Overriding : Base {
  using Byte = Base::extern_type;
  using Wide = Base::intern_type;
  Base::result do_in(std::mbstate_t &State, const Byte *First, const Byte *Last,
                     const Byte *&Next, Wide *To, Wide *End,
                     Wide *&ToNext) const override {
    Next = First;
    ToNext = To;
    return Forwards ? Base::do_in(State, First, Last, Next, To, End, ToNext)
                    : Base::partial;
  }
};

template <class Base> struct Inheriting : Base {};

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

template <class Buffer> static void writesUnbuffered() {
  for (bool AsksBeforeOpening : {false, true}) {
    Buffer File;
    std::streambuf &Base = File;
    if (AsksBeforeOpening)
      assert(Base.pubsetbuf(nullptr, 0) == &File);
    File.open("unbuffered", std::ios::out);
    if (!AsksBeforeOpening)
      assert(Base.pubsetbuf(nullptr, 0) == &File);
    File.sputn("abc", 3);
    assert(std::filesystem::file_size("unbuffered") == 3);
  }
  std::stringbuf Other("kept");
  assert(Other.pubsetbuf(nullptr, 0) == &Other && Other.str() == "kept");
}

static void keepsItsBufferWhenClosed() {
  char Space[64] = {};
  std::ofstream File;
  File.rdbuf()->pubsetbuf(Space, sizeof Space);
  File.open("reopened");
  File.close();
  File.open("reopened");
  File.put('a');
  assert(Space[0] == 'a');
}

template <class Float> static void readsOnlyNumbers(const std::locale &Locale) {
  auto Read = [&](const char *Text) {
    std::istringstream Stream(Text);
    Stream.imbue(Locale);
    Float Value = 1;
    return Stream >> Value ? Value : -1;
  };
  assert(Read("inf") == -1 && Read("-INF") == -1 && Read("nan") == -1);
  assert(Read("2in") == 2 && Read("-1.5e1") == -15 && Read("0x1p4") == 16);
}

static void readsFloats() {
  std::locale Plain;
  for (const auto &Locale : {Plain, std::locale(Plain, new DerivedParser)}) {
    readsOnlyNumbers<float>(Locale);
    readsOnlyNumbers<double>(Locale);
    readsOnlyNumbers<long double>(Locale);
  }
  double Value = 0;
  assert(!(std::wistringstream(L"inf") >> Value));
  std::istringstream Stream("1");
  Stream.imbue(std::locale(Plain, new FixedParser));
  assert(Stream >> Value && Value == 42);
}

template <class Facet>
static auto decode(const Facet &Codec, std::string_view Text, int Room = 4) {
  std::vector<typename Facet::extern_type> Bytes(Text.begin(), Text.end());
  const typename Facet::extern_type *Next;
  typename Facet::intern_type Wide[4], *WideNext;
  std::mbstate_t State{};
  return Codec.in(State, Bytes.data(), Bytes.data() + Bytes.size(), Next, Wide,
                  Wide + Room, WideNext);
}

template <class Facet> static void rejectsMalformedTails(const Facet &Codec) {
  for (const char *Text :
       {"a\xE0\x9F", "\xED\xA0", "\xE1z", "\xF0\x8F", "\xF4\x90", "\xF1\x80z"})
    assert(decode(Codec, Text) == Facet::error);
  for (const char *Text : {"\xE0", "a\xE0\xA0", "\xED\x9F", "\xF0\x90",
                           "\xF4\x8F", "\xF1\x80\xBF"})
    assert(decode(Codec, Text) == Facet::partial);
  assert(decode(Codec, "a\xE1z", 1) == Facet::partial);
  assert(decode(Codec, "\xF0\x90\x80\x80") == Facet::ok);
}

template <class Wide, class Byte> static void checksStandardFacet() {
  using Facet = std::codecvt<Wide, Byte, std::mbstate_t>;
  rejectsMalformedTails(std::use_facet<Facet>(std::locale()));
  rejectsMalformedTails(std::use_facet<Facet>(std::locale("C")));
  rejectsMalformedTails(Inheriting<Facet>());
  rejectsMalformedTails(Overriding<Facet, true>());
  assert(decode(Overriding<Facet, false>(), "\xE1z") == Facet::partial);
}

static void decodesUtf8() {
  checksStandardFacet<char16_t, char>();
  checksStandardFacet<char32_t, char>();
  checksStandardFacet<char16_t, char8_t>();
  checksStandardFacet<char32_t, char8_t>();
  rejectsMalformedTails(std::codecvt_utf8<wchar_t>());
  rejectsMalformedTails(std::codecvt_utf8_utf16<char16_t>());
  // Half of a surrogate pair, which is not UTF-8.
  assert(decode(std::codecvt_utf16<char32_t>(), "\xD8\x01") ==
         std::codecvt_base::partial);
}

static void copiesFilesOfNoSize() {
  namespace fs = std::filesystem;
  const fs::path Source = "/proc/version";
  fs::remove_all("copies");
  fs::create_directories("copies/links");
  assert(fs::file_size(Source) == 0 && fs::copy_file(Source, "copies/file"));
  assert(fs::file_size("copies/file") > 0);
  fs::create_symlink(Source, "copies/links/file");
  fs::copy("copies/links", "copies/tree", fs::copy_options::recursive);
  assert(fs::file_size("copies/tree/file") == fs::file_size("copies/file"));
  try {
    fs::copy_file(Source, "copies/file");
    assert(false);
  } catch (const fs::filesystem_error &Error) {
    assert(Error.code() == std::errc::file_exists);
  }
}

static void namesCombinedLocales() {
  using std::locale;
  locale Named("C.UTF-8"), Unnamed(Named, new DerivedParser);
  assert(locale(Named, "C", locale::none).name() == "C.UTF-8");
  assert(locale(Named, Named.name(), locale::time).name() == "C.UTF-8");
  assert(locale(Named, locale("C.UTF-8"), locale::all).name() == "C.UTF-8");
  assert(locale(Named, locale::classic(), locale::time).name() == "*");
  assert(locale(Named, Unnamed, locale::none).name() == "*");
  assert(locale(Unnamed, Named, locale::none).name() == "*");
  assert(&std::use_facet<std::num_get<char>>(
             locale(Named, Unnamed, locale::numeric)) ==
         &std::use_facet<std::num_get<char>>(Unnamed));
}

static std::mutex ExitMutex;
static std::condition_variable ExitCondition;
static std::vector<bool> HeldAtNotifications;

// Takes the place of the C library's, for the runtime too.
extern "C" int pthread_cond_broadcast(pthread_cond_t *Condition) {
  if (Condition == ExitCondition.native_handle()) {
    std::unique_lock Probe(ExitMutex, std::try_to_lock);
    HeldAtNotifications.push_back(!Probe);
  }
  return 0;
}

static void notifiesBeforeUnlocking() {
  std::thread([] {
    std::notify_all_at_thread_exit(ExitCondition, std::unique_lock(ExitMutex));
    assert(HeldAtNotifications.empty());
  }).join();
  assert(HeldAtNotifications == std::vector{true});
  assert(std::unique_lock(ExitMutex, std::try_to_lock));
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
  writesUnbuffered<std::filebuf>();
  writesUnbuffered<DerivedFile>();
  keepsItsBufferWhenClosed();
  readsFloats();
  decodesUtf8();
  copiesFilesOfNoSize();
  namesCombinedLocales();
  notifiesBeforeUnlocking();
  reportsFailedSync();
}
