//===- Libstdcxx.cpp - Replaces two parts of MinGW's libstdc++ ------------===//
//
// A release links this into every program, ahead of the library.
//
//===----------------------------------------------------------------------===//

#include <codecvt>
#include <mutex>

// NOLINTBEGIN(bugprone-*,readability-*)

// GCC emulates thread-local variables on Windows, and Clang uses the system's.
// So std::call_once cannot reach the library's own.
__thread void *std::__once_callable;
__thread void (*std::__once_call)();

extern "C" void std::__once_proxy() { std::__once_call(); }

// GCC 12's std::filesystem::path gives out UTF-8, but reads narrow text with
// this facet, which the library has take each byte for a character.
using Facet = std::codecvt<wchar_t, char, std::mbstate_t>;

static const Facet &utf8() {
  static const Facet *const Converter = new std::codecvt_utf8_utf16<wchar_t>;
  return *Converter;
}

Facet::result Facet::do_in(state_type &State, const char *From,
                           const char *FromEnd, const char *&FromNext,
                           wchar_t *To, wchar_t *ToEnd,
                           wchar_t *&ToNext) const {
  return utf8().in(State, From, FromEnd, FromNext, To, ToEnd, ToNext);
}

Facet::result Facet::do_out(state_type &State, const wchar_t *From,
                            const wchar_t *FromEnd, const wchar_t *&FromNext,
                            char *To, char *ToEnd, char *&ToNext) const {
  return utf8().out(State, From, FromEnd, FromNext, To, ToEnd, ToNext);
}

int Facet::do_length(state_type &State, const char *From, const char *End,
                     size_t Most) const {
  return utf8().length(State, From, End, Most);
}

int Facet::do_encoding() const noexcept { return utf8().encoding(); }

int Facet::do_max_length() const noexcept { return utf8().max_length(); }

// NOLINTEND(bugprone-*,readability-*)
