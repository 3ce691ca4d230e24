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
  /// Runs \p Generate, which may make the function that initializes \p Variable
  /// in its turn, and returns that function.
  llvm::Function *start(llvm::GlobalVariable &Variable,
                        llvm::function_ref<void()> Generate);
  /// Has the program start with the old object's function of that name.
  void elideGlobalInit(llvm::Module &M, llvm::StringRef Name);

  /// Lists the symbols of the finished module, which \p Describe completes.
  void read(const llvm::Module &M, Facts &Found,
            llvm::function_ref<void(llvm::StringRef, Symbol &)> Describe) const;
  /// Has the back end treat as taken the addresses that old code takes.
  void keepAddressed(llvm::Module &M,
                     llvm::function_ref<bool(Hash)> IsAddressed) const;
  /// Has every function described in .eh_frame, as all are if one may throw.
  static void keepUnwindTables(llvm::Module &M);
  /// Turns the stand-ins into declarations.
  void removeStandIns(llvm::Module &M) const;

private:
  bool isElided(const llvm::GlobalValue &Value) const;
  Symbol::Traits traitsOf(const llvm::GlobalValue &Value) const;

  LayerId Layer;
  /// What each function caused to be emitted without referring to it.
  llvm::DenseMap<Hash, llvm::SmallVector<Hash, 0>> Functions;
  /// The variables given to start(), and the functions that it made for them.
  llvm::DenseSet<Hash> DynamicInit;
  llvm::DenseSet<const llvm::BasicBlock *> StandIns;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_MODULELOG_H
