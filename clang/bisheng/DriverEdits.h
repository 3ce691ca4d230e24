//===- DriverEdits.h - Our edits before upstream's driver -------*- C++ -*-===//

#ifndef BISHENG_CLANG_DRIVEREDITS_H
#define BISHENG_CLANG_DRIVEREDITS_H

#include "clang/bisheng/CommandLine.h"
#include "llvm/ADT/StringSet.h"

namespace clang::driver {
struct ParsedClangName;
} // namespace clang::driver

namespace bisheng {

struct DriverEdits {
  Options Ours;
  bool IsOhos = false;
  llvm::SmallVector<std::string> Warnings;
};

/// Turns \p Line into one that upstream's driver understands. New arguments
/// live in \p Name and \p Strings.
DriverEdits editForDriver(CommandLine &Line,
                          const clang::driver::ParsedClangName &Name,
                          llvm::StringSet<> &Strings);

} // namespace bisheng

#endif // BISHENG_CLANG_DRIVEREDITS_H
