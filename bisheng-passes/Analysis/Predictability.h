//===- Predictability.h - What a profile's probes say of a test -*- C++ -*-===//

#ifndef BISHENG_PASSES_ANALYSIS_PREDICTABILITY_H
#define BISHENG_PASSES_ANALYSIS_PREDICTABILITY_H

#include "llvm/IR/Function.h"
#include "llvm/IR/Instruction.h"

namespace bisheng {

enum class Predictability { Unknown, Low, High };

constexpr llvm::StringLiteral PredictableTag = "bisheng.predictable";

/// LLVM heeds its own mark of a low one too.
inline void setPredictability(llvm::Instruction &Choice, Predictability Found) {
  Choice.setMetadata(Found == Predictability::Low ? "unpredictable"
                                                  : PredictableTag,
                     llvm::MDNode::get(Choice.getContext(), {}));
}

/// \p Choice is a branch or a select.
inline Predictability measuredPredictability(const llvm::Instruction &Choice) {
  if (!Choice.getFunction()->hasProfileData())
    return Predictability::Unknown;
  return Choice.hasMetadata(llvm::LLVMContext::MD_unpredictable)
             ? Predictability::Low
         : Choice.hasMetadata(PredictableTag) ? Predictability::High
                                              : Predictability::Unknown;
}

} // namespace bisheng

#endif // BISHENG_PASSES_ANALYSIS_PREDICTABILITY_H
