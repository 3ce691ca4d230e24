//===- ModuleLog.h - Reads the facts off the IR -----------------*- C++ -*-===//

#ifndef BISHENG_ICLANG_FRONTEND_MODULELOG_H
#define BISHENG_ICLANG_FRONTEND_MODULELOG_H

#include "iclang/Facts.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Module.h"

namespace bisheng::iclang {

class ModuleLog {
public:
  explicit ModuleLog(LayerId Layer) : Layer(Layer) {}

  Hash keyOf(const llvm::GlobalValue &Value) const;

  /// Runs \p Generate, which gives \p Code its body.
  void generate(llvm::Function &Code, llvm::function_ref<void()> Generate);
  /// Gives \p Code a body that only stands in for the old object's, so that
  /// Clang treats it as any other definition.
  void elide(llvm::Function &Code);

  /// Lists the symbols of the finished module, which \p Describe completes.
  void read(const llvm::Module &M, Facts &Found,
            llvm::function_ref<void(llvm::StringRef, Symbol &)> Describe) const;
  /// Turns the stand-ins into declarations.
  void removeStandIns(llvm::Module &M) const;

private:
  struct Generated {
    uint32_t Order = 0;
    /// What it caused to be emitted without referring to it.
    llvm::SmallVector<Hash, 0> Leftovers;
  };
  bool isElided(const llvm::GlobalValue &Value) const;
  Symbol::Traits traitsOf(const llvm::GlobalValue &Value) const;

  LayerId Layer;
  llvm::DenseMap<Hash, Generated> Functions;
  llvm::DenseSet<const llvm::BasicBlock *> StandIns;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_MODULELOG_H
