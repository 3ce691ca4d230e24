//===- AddressCache.h - Each thread's table of TLS addresses ----*- C++ -*-===//

#ifndef BISHENG_PASSES_SCALAR_TLSLOOKUP_ADDRESSCACHE_H
#define BISHENG_PASSES_SCALAR_TLSLOOKUP_ADDRESSCACHE_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/IRBuilder.h"

namespace bisheng {

class AddressCache {
public:
  /// Whether the cache can be added to \p M.
  static bool fits(const llvm::Module &M);

  /// Adds the cache's data and functions to \p M.
  explicit AddressCache(llvm::Module &M);

  /// Emits code for this thread's address of \p Variable, at the end of the
  /// unfinished block that \p B is in. Leaves \p B in another such block.
  llvm::Value *lookUp(llvm::IRBuilder<> &B, llvm::GlobalValue &Variable);

private:
  template <typename GlobalT> GlobalT *shared(GlobalT *Global);
  llvm::Function *addFunction(llvm::StringRef Name, llvm::Type *Result,
                              llvm::ArrayRef<llvm::Type *> Parameters);
  llvm::Value *loadKey(llvm::IRBuilder<> &B);
  llvm::Value *boundOfSlots(llvm::StringRef Prefix);
  llvm::Value *makeKey(llvm::IRBuilder<> &B);
  void defineRemember();
  void defineClose();

  llvm::Module &M;
  llvm::IntegerType *Int, *Word;
  llvm::PointerType *Pointer;
  llvm::GlobalVariable *Key;
  llvm::Function *Remember = nullptr;
  llvm::DenseMap<llvm::GlobalValue *, llvm::GlobalVariable *> Slots;
};

} // namespace bisheng

#endif // BISHENG_PASSES_SCALAR_TLSLOOKUP_ADDRESSCACHE_H
