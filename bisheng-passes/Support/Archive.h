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
    Value.resize(Size);
    if constexpr (std::is_trivially_copyable_v<typename T::value_type>)
      Copy(Value.data(), Size * sizeof(typename T::value_type));
    else
      for (auto &Element : Value)
        transfer(Element, Copy);
  }
}

} // namespace packing

template <typename T> std::string pack(T &Value) {
  std::string Bytes;
  auto Append = [&](const void *From, size_t Size) {
    Bytes.append(static_cast<const char *>(From), Size);
  };
  packing::transfer(Value, Append);
  return Bytes;
}

template <typename T> void unpackInto(T &Value, llvm::StringRef Bytes) {
  auto Take = [&](void *To, size_t Size) {
    if (Size)
      std::memcpy(To, Bytes.data(), Size);
    Bytes = Bytes.drop_front(Size);
  };
  packing::transfer(Value, Take);
}

template <typename T> T unpack(llvm::StringRef Bytes) {
  T Value{};
  unpackInto(Value, Bytes);
  return Value;
}

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_ARCHIVE_H
