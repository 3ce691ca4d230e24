//===- Passes.cpp - What the pipelines see of our passes ------------------===//

#include "bisheng-passes/Passes.h"
#include "bisheng-passes/Blocks/Passes.h"
#include "bisheng-passes/Idioms/IdiomsPass.h"
#include "bisheng-passes/Loops/Selects.h"
#include "bisheng-passes/Nests/KeepNests.h"
#include "bisheng-passes/Nests/NestPass.h"
#include "bisheng-passes/Prefetch/Passes.h"
#include "bisheng-passes/Vectorize/Unswitch.h"
#include "bisheng-passes/Vectorize/VectorizePass.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;
using namespace bisheng;

static FunctionPassManager vectorizerAt(Stage When) {
  FunctionPassManager FPM;
  FPM.addPass(VectorizePass(When));
  return FPM;
}

FunctionPassManager bisheng::passesBeforeLoopVectorizer(bool Prefetches) {
  FunctionPassManager FPM;
  FPM.addPass(UnswitchPass());
  FPM.addPass(BlockPass());
  FPM.addPass(NestPass());
  if (Prefetches)
    FPM.addPass(DataPrefetchPass());
  FPM.addPass(vectorizerAt(Stage::BeforeLLVM));
  return FPM;
}

FunctionPassManager bisheng::passesAfterLoopVectorizer() {
  FunctionPassManager FPM = vectorizerAt(Stage::AfterLLVM);
  FPM.addPass(IdiomsPass(IdiomsPass::Interleaved));
  return FPM;
}

FunctionPassManager bisheng::passesBeforeSlpVectorizer() {
  FunctionPassManager FPM;
  FPM.addPass(IdiomBlocksPass());
  return FPM;
}

FunctionPassManager bisheng::passesOnVectorCode() {
  FunctionPassManager FPM;
  FPM.addPass(IdiomVersionsPass());
  FPM.addPass(IdiomsPass(IdiomsPass::Everything));
  FPM.addPass(IdiomProductsPass());
  FPM.addPass(MaskSelectsPass());
  return FPM;
}

void bisheng::addPassesBeforeFullUnroller(LoopPassManager &LPM) {
  LPM.addPass(KeepBlocksPass());
  LPM.addPass(KeepNestsPass());
}

void bisheng::registerPassNames(PassBuilder &PB) {
  PB.registerPipelineParsingCallback(
      [](StringRef Name, LoopPassManager &LPM,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == KeepNestsPass::name())
          LPM.addPass(KeepNestsPass());
        else if (Name == KeepBlocksPass::name())
          LPM.addPass(KeepBlocksPass());
        else
          return false;
        return true;
      });
  PB.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &FPM,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "bisheng-vectorize")
          FPM.addPass(VectorizePass(Stage::AfterLLVM));
        else if (Name == "bisheng-vectorize<early>")
          FPM.addPass(VectorizePass(Stage::BeforeLLVM));
        else if (Name == UnswitchPass::name())
          FPM.addPass(UnswitchPass());
        else if (Name == BlockPass::name())
          FPM.addPass(BlockPass());
        else if (Name == NestPass::name())
          FPM.addPass(NestPass());
        else if (Name == IdiomsPass::name())
          FPM.addPass(IdiomsPass(IdiomsPass::Everything));
        else if (Name == IdiomVersionsPass::name())
          FPM.addPass(IdiomVersionsPass());
        else if (Name == IdiomProductsPass::name())
          FPM.addPass(IdiomProductsPass());
        else if (Name == MaskSelectsPass::name())
          FPM.addPass(MaskSelectsPass());
        else if (Name == IdiomBlocksPass::name())
          FPM.addPass(IdiomBlocksPass());
        else
          return false;
        return true;
      });
}
