//===- Basics.h - Small things that all of IClang shares --------*- C++ -*-===//

#ifndef BISHENG_ICLANG_BASICS_H
#define BISHENG_ICLANG_BASICS_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include <tuple>
#include <vector>

namespace bisheng::iclang {

/// The same in every process, so it can be stored.
using Hash = uint64_t;

inline Hash hashOf(llvm::StringRef Text) { return llvm::xxh3_64bits(Text); }

inline Hash mix(Hash First, Hash Second) {
  constexpr Hash GoldenRatio = 0x9e3779b97f4a7c15;
  __uint128_t Product = __uint128_t(First + GoldenRatio) * GoldenRatio;
  Product =
      __uint128_t(Hash(Product >> 64) ^ Hash(Product) ^ Second) * GoldenRatio;
  return Hash(Product >> 64) ^ Hash(Product);
}

/// One more than an offset in the main file. Text that the file includes is at
/// the position of the #include, and a macro's at the macro's name.
using Position = uint32_t;

/// The position of the leading headers.
constexpr Position Outside = 0;

/// A line of one of the project's leading headers.
struct HeaderLine {
  /// Files of the same name in other folders share it.
  uint32_t File;
  uint32_t Line;

  static uint32_t keyOf(llvm::StringRef Path) {
    return hashOf(llvm::sys::path::filename(Path)) | 1;
  }
  bool operator==(HeaderLine Other) const {
    return File == Other.File && Line == Other.Line;
  }
  bool operator<(HeaderLine Other) const {
    return std::tie(File, Line) < std::tie(Other.File, Other.Line);
  }
};

/// Counts the compiles whose objects the cache has held. The warm-up's is zero.
using LayerId = uint32_t;

/// Whether a local symbol is named by its place in the module, so that the same
/// name in another compile is another thing.
inline bool hasSerialName(llvm::StringRef Name) {
  llvm::StringRef Stem = Name.rtrim("0123456789");
  return Name.empty() || Name.starts_with(".") || Stem.ends_with(".") ||
         (Name.size() == 2 && Name[0] == '$' &&
          llvm::StringRef("adtx").contains(Name[1])) ||
         Name.starts_with("__cxx_global_") || Stem == "GCC_except_table";
}

/// Identifies a symbol across compiles.
inline Hash symbolKey(llvm::StringRef Name, bool IsSerial = false,
                      LayerId Layer = 0) {
  // In IR, this byte precedes a name that asm("...") gave.
  Name.consume_front("\1");
  return IsSerial ? mix(hashOf(Name), Layer) : hashOf(Name);
}

/// Where each line of an old file is now. Zero for lines that changed.
class LineMap {
public:
  /// Returns false if \p Old has gone to another line already.
  bool add(unsigned Old, unsigned New) {
    if (Old >= Lines.size())
      Lines.resize(2 * Old + 1);
    Shifted |= Old != New;
    unsigned Before = std::exchange(Lines[Old], New);
    return !Before || Before == New;
  }
  unsigned operator[](uint64_t Old) const {
    return Old < Lines.size() ? Lines[Old] : 0;
  }
  bool hasShifted() const { return Shifted; }
  /// The map of this move followed by \p Next.
  LineMap then(const LineMap &Next) const {
    LineMap Both = *this;
    Both.Shifted |= Next.Shifted;
    for (unsigned &Line : Both.Lines)
      Line = Next[Line];
    return Both;
  }

  auto fields() { return std::tie(Lines, Shifted); }

private:
  std::vector<unsigned> Lines;
  bool Shifted = false;
};

/// Calls \p Visit with the digits of each line number of the file \p FileName
/// in a name such as "f<(lambda at dir/file.cpp:12:5)>".
inline void forEachLineIn(llvm::StringRef Name, llvm::StringRef FileName,
                          llvm::function_ref<void(llvm::StringRef)> Visit) {
  for (size_t At = Name.find(FileName); At != llvm::StringRef::npos;
       At = Name.find(FileName, At + 1)) {
    llvm::StringRef Rest = Name.substr(At + FileName.size());
    if (At &&
        (llvm::sys::path::is_separator(Name[At - 1]) || Name[At - 1] == ' ') &&
        Rest.consume_front(":") && !Rest.empty() && llvm::isDigit(Rest[0]))
      Visit(Rest.take_while(llvm::isDigit));
  }
}

/// The value of the literal at \p Spelling, if the preprocessor computed it, as
/// it does for __LINE__, and otherwise zero. Only such text ends in a null.
inline uint32_t computedValue(const char *Spelling) {
  constexpr size_t MaxDigits = 7;
  size_t Digits = 0;
  while (llvm::isDigit(Spelling[Digits]))
    ++Digits;
  uint32_t Value = 0;
  if (!Spelling[Digits] && Digits <= MaxDigits && Spelling[0] != '0')
    llvm::to_integer(Spelling, Value, 10);
  return Value;
}

/// Adds \p More to the set \p Sorted.
template <typename T, typename Range>
void unite(std::vector<T> &Sorted, const Range &More) {
  llvm::append_range(Sorted, More);
  llvm::sort(Sorted);
  Sorted.erase(llvm::unique(Sorted), Sorted.end());
}

/// Says why something has to be compiled afresh.
inline llvm::Error refuse(const llvm::Twine &Why) {
  return llvm::createStringError(Why);
}

inline llvm::Error damagedCache() { return refuse("the cache is damaged"); }

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_BASICS_H
