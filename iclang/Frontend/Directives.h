//===- Directives.h - Reads pragmas and lists included files ----*- C++ -*-===//

#ifndef BISHENG_ICLANG_FRONTEND_DIRECTIVES_H
#define BISHENG_ICLANG_FRONTEND_DIRECTIVES_H

#include "iclang/Frontend/Frontend.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/Utils.h"

namespace bisheng::iclang {

/// The text of the pragma that \p PP is about to handle.
llvm::StringRef currentPragma(clang::Preprocessor &PP);
/// Its words, with "GCC" or "clang" taken off. There are at least two.
llvm::SmallVector<llvm::StringRef> pragmaWords(llvm::StringRef Text);
PragmaKind classifyPragma(llvm::StringRef Text);

/// How many more pragmas have to be popped after this one.
int nestingOfPragma(llvm::StringRef Text);

inline bool isScratch(const clang::SrcMgr::SLocEntry &Entry) {
  return Entry.isFile() && Entry.getFile().getName() == "<scratch space>";
}

/// Writes its file only when asked to.
class Dependencies : public clang::DependencyFileGenerator {
public:
  explicit Dependencies(const Job &J);
  void finishedMainFile(clang::DiagnosticsEngine &) override {}
  bool write(clang::DiagnosticsEngine &Diags);
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_DIRECTIVES_H
