//===- Archive.h - Turns records into bytes and back ------------*- C++ -*-===//
//
// Only the program that wrote the bytes reads them, and only once their hash
// has been checked, so plain structs are stored as they lie in memory. Any
// other struct lists its members in fields().
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_SUPPORT_ARCHIVE_H
#define BISHENG_PASSES_SUPPORT_ARCHIVE_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

#include <cstring>
#include <string>
#include <type_traits>

namespace bisheng {

namespace packing {

template <typename T> using FieldsOf = decltype(std::declval<T &>().fields());

/// Passes the memory of each plain part of \p Value to \p Copy.
template <typename T, typename Copier> void transfer(T &Value, Copier &Copy) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    Copy(&Value, sizeof(T));
  } else if constexpr (llvm::is_detected<FieldsOf, T>::value) {
    std::apply([&](auto &...Field) { (transfer(Field, Copy), ...); },
               Value.fields());
  } else {
    size_t Size = Value.size();
    Copy(&Size, sizeof(Size));
    using Element = typename T::value_type;
    constexpr bool IsPlain = std::is_trivially_copyable_v<Element>;
    // Any other element holds a size at least.
    Value.resize(Copy.admit(Size, IsPlain ? sizeof(Element) : sizeof(Size)));
    if constexpr (IsPlain)
      Copy(Value.data(), Value.size() * sizeof(Element));
    else
      for (Element &Each : Value)
        transfer(Each, Copy);
  }
}

struct Writer {
  size_t admit(size_t Count, size_t) { return Count; }
  void operator()(const void *From, size_t Size) {
    Bytes.append(static_cast<const char *>(From), Size);
  }

  std::string Bytes;
};

struct Reader {
  /// Returns zero unless there is room for \p Count things of that size.
  size_t admit(size_t Count, size_t Size) {
    IsShort |= Count > Bytes.size() / Size;
    return IsShort ? 0 : Count;
  }
  void operator()(void *To, size_t Size) {
    if (!admit(Size, 1))
      return;
    std::memcpy(To, Bytes.data(), Size);
    Bytes = Bytes.drop_front(Size);
  }

  llvm::StringRef Bytes;
  bool IsShort = false;
};

} // namespace packing

template <typename T> std::string pack(T &Value) {
  packing::Writer Out;
  packing::transfer(Value, Out);
  return std::move(Out.Bytes);
}

/// Returns whether \p Bytes were neither too few nor too many.
template <typename T> bool unpackInto(T &Value, llvm::StringRef Bytes) {
  packing::Reader In{Bytes};
  packing::transfer(Value, In);
  return !In.IsShort && In.Bytes.empty();
}

template <typename T> T unpack(llvm::StringRef Bytes) {
  T Value{};
  unpackInto(Value, Bytes);
  return Value;
}

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_ARCHIVE_H
