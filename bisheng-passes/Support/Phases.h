//===- Phases.h - Which part of an LTO build is running ---------*- C++ -*-===//

#ifndef BISHENG_PASSES_SUPPORT_PHASES_H
#define BISHENG_PASSES_SUPPORT_PHASES_H

#include "llvm/Pass.h"

namespace bisheng {

inline bool isLink(llvm::ThinOrFullLTOPhase Phase) {
  return Phase == llvm::ThinOrFullLTOPhase::ThinLTOPostLink ||
         Phase == llvm::ThinOrFullLTOPhase::FullLTOPostLink;
}

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_PHASES_H
