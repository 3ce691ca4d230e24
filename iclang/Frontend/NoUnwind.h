//===- NoUnwind.h - Calls that assume nounwind ------------------*- C++ -*-===//
//
// When Clang has generated a function and sees that nothing in it can throw, it
// marks it nounwind. Callers that it generates later rely on the mark: they get
// no landing pad for the call, and may be marked in turn. Inline and static
// functions are generated in the order of first use, which a compile that skips
// code cannot know. So the choice is recorded, and can be dictated.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_FRONTEND_NOUNWIND_H
#define BISHENG_ICLANG_FRONTEND_NOUNWIND_H

#include "iclang/Basics.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/ValueHandle.h"

namespace llvm {
class Function;
class GlobalValue;
} // namespace llvm

namespace bisheng::iclang {

class NoUnwindLog {
public:
  /// Gives no answer to leave the choice to Clang.
  using Rule = std::function<std::optional<bool>(Hash Caller, Hash Callee)>;

  explicit NoUnwindLog(Rule Decide) : Decide(std::move(Decide)) {}

  /// Runs \p Generate, which makes the body or the initializer of \p Caller.
  void generate(llvm::GlobalValue &Caller, llvm::function_ref<void()> Generate);
  /// Comes before each call to \p Callee is generated.
  void mention(llvm::Function &Callee);
  /// Sorted.
  std::vector<Hash> assumedBy(Hash Caller) const {
    return AssumedNoUnwind.lookup(Caller);
  }

private:
  struct Frame {
    Hash Caller;
    llvm::SmallDenseSet<Hash, 16> Callees;
    std::vector<Hash> AssumedNoUnwind;
    /// Those whose mark is inverted until the caller is done.
    llvm::SmallVector<llvm::WeakVH> Overruled;
  };

  Rule Decide;
  Frame *Current = nullptr;
  /// The functions that have the mark, though they were not declared with it.
  llvm::DenseSet<Hash> Marked;
  llvm::DenseMap<Hash, std::vector<Hash>> AssumedNoUnwind;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_NOUNWIND_H
