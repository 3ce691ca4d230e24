//===- LibraryNote.h - Says when libc++ 22 would mend an error --*- C++ -*-===//
//
// When a compile with the SDK's C++ headers fails for want of a header, or of a
// name in std, the file is parsed again with libc++ 22's. The note appears only
// if one of those errors is then gone.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_CLANG_OHOS_LIBRARYNOTE_H
#define BISHENG_CLANG_OHOS_LIBRARYNOTE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include <set>
#include <string>

namespace clang {
class CompilerInstance;
class DiagnosticsEngine;
} // namespace clang

namespace bisheng::ohos {

class LibraryNote {
public:
  /// Starts to watch the diagnostics of \p Compiler.
  explicit LibraryNote(clang::CompilerInstance &Compiler);

  /// \p SetUp prepares the diagnostics of the second parse.
  void printIfUseful(
      llvm::function_ref<void(clang::DiagnosticsEngine &)> SetUp) const;

private:
  clang::CompilerInstance &Compiler;
  /// The places of the errors about something missing.
  std::set<std::string> Missing;
};

} // namespace bisheng::ohos

#endif // BISHENG_CLANG_OHOS_LIBRARYNOTE_H
