//===- QuietClang.h - A Clang that prints and writes nothing ----*- C++ -*-===//

#ifndef BISHENG_ICLANG_FRONTEND_QUIETCLANG_H
#define BISHENG_ICLANG_FRONTEND_QUIETCLANG_H

#include "iclang/Frontend/Frontend.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"

namespace bisheng::iclang {

class QuietClang {
public:
  explicit QuietClang(const Job &J);
  ~QuietClang();

  /// Returns false if there was an error.
  bool run(clang::FrontendAction &Action);

  /// Never destroyed, as with -disable-free.
  clang::CompilerInstance &Clang;
  std::string Messages;
  /// A message is about a header, or a macro that one may have defined.
  bool CitesHeaders = false;
  clang::SourceLocation LastLocation;
  std::function<void(clang::DiagnosticsEngine::Level,
                     const clang::Diagnostic &)>
      OnMessage;

private:
  class Printer;
  llvm::raw_string_ostream Stream{Messages};
};

/// Gives the preprocessor what the precompiled header has forgotten.
void restorePreprocessor(const Preamble &Headers, clang::Preprocessor &PP);
} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_QUIETCLANG_H
