//===- Hooks.h - Events for which Clang has no callback ---------*- C++ -*-===//

#ifndef BISHENG_ICLANG_FRONTEND_HOOKS_H
#define BISHENG_ICLANG_FRONTEND_HOOKS_H

#include "clang/AST/GlobalDecl.h"

namespace clang {
class IntegerLiteral;
class Parser;
} // namespace clang

namespace llvm {
class Function;
class GlobalValue;
class GlobalVariable;
} // namespace llvm

namespace bisheng::iclang {

class Hooks {
public:
  /// Null in a plain compile.
  static inline Hooks *Active = nullptr;

  /// Returns a stand-in if it has made \p P skip the initializer of \p D.
  virtual clang::Expr *skipInitializer(const clang::VarDecl &D,
                                       clang::Parser &P) = 0;
  /// Is to give \p Code a body, as \p Upstream would.
  virtual void generate(clang::GlobalDecl Function, llvm::Function &Code,
                        llvm::function_ref<void()> Upstream) = 0;
  /// \p Upstream generates the code that initializes \p Variable at the start.
  virtual void initialize(const clang::VarDecl &D,
                          llvm::GlobalVariable &Variable,
                          llvm::function_ref<void()> Upstream) = 0;
  /// The code under way has asked for its address, as it does before a call.
  virtual void mentioned(llvm::GlobalValue &Value) = 0;
  /// \p Upstream generates all that was deferred, and completes the module.
  virtual void finishModule(llvm::function_ref<void()> Upstream) = 0;
  virtual void generatedLiteral(const clang::IntegerLiteral &Literal) = 0;
  /// Whether to give the class's debug information along with its vtable.
  virtual bool describesVTable(const clang::CXXRecordDecl &Class) = 0;
  virtual void lookedUpByArguments(clang::DeclarationName Name) = 0;
  virtual void foundIncomplete(clang::QualType Type) = 0;
  /// As __builtin_LINE() and std::source_location do.
  virtual void evaluatedLocation(clang::SourceLocation Location) = 0;
  /// As __PRETTY_FUNCTION__ does, in which a lambda goes by its line.
  virtual void spelledFunction(llvm::StringRef Name) = 0;

protected:
  ~Hooks() = default;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_HOOKS_H
