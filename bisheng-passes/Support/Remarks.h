//===- Remarks.h - Says what was done, and why not --------------*- C++ -*-===//
//
//   Remark(Transformation::Scan, L, "Vectorized") << "vectorized loop";
//   Remark(Transformation::Scan, L, std::move(Refusal)) << "loop left scalar";
//
// Each remark also counts in the statistics that -save-stats writes, and is
// printed under -mllvm -bisheng-trace, with its function's name.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_SUPPORT_REMARKS_H
#define BISHENG_PASSES_SUPPORT_REMARKS_H

#include "bisheng-passes/Support/Refusal.h"
#include "bisheng-passes/Support/Switches.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"

namespace bisheng {

/// The code that a remark is about.
struct RemarkPlace {
  RemarkPlace(const llvm::Loop &L)
      : Where(L.getStartLoc()), Block(L.getHeader()) {}
  RemarkPlace(const llvm::Instruction &I)
      : Where(I.getDebugLoc()), Block(I.getParent()) {}
  RemarkPlace(const llvm::Function &F)
      : Where(F.getSubprogram()), Block(&F.front()) {}

  llvm::DiagnosticLocation Where;
  const llvm::BasicBlock *Block;
};

/// Takes text and ore::NV values, and is emitted when it goes out of scope.
class Remark {
public:
  Remark(Transformation T, const RemarkPlace &Place, llvm::StringRef Name);
  /// For a refusal. The reason's message ends the text.
  Remark(Transformation T, const RemarkPlace &Place, Reason Why);
  Remark(Transformation T, const RemarkPlace &Place, llvm::Error Refusal)
      : Remark(T, Place, reasonOf(std::move(Refusal))) {}
  ~Remark();

  template <typename PartT> Remark &operator<<(const PartT &Part) {
    if (Pending)
      Pending->insert(Part);
    return *this;
  }

private:
  /// Null if nobody listens.
  std::unique_ptr<llvm::DiagnosticInfoIROptimization> Pending;
  std::optional<Reason> Why;
};

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_REMARKS_H
