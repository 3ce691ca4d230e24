//===- Mentions.h - The order in which code asks for symbols ----*- C++ -*-===//

#ifndef BISHENG_ICLANG_FRONTEND_MENTIONS_H
#define BISHENG_ICLANG_FRONTEND_MENTIONS_H

#include "iclang/Frontend/ModuleLog.h"
#include "llvm/IR/ValueHandle.h"

namespace bisheng::iclang {

/// A mention has a symbol emitted, and decides its place in the module.
class MentionLog {
public:
  explicit MentionLog(const ModuleLog &Log) : Log(Log) {}

  /// Runs \p Generate, which makes the body or the initializer of \p Owner.
  void generate(const llvm::GlobalValue &Owner,
                llvm::function_ref<void()> Generate);
  /// \p Code is the function that was made for the initializer of \p Variable.
  void share(const llvm::GlobalValue &Variable, const llvm::Function &Code);
  void mention(llvm::GlobalValue &Value);
  /// \p Value, which is defined at \p At, is due to be generated.
  void step(llvm::GlobalValue &Value, Position At, bool IsGenerated = true);
  /// What follows is generated from the queue.
  void stopSteps() { TakesSteps = false; }

  /// Completes the symbols that have been read off \p M.
  void read(const llvm::Module &M, Facts &Found) const;
  /// Moves the functions with these keys to the end, in this order.
  void reorder(llvm::Module &M, llvm::ArrayRef<Hash> Keys) const;

private:
  struct Asked {
    Hash Key;
    /// Follows a replacement.
    llvm::WeakTrackingVH Given;
  };
  struct Step {
    Position At;
    Asked What;
    bool IsGenerated;
  };
  Mention resolve(const Asked &A) const;

  const ModuleLog &Log;
  llvm::DenseMap<Hash, std::vector<Asked>> ByOwner;
  std::vector<Asked> *Current = nullptr;
  std::vector<Step> Steps;
  bool TakesSteps = true;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_MENTIONS_H
