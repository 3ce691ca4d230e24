//===- SystemBodies.h - Skips unused bodies in system headers ---*- C++ -*-===//
//
// Half the time of parsing the standard library goes to function bodies, and a
// file uses few of them. A body is *unused* if, when it was last parsed,
//
//  - nothing referred to its function, or instantiated it; and
//  - parsing it left no trace: no instantiation or request for one, no type
//    completed or found incomplete, no pragma, outside declaration or message.
//
// The system headers' tokens are the same in the next compile, which skips
// those bodies. If it needs one after all, it is repeated with none skipped.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_FRONTEND_SYSTEMBODIES_H
#define BISHENG_ICLANG_FRONTEND_SYSTEMBODIES_H

#include "iclang/Facts.h"
#include "clang/Basic/SourceLocation.h"
#include "llvm/ADT/DenseSet.h"

namespace clang {
class FunctionDecl;
class Sema;
} // namespace clang

namespace bisheng::iclang {

class SystemBodies {
public:
  /// \p ToSkip is sorted.
  SystemBodies(llvm::ArrayRef<Hash> ToSkip, Facts &Found)
      : ToSkip(ToSkip), Found(Found) {}
  void start(clang::Sema &Analyser);

  /// The parser has come to the body of \p Function, in the leading headers.
  bool skips(const clang::FunctionDecl &Function);
  /// Parsing has left a trace. \p Location is its cause, unless an
  /// instantiation is under way. If it is invalid, that is the function being
  /// parsed.
  void noteTrace(clang::SourceLocation Location = {});
  /// \p Function has been defined, or asked for. It may be an instantiation.
  void noteUse(const clang::FunctionDecl &Function);
  /// Sets Found.UnusedBodies and Found.LacksSystemBody.
  void finish();

private:
  Hash keyOf(const clang::FunctionDecl &Function);

  llvm::ArrayRef<Hash> ToSkip;
  Facts &Found;
  clang::Sema *S = nullptr;
  llvm::DenseMap<clang::FileID, Hash> FileKeys;
  std::vector<std::pair<const clang::FunctionDecl *, Hash>> Candidates;
  llvm::DenseSet<const clang::FunctionDecl *> Skipped, Instantiated;
  /// Locations in files, not in macros.
  std::vector<clang::SourceLocation> Traces;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_SYSTEMBODIES_H
