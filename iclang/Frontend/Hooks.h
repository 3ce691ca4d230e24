//===- Hooks.h - Events for which Clang has no callback ---------*- C++ -*-===//

#ifndef BISHENG_ICLANG_FRONTEND_HOOKS_H
#define BISHENG_ICLANG_FRONTEND_HOOKS_H

#include "clang/AST/GlobalDecl.h"

namespace clang {
class IntegerLiteral;
class Parser;
} // namespace clang

namespace llvm {
class Constant;
class Function;
class GlobalValue;
class GlobalVariable;
} // namespace llvm

namespace bisheng::iclang {

/// Our patches to Clang report to one of these. This one does as upstream does.
class Hooks {
public:
  /// Null in a plain compile.
  static inline Hooks *Active = nullptr;

  virtual ~Hooks() = default;

  /// Returns a stand-in if it has made \p P skip the initializer of \p D.
  virtual clang::Expr *skipInitializer(const clang::VarDecl & /*D*/,
                                       clang::Parser & /*P*/) {
    return nullptr;
  }
  /// Is to give \p Code a body, as \p Upstream would.
  virtual void generate(clang::GlobalDecl /*Function*/,
                        llvm::Function & /*Code*/,
                        llvm::function_ref<void()> Upstream) {
    Upstream();
  }
  /// \p Upstream generates the code that initializes \p Variable at the start.
  virtual void initialize(const clang::VarDecl & /*D*/,
                          llvm::GlobalVariable & /*Variable*/,
                          llvm::function_ref<void()> Upstream) {
    Upstream();
  }
  /// The code under way has asked for its address, as it does before a call.
  virtual void mentioned(llvm::GlobalValue & /*Value*/) {}
  /// \p Upstream generates all that was deferred, and completes the module.
  virtual void finishModule(llvm::function_ref<void()> Upstream) { Upstream(); }
  virtual void generatedLiteral(const clang::IntegerLiteral & /*Literal*/) {}
  /// Whether to give the class's debug information along with its vtable.
  virtual bool describesVTable(const clang::CXXRecordDecl & /*Class*/) {
    return true;
  }
  virtual void lookedUpByArguments(clang::DeclarationName /*Name*/) {}
  virtual void foundIncomplete(clang::QualType /*Type*/) {}
  /// As __builtin_LINE() and std::source_location do.
  virtual void evaluatedLocation(clang::SourceLocation /*Location*/) {}
  /// As __PRETTY_FUNCTION__ does, in which a lambda goes by its line.
  virtual void spelledFunction(llvm::StringRef /*Name*/) {}
};

/// The active one, or else one that changes nothing.
Hooks &hooks();

/// Reports \p Address as mentioned if it is a global's, and returns it.
llvm::Constant *mention(llvm::Constant *Address, bool IsForDefinition);

/// Reports \p E, for which code is being generated, if it is a literal.
void noteScalar(const clang::Expr &E);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_HOOKS_H
