//===- IClang.h - Recompiles only the functions that changed ----*- C++ -*-===//
//
// docs/iclang.md describes the modes, and docs/development/iclang-design.md the
// design.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_ICLANG_H
#define BISHENG_ICLANG_ICLANG_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace clang {
class CompilerInstance;
class DiagnosticsEngine;
} // namespace clang

namespace bisheng::iclang {

struct Request {
  /// Set up for the command, and not yet run.
  clang::CompilerInstance &Clang;
  /// The program and its -cc1 arguments.
  llvm::ArrayRef<const char *> Line;
  llvm::StringRef Executable;
  /// Applies the defaults that the command does not spell.
  llvm::function_ref<void(clang::DiagnosticsEngine &)> SetUpDiagnostics;
  /// Runs Clang as if there were no IClang, and returns whether it succeeded.
  llvm::function_ref<bool()> CompilePlainly;
};

/// Whether an environment variable is neither empty nor "0".
bool isSet(const char *Variable);

/// Returns whether the object was written.
bool compile(const Request &Command);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_ICLANG_H
