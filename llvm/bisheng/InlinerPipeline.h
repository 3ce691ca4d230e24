//===- InlinerPipeline.h - Our passes around LLVM's inliner -----*- C++ -*-===//

#ifndef LLVM_INLINERPIPELINE_H
#define LLVM_INLINERPIPELINE_H

namespace llvm {
class ModuleInlinerWrapperPass;
class PassBuilder;
struct InlineContext;
struct InlineParams;
} // namespace llvm

namespace bisheng {

/// Adds what the build's phase calls for to \p Inliner, which is new.
void extendInliner(llvm::ModuleInlinerWrapperPass &Inliner,
                   const llvm::InlineParams &Params,
                   llvm::InlineContext Context);

/// Adds the rest to the pipelines that \p PB goes on to build.
void addInlinerCallbacks(llvm::PassBuilder &PB);

} // namespace bisheng

#endif // LLVM_INLINERPIPELINE_H
