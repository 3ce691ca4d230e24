//===- Locator.h - Turns Clang's locations into ours ------------*- C++ -*-===//

#ifndef BISHENG_ICLANG_FRONTEND_LOCATOR_H
#define BISHENG_ICLANG_FRONTEND_LOCATOR_H

#include "iclang/Basics.h"
#include "clang/Basic/SourceManager.h"

namespace bisheng::iclang {

/// Gives the same answers whether or not the leading headers are precompiled.
class Locator {
public:
  /// The main file's leading directives end at the offset \p HeadersEnd.
  Locator(const clang::SourceManager &Sources, uint32_t HeadersEnd)
      : Sources(Sources), HeadersEnd(HeadersEnd) {}

  Position at(clang::SourceLocation Location) const;
  /// Nothing unless \p Location is in a project header among the leading ones.
  std::optional<HeaderLine> headerLineOf(clang::SourceLocation Location) const;

  const clang::SourceManager &Sources;

private:
  struct Inclusion {
    Position At = Outside;
    /// Zero for what is not a file.
    uint32_t Key = 0;
  };
  Inclusion describe(clang::FileID File) const;

  uint32_t HeadersEnd;
  mutable llvm::DenseMap<clang::FileID, Inclusion> Known;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_LOCATOR_H
