//===- Arguments.h - Line numbers that are only passed on -------*- C++ -*-===//
//
// Each assert() or EXPECT_EQ() below an edit gets another __LINE__:
//
//     fail(__FILE__, 41);     mov $41, %esi; call fail
//     fail(__FILE__, 42);     mov $42, %esi; call fail
//
// The old code can be patched if three things hold. In the AST, the number is a
// whole argument of a call that the front end does not evaluate. In the IR, the
// function has no other use of that value. And in the object, there are as many
// instructions that load it as there are calls.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_FRONTEND_ARGUMENTS_H
#define BISHENG_ICLANG_FRONTEND_ARGUMENTS_H

#include "iclang/Facts.h"
#include "iclang/Frontend/Locator.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/ValueHandle.h"

namespace clang {
class IntegerLiteral;
class Stmt;
} // namespace clang

namespace llvm {
class Function;
} // namespace llvm

namespace bisheng::iclang {

class ModuleLog;

class ArgumentLog {
public:
  explicit ArgumentLog(const Locator &Where) : Where(Where) {}

  /// \p Code is null for an initializer that every compile generates.
  void generated(const clang::IntegerLiteral &Literal, llvm::Function *Code);
  /// Lists the arguments in a body, or in the initializer of a global that
  /// every compile emits. Follows the last generated().
  void read(const clang::Stmt *Text, bool IsInitializer, Facts &Found);
  /// Gives the symbols their arguments, before the back end runs.
  void describe(const ModuleLog &Log, Facts &Found);
  /// Finds them in the code, after it has.
  void locate(llvm::StringRef Object, Facts &Found);

private:
  struct Holder {
    llvm::WeakVH Code;
    Hash Key = 0;
    std::vector<LineArgument> Arguments;
    /// The instructions that use each of their values, if no others do.
    llvm::DenseMap<uint64_t, llvm::SmallVector<llvm::WeakVH, 1>> Users;
  };
  void take(const clang::IntegerLiteral &Literal, bool IsInitializer,
            Facts &Found);

  const Locator &Where;
  /// The function that each literal went into, each time.
  llvm::DenseMap<const clang::IntegerLiteral *,
                 llvm::SmallVector<llvm::Function *, 1>>
      Generated;
  llvm::MapVector<llvm::Function *, Holder> Holders;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_ARGUMENTS_H
