//===- SymbolClashes.h - Declarations of one symbol -------------*- C++ -*-===//
//
// The plan takes each symbol to come from one function or variable. An
// assembler name, which "#pragma redefine_extname" also gives, or a weak
// reference lets a second one name it:
//
//   off_t lseek(int, off_t, int) asm("lseek64");
//   off_t lseek64(int, off_t, int) { ... }
//
// Clang then describes the symbol by whichever of them it meets first, and that
// may be in skipped code. It does no harm if both only refer to another file's
// symbol in the same way, as the overloads of strchr do.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_FRONTEND_SYMBOLCLASHES_H
#define BISHENG_ICLANG_FRONTEND_SYMBOLCLASHES_H

#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/Decl.h"

namespace bisheng::iclang {

class SymbolClashLog : public clang::ASTMutationListener {
public:
  /// \p D is in the main file, or has been used or loaded.
  void note(const clang::Decl *D) {
    if (llvm::isa<clang::FunctionDecl, clang::VarDecl>(D))
      Seen.push_back(llvm::cast<clang::DeclaratorDecl>(D));
  }
  void DeclarationMarkedUsed(const clang::Decl *D) override { note(D); }

  /// Why a symbol cannot be put down to one declaration, or "".
  std::string findObstacle() const;

private:
  std::vector<const clang::DeclaratorDecl *> Seen;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_SYMBOLCLASHES_H
