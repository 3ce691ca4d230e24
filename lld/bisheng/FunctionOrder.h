//===- FunctionOrder.h - Orders functions as a layout says ------*- C++ -*-===//
//
// The code generator marks each function that it lays out with a local symbol,
// and lld gets an ordering file of those. The markers that lld then fails to
// find are the functions that have changed.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLD_FUNCTIONORDER_H
#define BISHENG_LLD_FUNCTIONORDER_H

#include "lld/bisheng/LinkInputs.h"
#include "llvm/ADT/StringSet.h"

namespace bisheng {

class Options;

class FunctionOrder {
public:
  /// Adds to \p Args what labels and a layout need.
  llvm::Error prepare(LinkInputs &Inputs, const Options &Ours,
                      llvm::SmallVector<const char *> &Args);

  bool isActive() const { return !OrderPath.empty(); }

  /// What lld is to read in place of \p File.
  llvm::MemoryBufferRef edited(llvm::MemoryBufferRef File);

  /// Called with each symbol of the ordering file that the link has.
  void noteFound(llvm::StringRef Symbol) { Found.insert(Symbol); }

  /// Prints one note if any function of the layout was not found.
  void summarize() const;

private:
  llvm::StringRef LayoutPath;
  /// The user's ordering file, or else the layout, which stands in for one.
  llvm::StringRef OrderPath;
  std::string Order;
  llvm::StringSet<> Found;
};

/// That of this process's link.
FunctionOrder &functionOrderOfLink();

} // namespace bisheng

#endif // BISHENG_LLD_FUNCTIONORDER_H
